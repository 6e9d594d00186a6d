//! Lists the pins that follow an attachment's target, and the ties that measure the force on them.

use glam::{DVec3, Vec3};

use super::Body;
use super::collider_state::Flight;
use super::ties::Island;
use crate::ConstraintKind;
use crate::convert::narrow;
use crate::internal::{Gauge, GaugedPin, GaugedTether, Tie, TieEnd};

/// A gauged pin weighs as much as this many mean vertices. A lighter one gives more, and f32 would round
/// off the moves of a heavier one.
const GAUGE_MASS: f32 = 8.0;

/// The most tethers that one tie sums up, since a GPU gives each tie one thread.
const MAX_TETHERS: usize = 64;

impl Island<'_> {
    /// Sends a pin after an anchor that starts the step at `anchor`, and gauges it. It ends `gap` away.
    pub fn hold_pin(
        &mut self,
        attachment: u32,
        (body, pin, end): (&mut Body, u32, TieEnd),
        (anchor, flight): (DVec3, Option<&Flight>),
        gap: Vec3,
    ) {
        let target = flight.map_or(anchor, |flight| flight.carry(anchor));
        body.pin_targets.set(pin, narrow(target + gap.as_dvec3()));
        let (inv_mass, h) = (body.mean_inv_mass() / GAUGE_MASS, f64::from(self.h));
        let bends = flight.map_or([DVec3::ZERO; 2], |flight| {
            let spin = flight.velocity[1];
            let inwards = spin.cross(spin.cross(anchor.midpoint(target) - flight.midway()));
            [inwards * (h * (h - flight.duration) / 2.0), inwards * (h * h)]
        });
        let (slot, bends) = (body.slot(pin), bends.map(|bend| bend.as_vec3()));
        self.coupling.pins.push(GaugedPin { body: end.body, slot, inv_mass, bends });

        let (first, h) = (self.coupling.tethers.len(), self.h);
        self.coupling.tethers.extend(body.tethers_from(pin).map(
            |(slot, max_length, compliance)| GaugedTether {
                slot,
                max_length,
                softness: (compliance / h / h).min(f32::MAX),
            },
        ));
        let last = self.coupling.tethers.len();
        for first in (first..last.max(first + 1)).step_by(MAX_TETHERS) {
            self.coupling.ties.push(Tie {
                attachment,
                ends: [Some(end), None],
                rigid: None,
                pivot: anchor,
                lever: Vec3::ZERO,
                gap: Vec3::ZERO,
                closing: Vec3::ZERO,
                gauge: Some(Gauge {
                    slot,
                    inv_mass,
                    tethers: first..last.min(first + MAX_TETHERS),
                }),
                length: 0.0,
                softness: 0.0,
                mass: 0.0,
                substeps: self.substeps,
                iterations: self.iterations,
                projections: 0,
                is_pin: false,
            });
        }
    }
}

impl Body {
    /// The slot, the reach and the compliance of each tether that hangs from a vertex.
    fn tethers_from(&mut self, anchor: u32) -> impl Iterator<Item = (u32, f32, f32)> {
        let (tethers, slots) = (
            self.shared.constraints(ConstraintKind::Tether),
            &self.shared.0.schedule.slot_of_vertex,
        );
        let sorted = self.ties.tethers.get_or_insert_with(|| {
            let mut all = Vec::from_iter(tethers.iter().map(|own| {
                let slot = slots[own.vertices()[1] as usize];
                (own.vertices()[0], (slot, own.rest_value(), own.compliance()))
            }));
            all.sort_by_key(|own| own.0);
            all
        });
        let own = sorted[sorted.partition_point(|own| own.0 < anchor)..].iter();
        own.take_while(move |own| own.0 == anchor).map(|own| own.1)
    }
}
