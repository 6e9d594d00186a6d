//! What a snapshot holds beyond version 1.

use std::collections::HashSet;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::settings::Additions;
use crate::internal::frame::damaged;
use crate::internal::identity;
use crate::stored::v1;
use crate::stored::v1::arena::Id;
use crate::stored::v1::record::{Record, conversions, load_all, records, save_all};
use crate::stored::v1::tables::{Loaded, Saved};
use crate::world::state::{self as live, BodyState};
use crate::{Element, Error, Snapshot, check, substeps};

#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct SnapshotFile {
    base: v1::SnapshotFile,
    /// In the order of its table of settings.
    settings: Vec<Additions>,
    /// In the order of the bodies.
    bodies: Vec<Body>,
    /// In the order of the colliders.
    colliders: Vec<Collider>,
    /// In the order of the attachments.
    gaps: Vec<Gap<[f32; 3]>>,
}

impl SnapshotFile {
    pub fn save(snapshot: &Snapshot) -> Self {
        let bodies = snapshot.bodies.iter().zip(&snapshot.states);
        let mut seen = HashSet::new();
        let shared = snapshot.bodies.iter().map(|(_, body)| &body.shared);
        let distinct = shared.filter(|shared| seen.insert(identity(shared)));
        let gaps = snapshot.attachments.iter().map(|(_, state)| &state.gap);
        Self {
            base: v1::SnapshotFile::save(snapshot),
            settings: distinct.map(Additions::save).collect(),
            bodies: bodies.map(|((_, body), state)| Body::save(body, state)).collect(),
            colliders: snapshot.colliders.iter().map(|(_, state)| Collider::save(state)).collect(),
            gaps: save_all(gaps, &mut Saved::default()),
        }
    }

    pub fn load(self) -> Result<Snapshot, Error> {
        let mut settings = self.settings.into_iter();
        let missing = || damaged("some of its settings lack their additions");
        let mut snapshot =
            self.base.load_with(|base| settings.next().ok_or_else(missing)?.load(base))?;
        check::length("the additions to bodies", self.bodies.len(), snapshot.states.len())?;
        let count = snapshot.colliders.len();
        check::length("the additions to colliders", self.colliders.len(), count)?;
        check::length("the additions to attachments", self.gaps.len(), snapshot.attachments.len())?;
        for (state, record) in snapshot.colliders.values_mut().zip(self.colliders) {
            record.apply(state)?;
        }
        for (state, gap) in snapshot.attachments.values_mut().zip(self.gaps) {
            state.gap = gap.load(&Loaded::default())?;
        }
        let live = snapshot.bodies.values_mut().zip(&mut snapshot.states);
        live.zip(self.bodies).try_for_each(|((body, state), record)| record.apply(body, state))?;
        Ok(snapshot)
    }
}

#[derive(Serialize, Deserialize)]
struct Body {
    substep_tolerance: f32,
    control: Control,
    track: Track,
    bounce: Option<Bounce>,
    errors: Vec<f32>,
    clamps: Vec<(u32, [f32; 4])>,
    watch: Option<Watch>,
    has_new_targets: bool,
    chain_gap: Gap<f32>,
    release_time: f32,
    recoil_speed: f32,
    /// Whether it may have crossed others, and itself.
    may_have_crossed: [bool; 2],
    search_pauses: [u8; 2],
    overlap_time: f32,
    tangled_time: f32,
    has_resting_contacts: bool,
    is_placed: bool,
    gradual_time: f32,
    hold_time: f32,
    recovery_speed: f32,
    teleport_pause: u8,
    offsets: Vec<Offset>,
    swing_place: [f64; 3],
    swing_time: f32,
}

const SUSPICIONS: [live::Suspicion; 2] =
    [live::Suspicion::Others, live::Suspicion::ItselfAndOthers];

impl Body {
    fn save(body: &live::Body, state: &BodyState) -> Self {
        let tables = &mut Saved::default();
        Self {
            substep_tolerance: body.parameters.substep_tolerance,
            control: Record::save(&body.control, tables),
            track: Record::save(&body.track, tables),
            bounce: Record::save(&body.bounce, tables),
            errors: state.errors.clone(),
            release_time: body.release_time,
            recoil_speed: body.recoil_speed,
            may_have_crossed: SUSPICIONS.map(|level| body.tangles.suspicion >= level),
            search_pauses: [body.tangles.pause, body.tangles.placed_pause],
            overlap_time: body.tangles.overlap_time,
            tangled_time: body.tangles.tangled_time,
            has_resting_contacts: body.has_resting_contacts,
            is_placed: body.recovery.is_placed,
            gradual_time: body.recovery.gradual_time,
            hold_time: body.recovery.hold_time,
            recovery_speed: body.recovery.speed,
            teleport_pause: body.recovery.teleport_pause,
            offsets: save_all(&body.offsets, tables),
            swing_place: body.swing.place.into(),
            swing_time: body.swing.time,
            clamps: body.skin.clamps.clone(),
            watch: Record::save(&body.rest.watch, tables),
            has_new_targets: body.latched.has_new_targets,
            chain_gap: Record::save(&body.chain_gap, tables),
        }
    }

    fn apply(self, body: &mut live::Body, state: &mut BodyState) -> Result<(), Error> {
        let tables = &Loaded::default();
        body.parameters.substep_tolerance = self.substep_tolerance;
        body.control = self.control.load(tables)?;
        body.track = self.track.load(tables)?;
        body.bounce = self.bounce.load(tables)?;
        state.errors = self.errors;
        Element::named("soft body").fraction("release time", self.release_time)?;
        Element::named("soft body").non_negative("recoil speed", self.recoil_speed)?;
        (body.release_time, body.recoil_speed) = (self.release_time, self.recoil_speed);
        let levels = SUSPICIONS.into_iter().zip(self.may_have_crossed).filter(|level| level.1);
        body.tangles.suspicion = levels.map(|level| level.0).max().unwrap_or_default();
        [body.tangles.pause, body.tangles.placed_pause] = self.search_pauses;
        (body.tangles.overlap_time, body.tangles.tangled_time) =
            (self.overlap_time, self.tangled_time);
        Element::named("soft body").non_negative("tangled time", self.tangled_time)?;
        Element::named("soft body").fraction("overlap time", self.overlap_time)?;
        body.has_resting_contacts = self.has_resting_contacts;
        let Self { is_placed, gradual_time, hold_time, recovery_speed: speed, .. } = self;
        Element::named("soft body").fraction("gradual time", gradual_time)?;
        Element::named("soft body").fraction("hold time", hold_time)?;
        Element::named("soft body").non_negative("recovery speed", speed)?;
        let (planned, teleport_pause) = (None, self.teleport_pause);
        body.recovery =
            live::Recovery { is_placed, gradual_time, hold_time, speed, planned, teleport_pause };
        body.offsets = load_all(self.offsets, tables)?;
        for offset in &body.offsets {
            Element::named("soft body").finite("offset", offset.shift.into())?;
        }
        let (place, time) = (DVec3::from(self.swing_place), self.swing_time);
        Element::named("soft body").require(
            place.is_finite(),
            "swing place",
            self.swing_place,
            "finite",
        )?;
        Element::named("soft body").non_negative("swing time", time)?;
        body.swing = live::Swing { place, time };
        body.skin.clamps = self.clamps;
        body.rest.watch = self.watch.load(tables)?;
        body.latched.has_new_targets = self.has_new_targets;
        body.chain_gap = self.chain_gap.load(tables)?;
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Collider {
    is_target_new: bool,
    is_placed: bool,
    rest: SleepState,
    bearers: Vec<Id>,
    /// In the order of its supports.
    drags: Vec<[f32; 3]>,
    /// That of its reaction.
    pinch_normal: [f32; 3],
    history: [[[f64; 3]; 2]; 2],
    /// Where its vertices are, and their targets.
    deformation: Option<[Vec<[f32; 3]>; 2]>,
}

impl Collider {
    fn save(state: &live::ColliderState) -> Self {
        let tables = &mut Saved::default();
        let (rest, bearers) = (Record::save(&state.rest, tables), save_all(&state.bearers, tables));
        let drags = state.collider.supports().iter().map(|support| support.drag).collect();
        let deformation = state
            .deformation
            .as_ref()
            .map(|it| [&it.reached, &it.wanted].map(|all| save_all(all, tables)));
        let pinch_normal = state.reaction.unwrap_or_default().pinch_normal;
        let history = state.history.map(|pair| pair.map(Into::into));
        Self {
            is_target_new: state.is_target_new,
            is_placed: state.is_placed,
            rest,
            bearers,
            drags,
            pinch_normal,
            history,
            deformation,
        }
    }

    fn apply(self, state: &mut live::ColliderState) -> Result<(), Error> {
        let tables = &Loaded::default();
        (state.is_target_new, state.is_placed) = (self.is_target_new, self.is_placed);
        state.rest = self.rest.load(tables)?;
        state.bearers = load_all(self.bearers, tables)?;
        check::length("the drags of supports", self.drags.len(), state.collider.supports().len())?;
        for (support, drag) in state.collider.motion.supports.iter_mut().zip(self.drags) {
            Element::named("support").finite("drag", drag)?;
            support.drag = drag;
        }
        Element::named("reaction").finite("pinch normal", self.pinch_normal)?;
        state.reaction.iter_mut().for_each(|reaction| reaction.pinch_normal = self.pinch_normal);
        if !self.history.as_flattened().as_flattened().iter().all(|speed| speed.is_finite()) {
            return Err(damaged("a collider's past velocity is not finite"));
        }
        state.history = self.history.map(|pair| pair.map(Into::into));
        if let Some([reached, wanted]) = self.deformation {
            state.collider.deformable_mesh()?;
            let mut deformation = live::Deformation::new(
                &state.collider,
                &state.parts[0],
                load_all(reached, tables)?,
            )?;
            deformation.wanted = load_all(wanted, tables)?;
            state.collider.check_deformed(&deformation.wanted)?;
            (state.deformation, state.is_mobile) = (Some(deformation), true);
            state.refit(0.0, 1.0);
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Gap<T> {
    unmeasured: Option<f32>,
    shares: Vec<T>,
    width: f64,
    speed: f64,
    last_jump: Option<(f64, bool)>,
}

impl<L, R: Record<L>> Record<live::Gap<L>> for Gap<R> {
    fn save(live: &live::Gap<L>, tables: &mut Saved) -> Self {
        let live::Gap { unmeasured, ref shares, width, speed, last_jump, planned: _ } = *live;
        Self { unmeasured, shares: save_all(shares, tables), width, speed, last_jump }
    }

    fn load(self, tables: &Loaded) -> Result<live::Gap<L>, Error> {
        let Self { unmeasured, shares, width, speed, last_jump } = self;
        let (shares, planned) = (load_all(shares, tables)?, [width, speed]);
        Ok(live::Gap { unmeasured, shares, width, speed, last_jump, planned })
    }
}

conversions! {
    [[f64; 3]; 3] as [DVec3; 3]: |all| all.map(DVec3::into), |all| all.map(DVec3::from);
}

records! {
    SleepState for live::SleepState {
        is_asleep: bool,
        is_disturbed: bool,
        slow_time: f32,
        still_time: f32,
        watch: Option<Watch>,
    };
    Offset for live::Offset { collider: Id, part: u32, shift: [f32; 3] };
    Watch for live::Watch {
        place: [[f64; 3]; 3],
        start: [[f64; 3]; 3],
        start_speed: f32,
        time: f32,
        velocity: [[f64; 3]; 3],
        is_coasting: bool,
        may_spin: bool,
        is_airborne: bool,
    };
    Control for substeps::Control {
        substep: f64,
        measured: Option<f64>,
        peak: Peak,
        known: Peak,
        expected: Peak,
        impact: Peak,
        ceiling: f64,
        needed_rate: f64,
        countdown: u32,
        quiet_time: f64,
        was_short: bool,
        is_fresh: bool,
        unreviewed: f64,
    };
    Peak for substeps::Peak { value: f64, age: f64 };
    Track for live::Track {
        centre: Option<[f64; 3]>,
        drive: [f64; 3],
        pins: Vec<(u32, [[f64; 3]; 2])>,
    };
    Bounce for live::Bounce {
        collider: Id,
        lever: [f64; 3],
        normal: [f64; 3],
        speed: f64,
        time: f64,
    };
}
