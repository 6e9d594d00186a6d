//! What a snapshot holds beyond version 1.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::settings::Additions;
use crate::internal::frame::damaged;
use crate::internal::identity;
use crate::stored::v1;
use crate::stored::v1::arena::Id;
use crate::stored::v1::record::{Record, records};
use crate::stored::v1::tables::{Loaded, Saved};
use crate::world::snapshot::BodyState;
use crate::world::{self, bounce, loads};
use crate::{Element, Error, Snapshot, substeps};

#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct SnapshotFile {
    base: v1::SnapshotFile,
    /// In the order of its table of settings.
    settings: Vec<Additions>,
    /// In the order of the bodies.
    bodies: Vec<Body>,
}

impl SnapshotFile {
    pub fn save(snapshot: &Snapshot) -> Self {
        let bodies = snapshot.bodies.iter().zip(&snapshot.states);
        let mut seen = HashSet::new();
        let shared = snapshot.bodies.iter().map(|(_, body)| &body.shared);
        Self {
            base: v1::SnapshotFile::save(snapshot),
            settings: shared
                .filter(|shared| seen.insert(identity(shared)))
                .map(Additions::save)
                .collect(),
            bodies: bodies.map(|((_, body), state)| Body::save(body, state)).collect(),
        }
    }

    pub fn load(self) -> Result<Snapshot, Error> {
        let (mut settings, count) = (self.settings.into_iter(), self.bodies.len());
        let missing = || damaged("some of its settings lack their additions");
        let mut snapshot =
            self.base.load_with(|base| settings.next().ok_or_else(missing)?.load(base))?;
        let fits = count == snapshot.states.len();
        Element::named("snapshot").require(
            fits,
            "the number of additions",
            count,
            "that of its bodies",
        )?;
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
}

impl Body {
    fn save(body: &world::Body, state: &BodyState) -> Self {
        let tables = &mut Saved::default();
        Self {
            substep_tolerance: body.parameters.substep_tolerance,
            control: Record::save(&body.control, tables),
            track: Record::save(&body.track, tables),
            bounce: Record::save(&body.bounce, tables),
            errors: state.errors.clone(),
            clamps: body.skin.clamps.clone(),
        }
    }

    fn apply(self, body: &mut world::Body, state: &mut BodyState) -> Result<(), Error> {
        let tables = &Loaded::default();
        body.parameters.substep_tolerance = self.substep_tolerance;
        body.control = self.control.load(tables)?;
        body.track = self.track.load(tables)?;
        body.bounce = self.bounce.load(tables)?;
        state.errors = self.errors;
        body.skin.clamps = self.clamps;
        Ok(())
    }
}

records! {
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
        is_fresh: bool,
    };
    Peak for substeps::Peak { value: f64, age: f64 };
    Track for loads::Track {
        centre: Option<[f64; 3]>,
        drive: [f64; 3],
        pins: Vec<(u32, [[f64; 3]; 2])>,
    };
    Bounce for bounce::Bounce {
        collider: Id,
        lever: [f64; 3],
        normal: [f64; 3],
        speed: f64,
        time: f64,
    };
}
