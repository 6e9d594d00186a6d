//! Adding, removing, reshaping, disabling and waking soft bodies.

use crate::backend::{BodySlot, Feature};
use crate::convert::widen;
use crate::world::plan::contacts::ended_event;
use crate::world::state::Suspicion;
use crate::world::state::{Body, BodyState, Gap, Link};
use crate::{Backend, ConstraintKind, Element, Error, SoftBodyCreationSettings, SoftBodyId};
use crate::{SoftBodyParameters, SoftBodySharedSettings, World};

impl<B: Backend> World<B> {
    /// Adds a soft body.
    ///
    /// # Errors
    /// A setting is out of range, there is pressure in faces that enclose no volume, or the
    /// backend lacks a feature or the room that the body needs.
    pub fn add_soft_body(
        &mut self,
        settings: SoftBodyCreationSettings,
    ) -> Result<SoftBodyId, Error> {
        self.check_body(settings.parameters(), settings.shared_settings())?;
        let slot = BodySlot(self.bodies.next_index());
        let body = Body::create(&settings, |body| self.backend.add_body(slot, body))?;
        self.sleepers.mark_changed(slot.0);
        self.body_tree.invalidate();
        Ok(SoftBodyId(self.bodies.insert(body)))
    }

    /// Removes a soft body and its attachments. Its id turns stale.
    pub fn remove_soft_body(&mut self, body: SoftBodyId) -> Result<(), Error> {
        self.body(body)?;
        self.backend.remove_body(body.slot())?;
        self.forget_soft_body(body);
        Ok(())
    }

    /// The ids of all soft bodies, enabled or not.
    pub fn soft_bodies(&self) -> impl Iterator<Item = SoftBodyId> + use<'_, B> {
        self.bodies.iter().map(|(key, _)| SoftBodyId(key))
    }

    /// The ids of the soft bodies that do not [sleep](Self::is_sleeping), enabled or not, in the order of
    /// [`soft_bodies`](Self::soft_bodies). Sleeping bodies add nothing to its cost.
    pub fn awake_soft_bodies(&self) -> Vec<SoftBodyId> {
        let mut awake = Vec::from_iter(self.sleepers.untidy_awake(&self.bodies));
        awake.sort_unstable_by_key(|body| body.0.index);
        awake.dedup();
        awake
    }

    /// The sleeping bodies that a collider may wake if it enters the box from `min` to `max` (m). They are
    /// found through a BVH, in no fixed order, and one may come twice.
    pub fn sleeping_soft_bodies_near(
        &self,
        min: [f32; 3],
        max: [f32; 3],
    ) -> impl Iterator<Item = SoftBodyId> {
        let [min, max] = [min, max].map(crate::convert::widen);
        self.sleepers.within(crate::Bounds { min, max }, &self.bodies)
    }

    /// Freezes a body (`false`), or lets it go on with the velocity it had (`true`).
    ///
    /// A disabled body costs almost no time, and can still be read and edited. Forces and pin
    /// moves that fall in a step it sits out are dropped, and its attachments hold nothing.
    #[doc(alias = "disable")]
    #[doc(alias = "enable")]
    pub fn set_enabled(&mut self, body: SoftBodyId, enabled: bool) -> Result<(), Error> {
        if self.body(body)?.is_enabled != enabled {
            let state = self.wake_mut(body)?;
            state.is_enabled = enabled;
            state.tangles.record_edit(Suspicion::Others);
            self.wake_attached(body.into());
        }
        Ok(())
    }

    /// Whether steps advance the body.
    pub fn is_enabled(&self, body: SoftBodyId) -> Result<bool, Error> {
        Ok(self.body(body)?.is_enabled)
    }

    /// Gives a body other faces and constraints, to tear, stiffen or shrink it. Make them with
    /// [`to_builder`](SoftBodySharedSettings::to_builder).
    ///
    /// Its vertices keep their positions, velocities and masses, whatever the new materials' densities,
    /// and it keeps its friction. Its rods keep their states. Its chains get their built lengths, and
    /// its joints must be set again. On a GPU this reads the body, and its vertex buffer must be bound again.
    ///
    /// # Errors
    /// The number of vertices or rods differs, or which are collision vertices. Or the body's settings or the backend do not allow it.
    pub fn set_shared_settings(
        &mut self,
        body: SoftBodyId,
        shared: &SoftBodySharedSettings,
    ) -> Result<(), Error> {
        let old = self.body(body)?;
        let [new, current] = [shared, &old.shared].map(|s| [s.vertices().len(), s.rods().len()]);
        let element = Element::named("shared settings");
        element.require(new == current, "the number of vertices and rods", new, "the body's")?;
        let is_alike =
            |v| shared.collision_point(v).is_some() == old.shared.collision_point(v).is_some();
        if !(0..old.vertex_count() as u32).all(is_alike) {
            return Err(element.not_allowed("its collision vertices must be the body's"));
        }
        self.check_body(&old.parameters, shared)?;
        self.collect_step()?;
        let mut new = self.body(body)?.clone();
        let mut state = self.fetch(body.slot(), &mut new)?;
        state.fit_solid(&new.shared, shared);
        // A pin that the old skin led would keep its velocity for ever.
        for (index, vertex) in (0..).zip(&mut state.vertices) {
            if vertex.is_pinned() && !new.moving_pins.contains(&index) {
                vertex.set_velocity([0.0; 3]);
            }
        }
        new.inv_masses = Some(state.vertices.iter().map(|vertex| vertex.inv_mass()).collect());
        (new.shared, new.links, new.skin) = (shared.clone(), Link::all(shared), Default::default());
        new.custom_demand.take();
        new.release();
        (new.approach, new.bounce, new.control.measured) = (None, None, None);
        if new.chain_gap.width > 0.0 {
            new.chain_gap = Gap { unmeasured: Some(0.0), ..Gap::default() };
        }
        state.errors.clear();
        self.replace(body, new, &state)
    }

    /// Whether a body has come to rest, and costs no time. See
    /// [`with_allow_sleeping`](crate::SoftBodyCreationSettings::with_allow_sleeping).
    pub fn is_sleeping(&self, body: SoftBodyId) -> Result<bool, Error> {
        Ok(self.body(body)?.rest.is_asleep)
    }

    /// Wakes a body, or keeps it awake for another while. All that acts on a body does so already.
    #[doc(alias = "activate")]
    pub fn wake(&mut self, body: SoftBodyId) -> Result<(), Error> {
        self.wake_mut(body).map(drop)
    }

    /// Stops a body and puts it to sleep, wherever it is. A submitted step is finished first.
    #[doc(alias = "deactivate")]
    pub fn put_to_sleep(&mut self, body: SoftBodyId) -> Result<(), Error> {
        self.collect_step()?;
        if self.is_sleeping(body)? {
            return Ok(());
        }
        // Planning gives the body a reach, within which colliders wake it.
        let gravity = widen(self.gravity);
        self.body_mut(body)?.plan_step(gravity, 0.0);
        self.sleepers.put_to_sleep(body.0.index, &mut self.bodies, &mut self.backend)
    }

    /// Finishes removing a body that the backend no longer has.
    pub(super) fn forget_soft_body(&mut self, body: SoftBodyId) {
        self.end_soft_contacts(body);
        self.sleepers.mark_changed(body.0.index);
        self.sleepers.count -= usize::from(self.is_sleeping(body) == Ok(true));
        let partners = self.bodies.remove(body.0).into_iter().flat_map(|state| state.partners);
        self.pending_events.extend(partners.map(|partner| ended_event(body, partner)));
        self.remove_attachments_of(body.into());
        self.pairs.retain(|&(other, _), _| other != body);
    }

    pub(super) fn check_body(
        &self,
        parameters: &SoftBodyParameters,
        shared: &SoftBodySharedSettings,
    ) -> Result<(), Error> {
        self.check_parameters(parameters, shared)?;
        for &kind in ConstraintKind::ALL {
            self.require_if(!shared.constraints(kind).is_empty(), Feature::Constraints(kind))?;
        }
        self.require_if(!shared.chains().is_empty(), Feature::Chains)?;
        self.require_if(!shared.rods().is_empty(), Feature::Rods)?;
        self.require_if(!shared.skinned_vertices().is_empty(), Feature::Skinning)?;
        self.require_if(shared.0.has_damping, Feature::ConstraintDamping)
    }

    /// If the backend refuses the new body it gets the old one back, and only if it refuses that too is
    /// the body gone.
    pub(super) fn replace(
        &mut self,
        id: SoftBodyId,
        new: Body,
        state: &BodyState,
    ) -> Result<(), Error> {
        let mut old = self.body(id)?.clone();
        let old_state = self.fetch(id.slot(), &mut old)?;
        if let Err(error) = self.backend.replace_body(id.slot(), &state.with(&new.shared)) {
            if self.backend.add_body(id.slot(), &old_state.with(&old.shared)).is_err() {
                self.forget_soft_body(id);
            }
            return Err(error);
        }
        let body = self.wake_mut(id)?;
        *body = Body { rest: body.rest, ..new };
        body.tangles.record_edit(Suspicion::ItselfAndOthers);
        self.attached_pairs.is_stale = true;
        Ok(())
    }
}
