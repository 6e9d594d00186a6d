//! Collision vertices, which are embedded in a solid and make contacts in place of its own
//! vertices.
//!
//! They have no mass. Each substep interpolates them from the corners of their tetrahedra, lets the
//! ordinary contacts move them, and hands those moves back to the corners as impulses. That is a
//! Jacobi step, so each gets only its share of a corner's mass (Tonge, Benevolenski and Voroshilov,
//! "Mass splitting for jitter-free parallel rigid body simulation", 2012). What a contact could not
//! move is asked for again in the next substep, which the collision vertex starts from where it was
//! pushed to.

use glam::DVec3;

use crate::adjacency::Adjacency;
use crate::convert::{narrow, widen};
use crate::surface::tetrahedron_volume;
use crate::{BodyPoint, Element, Error, Vertex};

/// A body's collision vertices.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Collision {
    /// Each vertex, in ascending order, with the point that it follows.
    pub points: Vec<(u32, BodyPoint)>,
    /// By vertex, the sum of its weights in all those points, taken as positive.
    shares: Vec<f32>,
}

/// The collision vertices by slot. They have the last slots, and the tetrahedra's vertices the
/// first.
pub struct Embedding {
    /// How many slots make no contacts.
    pub hidden: u32,
    /// The slot of the first collision vertex.
    pub first_slot: u32,
    /// For each collision vertex, the slots and the weights of the corners that it follows.
    pub tet_corners: Vec<([u32; 4], [f32; 4])>,
    /// For each hidden slot, the slot and the weight of each collision vertex that follows it.
    pub embedded: Adjacency<(u32, f32)>,
}

impl Collision {
    /// Checks the points, and gives their vertices the positions, velocities and masses that follow.
    pub fn resolve(
        points: &[(u32, BodyPoint)],
        is_solid: &[bool],
        vertices: &mut [Vertex],
    ) -> Result<Self, Error> {
        if points.is_empty() {
            return Ok(Self::default());
        }
        let mut shares = vec![0.0; vertices.len()];
        for (vertex, point) in points {
            let element = Element::at("collision vertex", *vertex as usize);
            point.check_reaching(element, vertices.len())?;
            if !point.vertices.iter().all(|&corner| is_solid[corner as usize]) {
                return Err(element.not_allowed("it must follow vertices of tetrahedra"));
            }
            point.weights().for_each(|(corner, weight)| shares[corner as usize] += weight.abs());
        }
        let collision = Self { points: points.to_vec(), shares };
        for &(vertex, point) in points {
            let of = |corner: u32| vertices[corner as usize];
            let follower = Vertex::new(narrow(point.blend(|corner| of(corner).point())))
                .with_velocity(narrow(point.blend(|corner| widen(of(corner).velocity))))
                .with_inv_mass(collision.inv_mass(point, |corner| of(corner).inv_mass));
            follower.validate(Element::at("collision vertex", vertex as usize))?;
            vertices[vertex as usize] = follower;
        }
        Ok(collision)
    }

    /// The inverse mass of the collision vertex at `point` in contacts, after mass splitting.
    pub fn inv_mass(&self, point: BodyPoint, of_corner: impl Fn(u32) -> f32) -> f32 {
        let share = |(corner, weight): (u32, f32)| {
            weight.abs() * self.shares[corner as usize] * of_corner(corner)
        };
        point.weights().map(share).sum()
    }

    /// Gives each collision vertex the blend of its corners' values.
    pub fn follow(&self, values: &mut [[f32; 3]]) {
        for &(vertex, point) in &self.points {
            values[vertex as usize] = narrow(point.blend(|corner| widen(values[corner as usize])));
        }
    }

    pub fn mass_shares(&self, vertex: u32) -> Vec<(u32, f32)> {
        let Some(point) = self.point(vertex) else { return vec![(vertex, 1.0)] };
        let share =
            |(corner, weight): (u32, f32)| (corner, weight.abs() / self.shares[corner as usize]);
        point.weights().map(share).collect()
    }

    pub fn point(&self, vertex: u32) -> Option<BodyPoint> {
        let index = self.points.binary_search_by_key(&vertex, |entry| entry.0).ok()?;
        Some(self.points[index].1)
    }
}

impl Embedding {
    /// `None` if there are no collision vertices.
    pub(crate) fn new(
        collision: &Collision,
        hidden: usize,
        slot_of_vertex: &[u32],
    ) -> Option<Self> {
        if collision.points.is_empty() {
            return None;
        }
        let slot = |vertex: u32| slot_of_vertex[vertex as usize];
        let first_slot = (slot_of_vertex.len() - collision.points.len()) as u32;
        let mut tet_corners = vec![Default::default(); collision.points.len()];
        for &(vertex, point) in &collision.points {
            tet_corners[(slot(vertex) - first_slot) as usize] =
                (point.vertices.map(slot), point.weights);
        }
        let pairs = (first_slot..).zip(&tet_corners).flat_map(|(slot, &(slots, weights))| {
            let pairs = slots.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
            pairs.map(move |(corner, weight)| (corner, (slot, weight)))
        });
        let embedded = Adjacency::new(hidden, pairs);
        Some(Self { hidden: hidden as u32, first_slot, tet_corners, embedded })
    }
}

/// The weights of `corners` that give `place`. They are not finite if the corners are flat.
pub(crate) fn barycentric(corners: [DVec3; 4], place: DVec3) -> [f32; 4] {
    [0, 1, 2, 3].map(|corner| {
        let mut part = corners;
        part[corner] = place;
        (tetrahedron_volume(part) / tetrahedron_volume(corners)) as f32
    })
}
