//! Contacts that Rapier makes between two bodies that a soft body keeps apart, such as fingers on a cloth.
//!
//! Rapier does not know of the cloth, so in each step the fingers close the gap and meet. That contact would bear
//! the force that the cloth should feel.

use std::collections::HashMap;

use rapier3d::prelude::RigidBodyHandle;

use super::graph::{ConnectionKind, Graph, Law};
use super::loads::Load;
use super::solver::rate;
use crate::replay::State;
use crate::spatial::Spatial;

/// A contact with a wider gap than this before Rapier's step was open, in m.
const OPEN: f32 = 1e-4;

impl Graph {
    /// Marks the contacts that were open in the states `before` Rapier's step, and whose `loads` push both bodies apart.
    pub fn cover_contacts(
        &mut self,
        loads: &[Option<Load>],
        before: &HashMap<RigidBodyHandle, State>,
    ) {
        let path = |(handle, after): (_, &State)| {
            before.get(handle).map_or(Spatial::ZERO, |it| it.path_to(after).into())
        };
        let paths = Vec::from_iter(self.handles.iter().zip(&self.states).map(path));
        let mut is_any_covered = false;
        for connection in
            self.connections.iter().filter(|it| matches!(it.kind, ConnectionKind::Contact(_)))
        {
            let rows = &mut self.rows[connection.rows.clone()];
            let is_covered = rows.iter().all(|row| {
                let Law::Unilateral { gap, .. } = row.law else { return true };
                let is_pushed = |&(body, gradient): &(usize, Spatial)| {
                    loads[body].is_some_and(|load| load.wrench.linear.dot(gradient.linear) > 0.0)
                };
                row.jacobian.iter().all(is_pushed) && gap - rate(&row.jacobian, &paths) > OPEN
            });
            if is_covered {
                is_any_covered |= rows.iter().any(|row| row.spent > 0.0);
                rows.iter_mut().for_each(|row| row.law = Law::Covered);
            }
        }
        // Any other contact that holds a motor back is real.
        if !is_any_covered {
            self.rows.iter_mut().for_each(|row| row.shortfall = 0.0);
        }
    }
}
