//! Bodies of real sizes and weights, at default settings.

use glam::Vec3;
use pliant::{BendType, Density, SoftBodyBuilder, SoftBodyCreationSettings, SoftBodyId};
use pliant::{SoftBodySharedSettings, VertexAttributes};

use crate::rig::*;

pub fn defaults(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(SoftBodyCreationSettings::new(&builder.optimize()?))
}

pub fn awake(builder: SoftBodyBuilder) -> Outcome<SoftBodyCreationSettings> {
    Ok(defaults(builder)?.with_allow_sleeping(false))
}

/// A level square of rigid edges and `density` kg/m², pinned where `is_pin(column, row)`.
pub fn sheet(
    (side, size): (u32, f32),
    density: f32,
    is_pin: impl Fn(u32, u32) -> bool,
) -> Outcome<SoftBodyBuilder> {
    let mut sheet = SoftBodySharedSettings::builder();
    sheet.append_grid(side, side, size / (side - 1) as f32)?;
    sheet.set_density(Density::PerArea(density))?;
    for (index, vertex) in (0..).zip(sheet.vertices_mut()) {
        if is_pin(index % side, index / side) {
            vertex.set_inv_mass(0.0);
        }
    }
    sheet.create_constraints(&[VertexAttributes::default()], BendType::None)?;
    Ok(sheet)
}

/// One of 0.2 kg/m² whose rim is pinned.
pub fn net(side: u32, size: f32) -> Outcome<SoftBodyBuilder> {
    sheet((side, size), 0.2, |column, row| column % (side - 1) == 0 || row % (side - 1) == 0)
}

/// One that hangs from its top row, with slight folds.
pub fn curtain(side: u32, size: f32) -> Outcome<SoftBodyBuilder> {
    let mut curtain = sheet((side, size), 0.2, |_, row| row == 0)?;
    for vertex in curtain.vertices_mut() {
        let [x, _, z] = vertex.position();
        vertex.set_position([x, -z, 0.0013 * size * (30.0 * x / size).sin()]);
    }
    Ok(curtain)
}

/// A rope that hangs from the origin, with `load` kg at its end.
pub fn cord(segments: u32, length: f32, compliance: f32, load: f32) -> Outcome<SoftBodyBuilder> {
    let mut cord = SoftBodySharedSettings::builder();
    cord.append_line([0.0; 3], [0.0, -length, 0.0], segments, compliance)?;
    cord.set_density(Density::PerLength(0.05))?;
    cord.vertices_mut()[0].set_inv_mass(0.0);
    cord.vertices_mut()[segments as usize].set_inv_mass(load.recip());
    Ok(cord)
}

/// A skin of 162 vertices.
pub fn skin(radius: f32, mass: f32, compliance: f32) -> Outcome<SoftBodyBuilder> {
    let mut ball = SoftBodySharedSettings::builder();
    ball.append_icosphere(radius, 2)?;
    ball.set_total_mass(mass)?;
    let attributes =
        VertexAttributes::default().with_compliance(compliance).with_shear_compliance(compliance);
    ball.create_constraints(&[attributes], BendType::None)?;
    Ok(ball)
}

pub fn inflated(skin: SoftBodyBuilder, pascals: f32) -> Outcome<SoftBodyCreationSettings> {
    let ball = defaults(skin)?;
    let volume = ball.shared_settings().enclosed_volume()?;
    Ok(ball.with_pressure(pascals * volume))
}

pub fn spinning(mut builder: SoftBodyBuilder, spin: Vec3) -> SoftBodyBuilder {
    let vertices = builder.vertices_mut().iter_mut();
    vertices.for_each(|vertex| vertex.set_velocity(spin.cross(vertex.position().into())));
    builder
}

pub fn top_speed(world: &AnyWorld, body: SoftBodyId) -> f32 {
    largest(world.motions(body).into_iter().map(Vec3::length))
}

/// How many times the default tolerance the edges are strained: 2% in the mean, and 5% for 99 in 100.
pub fn overstrain(world: &AnyWorld, body: SoftBodyId) -> f32 {
    let mut strains = world.strains(body);
    strains.sort_by(f32::total_cmp);
    (mean(&strains) / 0.02).max(strains[strains.len() * 99 / 100] / 0.05)
}

/// Uniform numbers from 0 to 1.
pub fn random(seed: u32) -> impl FnMut() -> f32 {
    // SplitMix64, by Steele and others.
    let mut state = u64::from(seed);
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed >> 40) as f32 / 16_777_216.0
    }
}
