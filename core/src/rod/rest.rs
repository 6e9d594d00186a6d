//! Validates rods, and fills in their rest values.

use std::collections::VecDeque;

use glam::{DQuat, DVec3};

use super::{BendTwist, Rod, RodMaterial, inertia};
use crate::adjacency::Adjacency;
use crate::convert::{narrow_rotation, widen_rotation};
use crate::vertex::corners;
use crate::{Element, Error, Vertex};

/// A body's rods, in the order they were added.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rods {
    pub rods: Vec<Rod>,
    pub bend_twists: Vec<BendTwist>,
    /// Only in a builder: whether all are to be Jolt's. Optimizing marks each rod instead.
    pub are_jolts: bool,
}

impl Rods {
    pub fn len(&self) -> usize {
        self.rods.len() + self.bend_twists.len()
    }

    /// Returns validated rods, with every value set.
    pub fn resolve(&self, vertices: &[Vertex]) -> Result<Self, Error> {
        let mut all = Self { are_jolts: false, ..self.clone() };
        let mut directions = Vec::with_capacity(all.rods.len());
        for (index, rod) in all.rods.iter_mut().enumerate() {
            directions.push(rod.resolve(Element::at("rod", index), vertices)?);
            rod.is_jolts |= self.are_jolts;
        }
        if all.rods.iter().any(|rod| rod.inv_mass.is_none()) {
            let masses = inertia::masses(&all.rods, vertices);
            for (rod, mass) in all.rods.iter_mut().zip(masses) {
                rod.inv_mass =
                    rod.inv_mass.or(Some(inertia::default_inv_mass(rod, mass, vertices)));
            }
        }
        for (index, joint) in all.bend_twists.iter_mut().enumerate() {
            let (element, rods) = (Element::at("bend-twist", index), joint.rods);
            let exist = rods.iter().all(|&rod| (rod as usize) < directions.len());
            element.require(exist, "the pair of rods", rods, "below the number of rods")?;
            element.require(rods[0] != rods[1], "the pair of rods", rods, "two different ones")?;
            if std::mem::take(&mut joint.has_material) {
                joint.take_compliances(&all.rods, vertices);
            }
            element.non_negative("compliance", joint.compliance)?;
            element.non_negative("twist compliance", joint.twist_compliance())?;
            element.non_negative("damping", joint.damping)?;
            joint.rest_rotation = joint.rest_rotation.map(|q| element.versor(q)).transpose()?;
        }
        let frames = all.transport_frames(&directions);
        for (rod, &frame) in all.rods.iter_mut().zip(&frames) {
            rod.rotation.get_or_insert(narrow_rotation(frame));
            rod.material = None;
        }
        for joint in &mut all.bend_twists {
            let [first, second] = joint.rods.map(|rod| frames[rod as usize]);
            // Scaled like a given one, so that it keeps its bits when it comes back from a file.
            let built = narrow_rotation(first.conjugate() * second);
            joint.rest_rotation.get_or_insert(Element::named("bend-twist").versor(built)?);
        }
        Ok(all)
    }

    /// Each rod takes the frame of a neighbour, turned the shortest way onto its own direction.
    fn transport_frames(&self, directions: &[DVec3]) -> Vec<DQuat> {
        let both_ways =
            self.bend_twists.iter().flat_map(|&BendTwist { rods: [a, b], .. }| [(a, b), (b, a)]);
        let neighbours = Adjacency::new(self.rods.len(), both_ways);
        let mut frames: Vec<_> =
            self.rods.iter().map(|rod| rod.rotation.map(widen_rotation)).collect();
        let mut queue: VecDeque<_> =
            (0..frames.len()).filter(|&rod| frames[rod].is_some()).collect();
        for seed in 0..frames.len() {
            loop {
                while let Some(rod) = queue.pop_front() {
                    let frame = frames[rod].unwrap_or_default();
                    for next in neighbours.of(rod as u32).iter().map(|&next| next as usize) {
                        if frames[next].is_none() {
                            frames[next] = Some(aimed(frame, directions[next]));
                            queue.push_back(next);
                        }
                    }
                }
                if frames[seed].is_some() {
                    break;
                }
                frames[seed] = Some(aimed(DQuat::IDENTITY, directions[seed]));
                queue.push_back(seed);
            }
        }
        frames.into_iter().flatten().collect()
    }
}

/// `frame`, turned the shortest way until its z axis is along `direction`.
fn aimed(frame: DQuat, direction: DVec3) -> DQuat {
    let along = frame * DVec3::Z;
    let turn = along.cross(direction).extend(1.0 + along.dot(direction));
    let turn = if turn.w > 1e-12 { turn } else { (frame * DVec3::X).extend(0.0) };
    (DQuat::from_vec4(turn) * frame).normalize()
}

impl BendTwist {
    /// Sets its compliances to those of half of each rod. A clamp does not bend, and neither does a
    /// rod without a material.
    pub(crate) fn take_compliances(&mut self, rods: &[Rod], vertices: &[Vertex]) {
        let bending = self.rods.map(|rod| &rods[rod as usize]).into_iter();
        let bending = bending.filter(|rod| rod.inv_mass != Some(0.0));
        let compliance = |stiffness: fn(&RodMaterial) -> f32| {
            let half = |rod: &Rod| Some(rod.length(vertices) / (8.0 * stiffness(&rod.material?)));
            bending.clone().filter_map(half).fold(0.0, |sum, part| sum + part).min(f32::MAX)
        };
        self.compliance = compliance(RodMaterial::bend_stiffness);
        self.twist_compliance = Some(compliance(RodMaterial::twist_stiffness));
    }
}

impl Rod {
    /// Its rest length, or else that in the built pose, in m.
    pub(crate) fn length(&self, vertices: &[Vertex]) -> f32 {
        let [a, b] = corners(vertices, self.vertices);
        self.rest_length.unwrap_or(a.distance(b) as f32)
    }

    /// Fills in a missing length, and returns its direction.
    fn resolve(&mut self, element: Element, vertices: &[Vertex]) -> Result<DVec3, Error> {
        element.distinct_vertices(&self.vertices, vertices.len())?;
        element.non_negative("compliance", self.compliance)?;
        element.non_negative("damping", self.damping)?;
        let [a, b] = corners(vertices, self.vertices);
        let direction =
            (b - a).try_normalize().ok_or(element.degenerate("its vertices are in one place"))?;
        element.positive("rest length", *self.rest_length.get_or_insert(a.distance(b) as f32))?;
        element.non_negative("inverse mass", self.inv_mass.unwrap_or(0.0))?;
        self.rotation = self.rotation.map(|rotation| element.versor(rotation)).transpose()?;
        Ok(direction)
    }
}
