//! The collision mesh: tetrahedra whose boundary follows a closed surface.
//!
//! Each of the surface's [`parts`] is pulled [`separate`] where it grazes itself, extracted from a
//! Delaunay mesh that is refined to [`conform`] to it, edited to [`improve`] its worst tetrahedra,
//! and then checked against the surface as it was given.

mod adjacency;
mod conform;
mod delaunay;
mod editable;
mod edits;
mod envelope;
mod geometry;
mod improve;
mod interior;
mod parts;
mod separate;
mod target;
#[cfg(test)]
mod tests;

use crate::spatial::Bounds;
use crate::{MeshError, SurfaceMesh, TetMesh};
use geometry::{at, enclosed_volume, is_positive};
use target::Target;

/// How closely [`SurfaceMesh::tetrahedralize`] follows the surface.
#[derive(Clone, Debug, PartialEq)]
pub struct TetrahedralizeSettings {
    tolerance: f32,
}

impl Default for TetrahedralizeSettings {
    fn default() -> Self {
        Self { tolerance: 0.01 }
    }
}

impl TetrahedralizeSettings {
    /// The greatest distance from the boundary to the surface and back, as a fraction of the
    /// longest side of the surface's box: 0.0001 to 0.1, by default 0.01.
    #[must_use]
    pub fn with_tolerance(mut self, tolerance: f32) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// See [`Self::with_tolerance`].
    pub fn tolerance(&self) -> f32 {
        self.tolerance
    }
}

/// The fraction by which the volume of each part may be wrong.
const VOLUME_TOLERANCE: f64 = 0.03;

/// The error bounds for filling one part.
#[derive(Clone, Copy)]
struct Limits {
    /// The distance promised between boundary and surface.
    tolerance: f64,
    /// The part of the tolerance that one step may use.
    distance: f64,
    /// What the part's tetrahedra should add up to.
    volume: f64,
    /// The longest side of the box of all parts.
    model_size: f64,
    /// A distance that rounding to `f32` does not reach.
    rounding: f64,
}

impl SurfaceMesh {
    /// Fills a closed surface, wound either way, with tetrahedra.
    ///
    /// Their boundary is within the tolerance of the surface and the surface within the tolerance
    /// of their boundary, their volume is within 3% of the surface's, and each is positive, in
    /// `f32` too. Separate parts stay separate even where they overlap. A part inside another
    /// that is wound against it is a cavity.
    ///
    /// # Errors
    /// The tolerance is out of range, or the surface is open, flat, wound inconsistently, passes
    /// through itself by more than the tolerance, or is too intricate to follow.
    pub fn tetrahedralize(&self, settings: &TetrahedralizeSettings) -> Result<TetMesh, MeshError> {
        if !(1e-4..=0.1).contains(&settings.tolerance) {
            return Err(MeshError::InvalidSetting(format!(
                "the tetrahedra's tolerance is {}, and must be from 0.0001 to 0.1",
                settings.tolerance
            )));
        }
        let parts = parts::solid_parts(self)?;
        let model_size = Bounds::of_triangles(self).size();
        let tolerance = f64::from(settings.tolerance) * model_size;
        let mut all = TetMesh { points: Vec::new(), tets: Vec::new() };
        for part in parts {
            let TetMesh { points, tets } = fill(&Target::new(part), tolerance, model_size)?;
            let mut renumbered = vec![None; points.len()];
            let mut renumber = |vertex: u32| {
                *renumbered[vertex as usize].get_or_insert_with(|| {
                    all.points.push(points[vertex as usize]);
                    all.points.len() as u32 - 1
                })
            };
            all.tets.extend(tets.iter().map(|tet| tet.map(&mut renumber)));
        }
        Ok(all)
    }
}

fn fill(part: &Target, tolerance: f64, model_size: f64) -> Result<TetMesh, MeshError> {
    let bounds = Bounds::of_triangles(&part.mesh);
    let extent = bounds.min.abs().max(bounds.max.abs()).max_element();
    let rounding = 2.0 * f64::from(f32::EPSILON) * extent.max(f32::MIN_POSITIVE.into());
    if 8.0 * rounding > tolerance {
        return Err(MeshError::InvalidMesh(format!(
            "f32 is too coarse at {extent:e} from the origin for a tolerance of {tolerance:e}"
        )));
    }
    let volume = enclosed_volume(&part.mesh.points, &part.mesh.triangles);
    let separated = separate::separated(part, 0.4 * tolerance, rounding);
    let surface = separated.as_ref().unwrap_or(part);
    if let Some(point) = separate::buried_point(surface, tolerance, rounding) {
        return Err(MeshError::InvalidMesh(format!(
            "the surface passes through itself near {}; remesh it",
            point.as_vec3()
        )));
    }
    let attempt = |share: f64| {
        let limits =
            Limits { tolerance, distance: share * tolerance, volume, model_size, rounding };
        let (mesh, boundary) = conform::conform(surface, limits)?;
        let mesh = improve::improve(mesh, boundary, surface, limits);
        Ok::<_, MeshError>(verify(&mesh, part, tolerance, volume).map(|()| mesh))
    };
    // A failed check gets a second, tighter attempt. A failure to conform does not.
    attempt(0.5)?.or_else(|_| attempt(0.2)?)
}

/// Checks what `tetrahedralize` promises, trusting none of the steps before.
fn verify(mesh: &TetMesh, part: &Target, tolerance: f64, volume: f64) -> Result<(), MeshError> {
    let boundary = Target::new(mesh.boundary());
    let stray = part.far_point_of(&boundary.mesh, tolerance);
    let ratio = mesh.volume() / volume;
    let cause = if let Some(point) = stray.or_else(|| boundary.far_point_of(&part.mesh, tolerance))
    {
        format!("cannot follow the surface near {}", point.as_vec3())
    } else if (ratio - 1.0).abs() > VOLUME_TOLERANCE {
        format!("fill {:.1}% of the surface's volume", 100.0 * ratio)
    } else if let Some(flat) =
        mesh.tets.iter().map(|&tet| at(&mesh.points, tet)).find(|&tet| !is_positive(tet))
    {
        format!("are flat near {}", flat[0].as_vec3())
    } else {
        return Ok(());
    };
    Err(failure(&cause))
}

fn failure(cause: &str) -> MeshError {
    MeshError::InvalidMesh(format!(
        "the tetrahedra {cause}: the surface is too thin or passes through itself; remesh it"
    ))
}
