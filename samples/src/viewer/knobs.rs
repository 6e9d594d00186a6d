//! The settings that the gallery's sliders change while a scene runs.

use std::ops::RangeInclusive;

use glam::Vec3;
use pliant::{Backend, ConstraintKind, Error, SoftBodySharedSettings, Wind, World};

use crate::Scene;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knob {
    Substeps,
    /// Added to that of every edge and rod.
    Compliance,
    /// Multiplies every Young's modulus.
    Stiffness,
    Pressure,
    Wind,
}

impl Knob {
    pub const ALL: [Self; 5] =
        [Self::Substeps, Self::Compliance, Self::Stiffness, Self::Pressure, Self::Wind];

    pub fn label(self) -> &'static str {
        match self {
            Self::Substeps => "substeps",
            Self::Compliance => "extra compliance, m/N",
            Self::Stiffness => "times Young's modulus",
            Self::Pressure => "pressure, Pa",
            Self::Wind => "wind, m/s",
        }
    }

    pub fn range(self) -> RangeInclusive<f32> {
        match self {
            Self::Substeps => 1.0..=100.0,
            Self::Compliance => 0.0..=1.0,
            Self::Stiffness => 0.01..=100.0,
            Self::Pressure => 0.0..=1e5,
            Self::Wind => 0.0..=30.0,
        }
    }

    /// Above zero, if its scale is logarithmic.
    pub fn smallest_step(self) -> Option<f64> {
        match self {
            Self::Substeps | Self::Pressure => Some(1.0),
            Self::Compliance => Some(1e-6),
            Self::Stiffness => Some(0.01),
            Self::Wind => None,
        }
    }

    /// Its value in a scene that has just started. `None` if there is nothing for it to change.
    pub fn start(self, world: &World<impl Backend>) -> Option<f32> {
        let mut bodies =
            world.soft_bodies().filter_map(|id| Some((id, world.shared_settings(id).ok()?)));
        match self {
            Self::Substeps => bodies.find_map(|(id, _)| {
                let used = world.substep_report(id).ok()?.used();
                Some(world.parameters(id).ok()?.substeps().unwrap_or(used.max(1)) as f32)
            }),
            Self::Compliance => {
                let has_links = |shared: &SoftBodySharedSettings| {
                    shared.constraints(ConstraintKind::Edge).len() + shared.rods().len() > 0
                };
                bodies
                    .any(|(_, shared)| has_links(shared) && shared.chains().is_empty())
                    .then_some(0.0)
            }
            Self::Stiffness => {
                bodies.any(|(_, shared)| !shared.tetrahedra().is_empty()).then_some(1.0)
            }
            Self::Pressure => bodies.find_map(|(id, shared)| {
                Some(world.parameters(id).ok()?.pressure() / gas_volume(shared)?)
            }),
            Self::Wind => {
                Some(world.wind().map_or(0.0, |wind| Vec3::from(wind.velocity()).length()))
            }
        }
    }

    /// `value` gives those of all knobs.
    pub fn apply(
        self,
        world: &mut World<impl Backend>,
        scene: &Scene,
        value: impl Fn(Self) -> Option<f32>,
    ) -> Result<(), Error> {
        let wanted = value(self).unwrap_or(0.0);
        let built = scene.bodies.iter().map(|body| body.shared_settings());
        let bodies = Vec::from_iter(world.soft_bodies().zip(built));
        match self {
            Self::Substeps => {
                bodies.iter().try_for_each(|&(id, _)| world.set_substeps(id, wanted.round() as u32))
            }
            Self::Pressure => bodies.iter().try_for_each(|&(id, shared)| {
                gas_volume(shared).map_or(Ok(()), |volume| world.set_pressure(id, wanted * volume))
            }),
            Self::Wind => {
                let old = world.wind().unwrap_or(Wind::new(Vec3::ZERO));
                // A direction must outlast a speed of zero.
                let velocity = Vec3::from(old.velocity()).normalize_or(Vec3::X) * wanted.max(1e-6);
                world.set_wind(Wind::new(velocity).with_gusts(0.5 * wanted, old.gust_period()))
            }
            Self::Compliance | Self::Stiffness => {
                let [compliance, stiffness] =
                    [value(Self::Compliance).unwrap_or(0.0), value(Self::Stiffness).unwrap_or(1.0)];
                // Bodies that shared their settings still do.
                let mut done: Vec<(*const _, SoftBodySharedSettings)> = Vec::new();
                // A chain has a compliance of its own, and new settings would undo its winch.
                for (id, shared) in bodies.into_iter().filter(|entry| entry.1.chains().is_empty()) {
                    let key = shared.vertices().as_ptr();
                    let place = done.iter().position(|entry| entry.0 == key).unwrap_or(done.len());
                    if place == done.len() {
                        done.push((key, softened(shared, compliance, stiffness)?));
                    }
                    world.set_shared_settings(id, &done[place].1)?;
                }
                Ok(())
            }
        }
    }
}

/// Of a closed skin with nothing inside.
fn gas_volume(shared: &SoftBodySharedSettings) -> Option<f32> {
    let is_hollow =
        shared.tetrahedra().is_empty() && shared.constraints(ConstraintKind::Volume).is_empty();
    shared.enclosed_volume().ok().filter(|_| is_hollow)
}

fn softened(
    built: &SoftBodySharedSettings,
    compliance: f32,
    stiffness: f32,
) -> Result<SoftBodySharedSettings, Error> {
    let mut body = built.to_builder();
    body.edges_mut().iter_mut().for_each(|constraint| {
        *constraint = constraint.with_compliance(constraint.compliance() + compliance)
    });
    body.rods_mut().iter_mut().for_each(|constraint| {
        *constraint = constraint.with_compliance(constraint.compliance() + compliance)
    });
    for tetrahedron in body.tetrahedra_mut() {
        let material = tetrahedron.material();
        *tetrahedron = tetrahedron
            .with_material(material.with_youngs_modulus(material.youngs_modulus() * stiffness));
    }
    body.optimize()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenes::{hello_flag, hello_foam, hello_rope, hello_soft_body};
    use crate::viewer::playback::UNCOUPLED;
    use crate::viewer::{Playback, Processor};

    /// The size of the body after a second, without and with a knob turned. The turn outlasts a reset.
    fn sizes(scene: Scene, knob: Knob, value: f32) -> anyhow::Result<[Vec3; 2]> {
        let mut playback = Playback::start(scene, UNCOUPLED, Processor::Cpu { threads: 1 })?;
        let run = |playback: &mut Playback| {
            (0..60).try_for_each(|_| playback.step())?;
            let body = playback.world.soft_bodies().next().unwrap();
            playback.world.bounds(body).map(|bounds| Vec3::from(bounds.size()))
        };
        let plain = run(&mut playback)?;
        playback.turn(knob, value)?;
        playback.reset()?;
        assert_eq!(playback.knob(knob), Some(value));
        Ok([plain, run(&mut playback)?])
    }

    #[test]
    fn each_knob_does_what_it_says() -> anyhow::Result<()> {
        let [plain, fewer] = sizes(hello_rope::scene()?, Knob::Substeps, 1.0)?;
        assert!(fewer.y > 1.1 * plain.y, "{plain} {fewer}");
        let [plain, soft] = sizes(hello_rope::scene()?, Knob::Compliance, 0.1)?;
        assert!(soft.length() > 1.3 * plain.length(), "{plain} {soft}");
        let [plain, stiff] = sizes(hello_foam::scene()?, Knob::Stiffness, 100.0)?;
        assert!(stiff.y < plain.y && stiff.y < 0.5, "{plain} {stiff}");
        let [plain, flat] = sizes(hello_soft_body::scene()?, Knob::Pressure, 0.0)?;
        assert!(flat.y < 0.8 * plain.y, "{plain} {flat}");
        let [plain, blown] = sizes(hello_flag::scene()?, Knob::Wind, 15.0)?;
        assert!(blown.y < plain.y && blown.z > plain.z + 0.1, "{plain} {blown}");
        Ok(())
    }
}
