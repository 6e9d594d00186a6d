//! Solids of finite elements: what follows from a body's tetrahedra.

mod collision;
mod element;
mod hexahedron;
mod material;
mod mesh;
mod rotation;
mod state;
mod stress;

pub use collision::Embedding;
pub(crate) use collision::{Collision, barycentric};
pub use element::{BROKEN_VOLUME, MAX_NEWTON_STEPS, MIN_COMPLIANCE, RestData, Strain};
pub(crate) use hexahedron::Hexahedron;
pub use hexahedron::{BROKEN_XYZ_SHARE, FOLDED_STRAIN, HexahedronData, XYZ_SHARE};
pub use material::SolidMaterial;
pub use mesh::EmbeddedMesh;
pub use rotation::{SQUARINGS, nearest_rotation};
pub use stress::Stress;

use crate::constraint::Definitions;
use crate::surface::outer_sides;
use crate::{ConstraintList, Element, Error, Tetrahedron, Vertex};

/// The friction of whatever has no material.
pub(crate) const DEFAULT_FRICTION: f32 = 0.2;

/// A body's validated tetrahedra and collision vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Solid {
    /// Each has a positive volume.
    pub tetrahedra: Vec<Tetrahedron>,
    /// The cells among them that are solved as one element, in order.
    pub hexahedra: Vec<Hexahedron>,
    pub collision: Collision,
    /// By vertex, whether it is in a tetrahedron. Empty if none is.
    pub is_solid: Vec<bool>,
}

impl Definitions {
    /// Call this before the constraints are resolved, so that an error names the material.
    pub(crate) fn check_materials(&self) -> Result<(), Error> {
        self.kinds.tetrahedra.iter().enumerate().try_for_each(|(index, tetrahedron)| {
            let element = Element::at("tetrahedron", index);
            tetrahedron.material.validate(element)?;
            element.positive("fill", tetrahedron.fill)?;
            element.fraction("fill", tetrahedron.fill)
        })
    }
}

impl Solid {
    /// Weighs the vertices too. `list` is what the tetrahedra were resolved to.
    pub fn resolve(
        definitions: &Definitions,
        list: &ConstraintList,
        vertices: &mut [Vertex],
    ) -> Result<Self, Error> {
        if list.is_empty() && definitions.collision_points.is_empty() {
            return Ok(Self::default());
        }
        let mut tetrahedra = definitions.kinds.tetrahedra.clone();
        for (tet, resolved) in tetrahedra.iter_mut().zip(list.iter()) {
            tet.vertices.copy_from_slice(&resolved.vertices());
        }
        let (hexahedra, mut masses) =
            (Hexahedron::find_all(&tetrahedra, vertices), vec![0.0; vertices.len()]);
        for (index, (tet, resolved)) in tetrahedra.iter().zip(list.iter()).enumerate() {
            let mass =
                f64::from(resolved.rest_value() * tet.fill) * f64::from(tet.material.density);
            let corners =
                cell_of(&hexahedra, index).map_or(&tet.vertices[..], |cell| &cell.vertices);
            corners
                .iter()
                .for_each(|&vertex| masses[vertex as usize] += mass / corners.len() as f64);
        }
        let mut is_solid = vec![false; vertices.len()];
        tetrahedra.iter().flat_map(|tet| tet.vertices).for_each(|v| is_solid[v as usize] = true);
        for (index, vertex) in vertices.iter_mut().enumerate() {
            if is_solid[index] && !vertex.is_pinned() {
                vertex.inv_mass = masses[index].recip() as f32;
                Element::at("vertex", index).positive("inverse mass", vertex.inv_mass)?;
            }
        }
        let fits = |tet: &Tetrahedron| {
            RestData::new(tet, vertices).to_array().iter().all(|x| x.is_finite())
        };
        let overflows = |cell: &&Hexahedron| {
            let data = cell.data(&tetrahedra[cell.first as usize], vertices);
            !data.to_array().iter().all(|x| x.is_finite())
        };
        let first_cell = || hexahedra.iter().find(overflows).map(|cell| cell.first as usize);
        if let Some(index) = tetrahedra.iter().position(|tet| !fits(tet)).or_else(first_cell) {
            let cause = "its size and stiffness are out of the range of f32";
            return Err(Element::at("tetrahedron", index).degenerate(cause));
        }
        let collision = Collision::resolve(&definitions.collision_points, &is_solid, vertices)?;
        Ok(Self { tetrahedra, hexahedra, collision, is_solid })
    }

    /// The hexahedron that a tetrahedron is part of.
    pub fn cell_of(&self, tetrahedron: usize) -> Option<&Hexahedron> {
        cell_of(&self.hexahedra, tetrahedron)
    }

    /// The outside of the tetrahedra, unless some of `faces` or collision vertices stand for it.
    pub fn missing_faces(&self, faces: &[[u32; 3]], vertices: &[Vertex]) -> Vec<[u32; 3]> {
        if self.tetrahedra.is_empty()
            || !self.collision.points.is_empty()
            || faces.iter().any(|&face| self.holds(face))
        {
            return Vec::new();
        }
        outer_sides(vertices, self.tetrahedra.iter().map(Tetrahedron::vertices))
    }

    /// `faces` without those that were added as missing, so that they follow changes to the tetrahedra.
    pub fn given_faces<'a>(&self, faces: &'a [[u32; 3]], vertices: &[Vertex]) -> &'a [[u32; 3]] {
        let count = faces.iter().take_while(|&&face| !self.holds(face)).count();
        let (given, rest) = faces.split_at(count);
        if rest == self.missing_faces(given, vertices) { given } else { faces }
    }

    fn holds(&self, face: [u32; 3]) -> bool {
        face.iter().all(|&vertex| self.is_solid.get(vertex as usize) == Some(&true))
    }

    /// The highest friction of any vertex.
    pub fn friction(&self) -> f32 {
        let solid = self.is_solid.iter().filter(|&&is_solid| is_solid).count();
        let is_all = solid > 0 && solid + self.collision.points.len() == self.is_solid.len();
        let frictions = self.tetrahedra.iter().map(|tet| tet.material.friction);
        frictions.fold(if is_all { 0.0 } else { DEFAULT_FRICTION }, f32::max)
    }

    /// By slot, what the friction of each vertex's contacts is multiplied by. Empty if all have 1.
    pub fn friction_scales(&self, vertex_in_slot: &[u32]) -> Vec<f32> {
        let (highest, mut sums) = (self.friction(), vec![[0.0; 2]; self.is_solid.len()]);
        for tet in &self.tetrahedra {
            for vertex in tet.vertices {
                let [sum, count] = &mut sums[vertex as usize];
                (*sum, *count) = (*sum + tet.material.friction / highest, *count + 1.0);
            }
        }
        let of_corner = |vertex: u32| match sums.get(vertex as usize) {
            Some(&[sum, count]) if count > 0.0 => sum / count,
            _ => DEFAULT_FRICTION / highest,
        };
        let share = |&vertex: &u32| match self.collision.point(vertex) {
            Some(point) => {
                1.0 - point.weights().map(|(v, w)| w * (1.0 - of_corner(v))).sum::<f32>()
            }
            None => of_corner(vertex),
        };
        if highest == 0.0 || vertex_in_slot.iter().all(|vertex| share(vertex) == 1.0) {
            return Vec::new();
        }
        // A contact takes the geometric mean of both sides.
        vertex_in_slot.iter().map(|vertex| share(vertex).clamp(0.0, 1.0).sqrt()).collect()
    }

    /// Which of three runs of slots a vertex belongs in: see [`Embedding`].
    pub fn run_of(&self, vertex: u32) -> usize {
        match self.collision.point(vertex) {
            Some(_) => 2,
            None if self.collision.points.is_empty() || self.is_solid[vertex as usize] => 0,
            None => 1,
        }
    }
}

fn cell_of(hexahedra: &[Hexahedron], tetrahedron: usize) -> Option<&Hexahedron> {
    let index = hexahedra.partition_point(|cell| cell.tetrahedra().end <= tetrahedron);
    hexahedra.get(index).filter(|cell| cell.tetrahedra().contains(&tetrahedron))
}
