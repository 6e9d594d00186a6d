//! A tie at a chain's vertex, through which the chain feels the mass of what it carries.

use glam::{Mat3, Vec3};
use pliant_core::internal::{Hitch, Tie};

use super::Links;
use super::mobility::{Burden, Mobility};
use super::motion::scaled;

/// A vertex and its tie.
pub(super) struct Hitched {
    inv_mass: f32,
    /// From the anchor to the vertex.
    gap: Vec3,
    /// How far the tie and its target yield to a force.
    give: Mat3,
    /// The inverse of that plus the inverse mass.
    stiffness: Mat3,
}

impl Hitched {
    /// How the vertex moves under a force, and without one.
    pub fn freedom(&self) -> (Mat3, Vec3) {
        let share = self.stiffness * self.inv_mass;
        (share * self.give, -(share * self.gap))
    }

    /// What the target gets, when the chain puts `force` on the vertex.
    pub fn pull(&self, force: Vec3) -> Vec3 {
        self.stiffness * (self.gap + force * self.inv_mass)
    }
}

impl Links<'_> {
    /// The tie's dynamic rigid, if it has one: its index, how it moves, and the anchor's lever.
    pub(super) fn load(self, tie: &Tie) -> Option<(usize, Mobility, Vec3)> {
        let index = tie.rigid? as usize;
        let (rigid, turn) = (&self.coupling.rigids[index], self.motions[index].read().now.turn);
        (rigid.mass > 0.0)
            .then(|| (index, Mobility::new(rigid, turn, Burden::NONE), turn * tie.lever))
    }

    pub(super) fn hitched(self, hitch: Hitch, inv_mass: f32, substep: u32) -> Hitched {
        let tie = &self.coupling.ties[hitch.tie as usize];
        let (gap, _) = self.gap(tie, self.pulls[hitch.tie as usize].get().offset, substep);
        let other = tie.ends[1 - hitch.end].map_or(0.0, |end| end.inv_mass);
        let mut give = Mat3::IDENTITY * (tie.softness + other).min(1e30);
        if let Some((_, mobility, lever)) = self.load(tie) {
            give += mobility.at_point(lever) * hitch.crowd;
        }
        let scale = (inv_mass + give.x_axis.x + give.y_axis.y + give.z_axis.z).recip();
        let stiffness = ((give + Mat3::IDENTITY * inv_mass) * scale).inverse_or_zero() * scale;
        Hitched { inv_mass, gap: gap * [1.0, -1.0][hitch.end], give, stiffness }
    }

    pub(super) fn pull_target(self, hitch: Hitch, pull: Vec3) {
        let tie = &self.coupling.ties[hitch.tie as usize];
        for (body, slot, weight) in
            tie.ends[1 - hitch.end].into_iter().flat_map(|end| self.corners(end))
        {
            body.displace(slot, pull * (weight.abs() * body.inv_mass(slot)));
        }
        // One that is not sane comes from a chain that is blowing up.
        if let Some((index, mobility, lever)) =
            self.load(tie).filter(|_| pull.length_squared() < 1e27)
        {
            let footings = self.footings(&self.coupling.rigids[index]);
            let swing = mobility.answer([pull, lever.cross(pull)], footings, self.h * self.h);
            self.motions[index].write().disturb(swing, scaled(swing, self.h.recip()));
        }
    }
}
