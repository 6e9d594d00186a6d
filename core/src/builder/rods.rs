//! Rods in physical units: their joints, compliances and masses follow from a material.

use super::SoftBodyBuilder;
use crate::adjacency::Adjacency;
use crate::{BendTwist, Error, RodMaterial, check};

impl SoftBodyBuilder {
    /// Makes the rods that have no material yet of `material`. So for several materials, add the
    /// rods of each and then call this.
    ///
    /// It weighs their vertices, sets their compliance and damping and those of their joints, and
    /// adds a [`BendTwist`] where one of them meets other rods and is joined to none of them. Pinned
    /// vertices stay pinned. A joint stands for half of each of its rods, except for a clamp, which
    /// does not bend. What you set afterwards, such as the mass of a load, is kept.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds, a bad material, or no rod that lacks one.
    pub fn create_rods(&mut self, material: RodMaterial) -> Result<(), Error> {
        material.validate()?;
        self.validate()?;
        let mut all = self.constraints.rods.clone();
        let is_new: Vec<_> = all.rods.iter().map(|rod| rod.material.is_none()).collect();
        if !is_new.contains(&true) {
            let cause = "a rod material needs rods that have none yet, and it has no such rod";
            return Err(crate::Element::named("soft body").degenerate(cause));
        }
        let joints = self.missing_joints(&is_new);
        check::CONSTRAINTS.check((self.constraints.len() + joints.len()) as u64)?;
        all.bend_twists.extend(joints);

        let mut masses = vec![0.0; self.vertices.len()];
        let mut is_weighed = vec![false; self.vertices.len()];
        for (rod, &is_new) in all.rods.iter_mut().zip(&is_new) {
            let material = *rod.material.get_or_insert(material);
            let length = rod.length(&self.vertices);
            if is_new {
                let compliance = material.stretch_stiffness().map_or(0.0, |k| length / k);
                (rod.compliance, rod.damping) = (compliance.min(f32::MAX), material.damping());
            }
            for vertex in rod.vertices.map(|vertex| vertex as usize) {
                masses[vertex] += f64::from(material.mass_per_length()) * f64::from(length) / 2.0;
                is_weighed[vertex] |= is_new;
            }
        }
        for joint in &mut all.bend_twists {
            if joint.rods.iter().any(|&rod| is_new[rod as usize]) {
                joint.has_material = true;
                joint.damping = material.damping();
                joint.take_compliances(&all.rods, &self.vertices);
            }
        }
        let unweighed = masses.iter_mut().zip(is_weighed).filter(|(_, is_weighed)| !is_weighed);
        unweighed.for_each(|(mass, _)| *mass = 0.0);
        self.weigh(&masses, 1.0)?;
        self.constraints.rods = all;
        Ok(())
    }

    /// Gives all rods of this body, also those that are added later, Jolt's inertia and solver.
    ///
    /// A rod's inverse mass is then by default the lower of its vertices', which is far more
    /// inertia than a short rod has. One Gauss-Seidel iteration solves each segment and joint, so
    /// rods are softer than built and swing slowly, and cost much less. They have no damping, a
    /// joint twists as easily as it bends, and a clamp does not follow its pins.
    pub fn use_jolt_rods(&mut self) {
        self.constraints.rods.are_jolts = true;
    }

    /// Joins each new rod, at each end where it has no joint, to the first other rod there.
    fn missing_joints(&self, is_new: &[bool]) -> Vec<BendTwist> {
        let rods = self.rods();
        let ends = (0..).zip(rods).flat_map(|(index, rod)| rod.vertices.map(|end| (end, index)));
        let at_vertex = Adjacency::<u32>::new(self.vertices.len(), ends);
        let mut is_joined = vec![[false; 2]; rods.len()];
        let mark = |is_joined: &mut [[bool; 2]], [a, b]: [u32; 2]| {
            for [rod, other] in [[a, b], [b, a]].map(|pair| pair.map(|rod| rod as usize)) {
                for (is_joined, end) in is_joined[rod].iter_mut().zip(rods[rod].vertices) {
                    *is_joined |= rods[other].vertices.contains(&end);
                }
            }
        };
        self.bend_twists().iter().for_each(|joint| mark(&mut is_joined, joint.rods));
        let mut joints = Vec::new();
        for (index, rod) in (0..).zip(rods).filter(|&(index, _)| is_new[index as usize]) {
            for end in 0..2 {
                let other = at_vertex.of(rod.vertices[end]).iter().find(|&&other| other != index);
                if let Some(&other) = other.filter(|_| !is_joined[index as usize][end]) {
                    let pair = [index.min(other), index.max(other)];
                    mark(&mut is_joined, pair);
                    joints.push(BendTwist::new(pair));
                }
            }
        }
        joints
    }
}
