//! Describing a soft body.

mod attributes;
mod cloth;
mod generators;
mod mass;
mod reopen;
mod rods;
mod sheet;
mod solid;
mod tethers;
mod triangle_bends;
mod weld;

pub use attributes::{BendType, TetherType, VertexAttributes};
pub use cloth::ClothMaterial;
pub use mass::Density;
pub use weld::RenderMap;

use crate::constraint::Definitions;
use crate::contents::Resolved;
use crate::solid::Solid;
use crate::{BendTwist, Chain, ConstraintKind, Element, Error, Rod, SkinnedVertex};
use crate::{SoftBodySharedSettings, Vertex, check};

/// Collects the vertices, faces and constraints of a soft body.
///
/// Get one from [`SoftBodySharedSettings::builder`], and finish with [`optimize`](Self::optimize).
/// The `add_*` calls never fail, and return the new element's index, which `optimize` keeps. The
/// other calls check their input, and change nothing when they fail.
#[derive(Clone, Debug, Default)]
pub struct SoftBodyBuilder {
    vertices: Vec<Vertex>,
    faces: Vec<[u32; 3]>,
    pub(crate) constraints: Definitions,
}

impl SoftBodySharedSettings {
    /// Starts an empty body.
    pub fn builder() -> SoftBodyBuilder {
        SoftBodyBuilder::default()
    }
}

impl SoftBodyBuilder {
    crate::constraint::builder_calls!();

    /// Adds a vertex.
    pub fn add_vertex(&mut self, vertex: Vertex) -> u32 {
        push(&mut self.vertices, vertex)
    }

    /// Adds a triangle, counter-clockwise seen from outside.
    ///
    /// Faces carry pressure and normals. They hold nothing together until
    /// [`create_constraints`](Self::create_constraints) is called.
    pub fn add_face(&mut self, face: [u32; 3]) -> u32 {
        push(&mut self.faces, face)
    }

    /// Makes a rope through `vertices` that does not stretch under a heavy load. Its links are
    /// solved directly, together with the colliders and bodies that its vertices are attached to.
    ///
    /// Each link is an [`Edge`](crate::Edge) of this `compliance` (m/N, 0 or more). Where two of the vertices have
    /// an edge, from before or after this call, that is the link, with its rest length and damping.
    /// The others are made, and come after all other edges. No vertex may come twice.
    pub fn add_chain(&mut self, vertices: &[u32], compliance: f32) -> u32 {
        push(&mut self.constraints.chains, Chain::new(vertices, compliance))
    }

    /// Adds a segment of a Cosserat rod.
    pub fn add_rod(&mut self, rod: Rod) -> u32 {
        push(&mut self.constraints.rods.rods, rod)
    }

    /// Adds a joint between two rods.
    pub fn add_bend_twist(&mut self, joint: BendTwist) -> u32 {
        push(&mut self.constraints.rods.bend_twists, joint)
    }

    /// Adds a joint of a skeleton, for [`SkinnedVertex`]. Its inverse bind matrix takes the built pose
    /// into the joint's frame. It comes by columns, as in glTF and glam's `to_cols_array_2d`.
    #[doc(alias = "bone")]
    #[doc(alias = "InvBind")]
    pub fn add_joint(&mut self, inverse_bind: [[f32; 4]; 4]) -> u32 {
        push(&mut self.constraints.skin.inverse_binds, inverse_bind)
    }

    /// Binds a vertex to the skeleton.
    pub fn add_skinned_vertex(&mut self, skinned: SkinnedVertex) -> u32 {
        push(&mut self.constraints.skin.vertices, skinned)
    }

    /// The vertices so far.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// The vertices so far, to move, pin or weigh.
    pub fn vertices_mut(&mut self) -> &mut [Vertex] {
        &mut self.vertices
    }

    /// Makes stretch, shear and bend constraints from the faces, and tethers from the pins.
    ///
    /// `attributes` has one entry per vertex, and the last repeats, so one entry serves a whole
    /// body. Each side of a face becomes an edge. Two faces that form a flat rectangle
    /// get both its diagonals as shear edges. Faces that meet get a bend of `bend_type`, where
    /// the attributes have a bend compliance. Nothing is made a second time: two vertices that
    /// already have an edge keep it, and likewise for bends and tethers.
    ///
    /// Tethers take their pins and their lengths from the body as it is at this call, so pin and
    /// scale it first.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds, a bad attribute, or an `attributes` that is
    /// empty or longer than the vertices.
    pub fn create_constraints(
        &mut self,
        attributes: &[VertexAttributes],
        bend_type: BendType,
    ) -> Result<(), Error> {
        self.validate()?;
        let attributes = attributes::PerVertex::new(attributes, self.vertices.len())?;
        let mut constraints = self.constraints.clone();
        sheet::create(&self.vertices, &self.faces, attributes, bend_type, &mut constraints);
        if bend_type == BendType::Triangle {
            triangle_bends::create(&self.vertices, &self.faces, attributes, &mut constraints);
        }
        tethers::create(&self.vertices, attributes, &mut constraints)?;
        check::CONSTRAINTS.check(constraints.len() as u64)?;
        self.constraints = constraints;
        Ok(())
    }

    /// Checks everything that [`optimize`](Self::optimize) checks, and keeps the builder.
    ///
    /// # Errors
    /// An empty body, an index that is out of range or repeated, a number that is NaN, infinite or
    /// out of range, a flat tetrahedron, or more than 2²⁴ vertices, 2²⁷ faces or 2²⁷ constraints.
    pub fn validate(&self) -> Result<(), Error> {
        self.resolve().map(drop)
    }

    /// Validates the body, takes missing rest values from its pose, and sorts its constraints into
    /// groups that can be solved in parallel.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds.
    pub fn optimize(self) -> Result<SoftBodySharedSettings, Error> {
        let (resolved, mut faces) = (self.resolve()?, self.faces);
        faces.extend(resolved.solid.missing_faces(&faces, &resolved.vertices));
        Ok(SoftBodySharedSettings::new(faces, resolved))
    }

    fn resolve(&self) -> Result<Resolved, Error> {
        if self.vertices.is_empty() {
            return Err(Error::EmptyBody);
        }
        self.check_room(0, 0, 0)?;
        for (index, vertex) in self.vertices.iter().enumerate() {
            vertex.validate(Element::at("vertex", index))?;
        }
        for (index, face) in self.faces.iter().enumerate() {
            Element::at("face", index).distinct_vertices(face, self.vertices.len())?;
        }
        self.constraints.check_materials()?;
        let constraints = self.constraints.resolve(&self.vertices)?;
        let mut vertices = self.vertices.clone();
        let tetrahedra = &constraints[ConstraintKind::Tetrahedron as usize];
        let resolved = Resolved {
            solid: Solid::resolve(&self.constraints, tetrahedra, &mut vertices)?,

            chains: self.constraints.link_chains(&constraints[ConstraintKind::Edge as usize])?,
            rods: self.constraints.rods.resolve(&vertices)?,
            skin: self.constraints.skin.resolve(&self.vertices, &self.faces)?,
            constraints,
            vertices,
        };
        resolved.check_collision_vertices().map(|()| resolved)
    }

    /// Checks that the body stays within its limits with this much added.
    fn check_room(&self, vertices: u64, faces: u64, constraints: u64) -> Result<(), Error> {
        check::VERTICES.check(vertices.saturating_add(self.vertices.len() as u64))?;
        check::FACES.check(faces.saturating_add(self.faces.len() as u64))?;
        check::CONSTRAINTS.check(constraints.saturating_add(self.constraints.len() as u64))
    }
}

pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    (list.len() - 1) as u32
}
