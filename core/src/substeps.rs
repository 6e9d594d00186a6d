//! How many substeps a body's materials need.
//!
//! A sweep solves each constraint as if its vertices were free, so a body comes out softer than its
//! material by a share that grows with `(omega h)²`. Here `omega` is the frequency at which one
//! element would vibrate alone, which is about one over the time that sound takes to cross it.

use std::collections::BTreeMap;

use crate::vertex::corners;
use crate::{Constraint, ConstraintKind, SoftBodySharedSettings};

/// Jolt's, and the fewest that are chosen automatically: contacts need those too.
pub(crate) const DEFAULT_SUBSTEPS: u32 = 5;
pub(crate) const DEFAULT_LIMIT: u32 = 1_000;

/// The largest `(omega h)²` that keeps a solid within 4% of its stiffness, and the same for a sheet.
const SOLID_BUDGET: f64 = 0.25;
const SHEET_BUDGET: f64 = 0.1;

/// The substeps of a body's last step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubstepReport {
    pub(crate) used: u32,
    pub(crate) needed: u32,
}

impl SubstepReport {
    /// How many it took: the most that any body of its island asked for. 0 before its first step.
    pub fn used(&self) -> u32 {
        self.used
    }

    /// How many its tetrahedra, and its compliant edges and dihedrals, need, to be as stiff as they were built.
    pub fn needed(&self) -> u32 {
        self.needed
    }

    /// Whether it took fewer than that. It then gives way more than its material would.
    pub fn is_too_soft(&self) -> bool {
        self.used < self.needed
    }
}

impl SoftBodySharedSettings {
    /// For a step of `duration` seconds, of a body whose masses may have changed since it was built.
    pub(crate) fn needed_substeps(&self, duration: f32, inv_masses: Option<&[f32]>) -> u32 {
        let per_second = self.0.substep_rate.get_or_init(|| {
            (solid_vibration(self) / SOLID_BUDGET).max(sheet_vibration(self) / SHEET_BUDGET).sqrt()
        });
        let lightness = inv_masses.map_or(1.0, |inv_masses| lightness(self, inv_masses));
        (per_second * lightness.sqrt() * f64::from(duration)).ceil() as u32
    }
}

/// How many times lighter than built the free vertices are, in the mean, and at least 1.
fn lightness(shared: &SoftBodySharedSettings, inv_masses: &[f32]) -> f64 {
    let ratios =
        shared.vertices().iter().zip(inv_masses).map(|(built, now)| now / built.inv_mass());
    let ratios = ratios.filter(|ratio| ratio.is_normal()).map(f64::from);
    let (sum, count) = ratios.fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio, count + 1.0));
    if sum > count { sum / count } else { 1.0 }
}

/// `omega²` of the stiffest material, as a mean by volume, so that a few slivers do not count. In a
/// graded mesh the fine part counts too, or a contact there would turn it inside out.
fn solid_vibration(shared: &SoftBodySharedSettings) -> f64 {
    /// A softer volume than this changes a nearly incompressible body very little.
    const MOST_BULK: f64 = 1.0;
    /// How far over the budget the fine part may be.
    const LEEWAY: f64 = 4.0;
    let (mut by_material, mut all) = (BTreeMap::<_, [f64; 2]>::new(), Vec::new());
    let volumes = shared.constraints(ConstraintKind::Tetrahedron).iter();
    for (index, (tetrahedron, built)) in shared.tetrahedra().iter().zip(volumes).enumerate() {
        let (finite, material) = (shared.finite(index), tetrahedron.material);
        let corners = tetrahedron.vertices.into_iter().zip(finite.all_gradients());
        let weight =
            corners.map(|(vertex, gradient)| inv_mass(shared, vertex) * gradient.length_squared());
        let [shear, bulk] = finite.stiffness.map(f64::from);
        let volume = f64::from(built.rest_value() * tetrahedron.fill);
        // Materials count as one within a factor of two.
        let exponent = (material.youngs_modulus / material.density).to_bits() >> 23;
        let [sum, total] = by_material.entry(exponent).or_default();
        let squared = weight.sum::<f64>() * (shear + bulk.min(MOST_BULK * shear));
        (*sum, *total) = (*sum + volume * squared, *total + volume);
        all.push(squared);
    }
    by_material.values().map(|[sum, total]| sum / total).fold(ninth_decile(all) / LEEWAY, f64::max)
}

fn sheet_vibration(shared: &SoftBodySharedSettings) -> f64 {
    let edge = |ends: &[u32]| inv_mass(shared, ends[0]) + inv_mass(shared, ends[1]);
    let dihedral = |vertices: &[u32]| {
        let [a, b, c, d] = corners(shared.vertices(), [0, 1, 2, 3].map(|corner| vertices[corner]));
        // A wing's gradient is one over its height, and the hinge's ends share the opposite.
        let [c, d] = [c, d].map(|wing| (wing - a).reject_from(b - a).length_recip());
        let gradients = [f64::midpoint(c, d), f64::midpoint(c, d), c, d];
        vertices.iter().zip(gradients).map(|(&v, own)| inv_mass(shared, v) * own * own).sum()
    };
    typical(shared, ConstraintKind::Edge, edge).max(typical(
        shared,
        ConstraintKind::Dihedral,
        dihedral,
    ))
}

/// The `omega²` that nine in ten compliant constraints of a kind are below. No count makes one rigid.
fn typical(
    shared: &SoftBodySharedSettings,
    kind: ConstraintKind,
    weight: impl Fn(&[u32]) -> f64,
) -> f64 {
    let squared = |own: Constraint| weight(&own.vertices()) / f64::from(own.compliance());
    ninth_decile(
        shared.constraints(kind).iter().map(squared).filter(|own| own.is_finite()).collect(),
    )
}

fn ninth_decile(mut all: Vec<f64>) -> f64 {
    let rank = all.len() * 9 / 10;
    if all.is_empty() { 0.0 } else { *all.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

fn inv_mass(shared: &SoftBodySharedSettings, vertex: u32) -> f64 {
    shared.vertices()[vertex as usize].inv_mass().into()
}
