//! The substeps that compliant constraints and finite elements need.
//!
//! The error of one Gauss-Seidel iteration is a share of the compliance that grows with `(omega h)²`.
//! Here `omega` is the frequency at which one element would vibrate alone.

use std::collections::BTreeMap;

use crate::contents::Contents;
use crate::convert::widen;
use crate::solid::Hexahedron;
use crate::vertex::corners;
use crate::{Constraint, ConstraintKind, Tetrahedron};

/// The largest `(omega h)²` that keeps a solid's shape within 4% of its stiffness.
const SHAPE_BUDGET: f64 = 0.25;

/// The limit for a solid's volume, whose error the solver subtracts from the compliance. That works up
/// to 2, and squeezing an element to half its height raises `omega²` by two thirds.
const VOLUME_BUDGET: f64 = 1.3;

/// The error at the surface is not taken off, so each cell across a solid allows only this much.
const BUDGET_PER_CELL: f64 = 0.14;

/// The limits for a hexahedron's shape and volume, both of whose errors are subtracted. That part of a compliance
/// is not damped, and the shape does most of the damping.
const CELL_BUDGETS: [f64; 2] = [0.5, 1.8];

/// `BUDGET_PER_CELL` for those two. No limit is under `SHAPE_BUDGET`.
const CELL_SURFACE_BUDGETS: [f64; 2] = [0.06, 0.2];

/// The limit for other constraints, whose error is subtracted too.
const SHEET_BUDGET: f64 = 0.5;

/// Taking the error off leaves each vertex short by `h² / 2` times its own load's acceleration. That
/// counts in a body that is few edges long, so each edge of its length allows only this much.
const BUDGET_PER_EDGE: f64 = 0.06;

/// Substeps in a second, for a body that is `depth` edges long.
pub(super) fn rate(contents: &Contents, depth: f64) -> f64 {
    let budget = (BUDGET_PER_EDGE * depth.max(1.0)).min(SHEET_BUDGET);
    let squared =
        (solid_vibration(contents) / SHAPE_BUDGET).max(sheet_vibration(contents) / budget);
    squared.sqrt().max(crate::rod::substep_rate(contents))
}

/// How many times lighter than built the free vertices are, in the mean, and at least 1.
pub(super) fn lightness(contents: &Contents, inv_masses: &[f32]) -> f64 {
    let ratios =
        contents.vertices.iter().zip(inv_masses).map(|(built, now)| now / built.inv_mass());
    let ratios = ratios.filter(|ratio| ratio.is_normal()).map(f64::from);
    let (sum, count) = ratios.fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio, count + 1.0));
    if sum > count { sum / count } else { 1.0 }
}

/// `omega²` of the stiffest material, as a mean by volume, so that a few slivers do not count. In a
/// graded mesh the fine part counts too, or a contact there would turn it inside out.
fn solid_vibration(contents: &Contents) -> f64 {
    /// How far over the budget the fine part may be.
    const MARGIN: f64 = 4.0;
    let cells_across = libm::cbrt(contents.solid.tetrahedra.len() as f64 / 5.0).max(1.0);
    let volume_budget = (BUDGET_PER_CELL * cells_across).min(VOLUME_BUDGET);
    let (mut by_material, mut all) = (BTreeMap::<_, [f64; 2]>::new(), Vec::new());
    let volumes = contents.constraints(ConstraintKind::Tetrahedron).iter();
    for (index, (tetrahedron, built)) in contents.solid.tetrahedra.iter().zip(volumes).enumerate() {
        let material = tetrahedron.material;
        let volume = f64::from(built.rest_value() * tetrahedron.fill);
        // Materials count as one within a factor of two.
        let exponent = (material.youngs_modulus / material.density).to_bits() >> 23;
        let [sum, total] = by_material.entry(exponent).or_default();
        let squared = match contents.solid.cell_of(index) {
            Some(cell) => cell_vibration(contents, cell, tetrahedron, cells_across),
            None => {
                let rest = contents.rest_data(index);
                let corners = tetrahedron.vertices.into_iter().zip(rest.all_gradients());
                let weight =
                    corners.map(|(v, gradient)| inv_mass(contents, v) * gradient.length_squared());
                let [shear, bulk] = rest.stiffness.map(f64::from);
                weight.sum::<f64>()
                    * (shear + bulk.min(shear)).max(bulk * SHAPE_BUDGET / volume_budget)
            }
        };
        (*sum, *total) = (*sum + volume * squared, *total + volume);
        all.push(squared);
    }
    by_material.values().map(|[sum, total]| sum / total).fold(ninth_decile(all) / MARGIN, f64::max)
}

/// A hexahedron's `omega²`, scaled to a tetrahedron's budget. `part` is one of its tetrahedra.
fn cell_vibration(
    contents: &Contents,
    cell: &Hexahedron,
    part: &Tetrahedron,
    cells_across: f64,
) -> f64 {
    let data = cell.data(part, &contents.vertices);
    let (squares, [shear, bulk, _]) =
        (widen(data.gradient) * widen(data.gradient), data.stiffness.map(f64::from));
    let inv_masses = cell.vertices.map(|vertex| inv_mass(contents, vertex));
    let (total, bound) =
        (inv_masses.iter().sum::<f64>(), 8.0 * inv_masses.into_iter().fold(0.0, f64::max));
    let shape = shear * squares.max_element() * (2.0 * bound - total);
    let volume = bulk * squares.element_sum() * total;
    let [shape_budget, volume_budget] = [0, 1]
        .map(|i| (CELL_SURFACE_BUDGETS[i] * cells_across).clamp(SHAPE_BUDGET, CELL_BUDGETS[i]));
    SHAPE_BUDGET * (shape / shape_budget).max(volume / volume_budget)
}

fn sheet_vibration(contents: &Contents) -> f64 {
    let edge = |ends: &[u32]| inv_mass(contents, ends[0]) + inv_mass(contents, ends[1]);
    let dihedral = |vertices: &[u32]| {
        let [a, b, c, d] = corners(&contents.vertices, [0, 1, 2, 3].map(|corner| vertices[corner]));
        // A wing's gradient is one over its height, and the hinge's ends share the opposite.
        let [c, d] = [c, d].map(|wing| (wing - a).reject_from(b - a).length_recip());
        let gradients = [f64::midpoint(c, d), f64::midpoint(c, d), c, d];
        vertices.iter().zip(gradients).map(|(&v, grad)| inv_mass(contents, v) * grad * grad).sum()
    };
    let bend = |vertices: &[u32]| {
        let [before, middle, after] = [0, 1, 2].map(|corner| inv_mass(contents, vertices[corner]));
        (before + 4.0 * middle + after) / 9.0
    };
    let volume = |vertices: &[u32]| {
        let [a, b, c, d] = corners(&contents.vertices, [0, 1, 2, 3].map(|corner| vertices[corner]));
        let gradients = [[b, c, d], [a, c, d], [a, b, d], [a, b, c]]
            .map(|[p, q, r]| (q - p).cross(r - p).length_squared());
        vertices.iter().zip(gradients).map(|(&v, squared)| inv_mass(contents, v) * squared).sum()
    };
    typical(contents, ConstraintKind::Edge, edge)
        .max(typical(contents, ConstraintKind::Dihedral, dihedral))
        .max(typical(contents, ConstraintKind::TriangleBend, bend))
        .max(typical(contents, ConstraintKind::Volume, volume))
}

/// The 90th percentile of `omega²` over the compliant constraints of a kind. No count makes one rigid.
fn typical(contents: &Contents, kind: ConstraintKind, weight: impl Fn(&[u32]) -> f64) -> f64 {
    let squared = |one: Constraint| weight(&one.vertices()) / f64::from(one.compliance());
    let iterated = super::edges::iterated(contents, kind).filter(|one| one.compliance() > 0.0);
    ninth_decile(iterated.map(squared).filter(|value| value.is_normal()).collect())
}

fn ninth_decile(mut all: Vec<f64>) -> f64 {
    let rank = all.len() * 9 / 10;
    if all.is_empty() { 0.0 } else { *all.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

fn inv_mass(contents: &Contents, vertex: u32) -> f64 {
    contents.vertices[vertex as usize].inv_mass().into()
}
