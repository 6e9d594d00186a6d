//! Breaks attachments, and frees the pins that they held.

use glam::DVec3;

use super::{AttachmentId, Body, World};
use crate::attachment::Anchor;
use crate::convert::narrow;
use crate::{AttachmentTarget, Backend, ConstraintKind, Error};

impl<B: Backend> World<B> {
    /// Removes an attachment. Each pin that followed its target comes free, at the target's velocity.
    pub(super) fn break_attachment(&mut self, id: AttachmentId) -> Result<(), Error> {
        let state = self.attachment_state(id)?.clone();
        self.remove_attachment(id)?;
        let (body, target) = (state.settings.body, state.settings.target);
        if !self.is_immovable(target)? {
            return Ok(());
        }
        let own = self.body(body)?;
        let pins = Vec::from_iter(state.joined.joints.iter().filter_map(|joint| {
            let vertex = own.shared.carried(joint.point).as_vertex()?;
            (own.inv_mass(vertex) == 0.0).then_some((vertex, joint.anchor))
        }));
        let inv_masses = if pins.is_empty() { Vec::new() } else { own.freed_inv_masses() };
        for (pin, anchor) in pins {
            let mut velocity = DVec3::ZERO;
            if let (AttachmentTarget::Collider(collider), Anchor::Rigid(local)) = (target, anchor) {
                velocity = self.collider_state(collider)?.velocity_at(local);
            }
            self.set_inv_mass(body, pin, inv_masses[pin as usize])?;
            self.set_vertex_velocity(body, pin, narrow(velocity))?;
        }
        Ok(())
    }
}

impl Body {
    /// One over the mean mass of a vertex, with pins counted as weightless, or else 1 (1/kg).
    pub(super) fn mean_inv_mass(&self) -> f32 {
        let mean = self.per_free_mass(DVec3::splat(self.vertex_count() as f64)).x as f32;
        if mean.is_normal() { mean } else { 1.0 }
    }

    /// What each vertex gets if it comes free: the inverse mass of the lightest that it is joined to.
    fn freed_inv_masses(&self) -> Vec<f32> {
        let mut lightest = vec![0.0f32; self.vertex_count()];
        let mut join = |vertices: &[u32]| {
            let most = vertices.iter().map(|&vertex| self.inv_mass(vertex)).fold(0.0, f32::max);
            vertices.iter().for_each(|&v| lightest[v as usize] = lightest[v as usize].max(most));
        };
        for &kind in ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether) {
            self.shared.constraints(kind).iter().for_each(|own| join(&own.vertices()));
        }
        self.shared.rods().iter().for_each(|rod| join(&rod.vertices()));
        let mean = self.mean_inv_mass();
        lightest.into_iter().map(|own| if own > 0.0 { own } else { mean }).collect()
    }
}
