//! The limits, and the checks that turn bad input into an [`Error`].

use std::fmt::Debug;

use glam::DQuat;

use crate::convert::{narrow_rotation, widen_rotation};
use crate::{Element, Error};

/// The most of something that one body, collider or attachment may have.
#[derive(Clone, Copy)]
pub(crate) struct Limit(&'static str, u64);

pub(crate) const VERTICES: Limit = Limit("vertices", 1 << 24);
pub(crate) const FACES: Limit = Limit("faces", 1 << 27);
pub(crate) const CONSTRAINTS: Limit = Limit("constraints", 1 << 27);
pub(crate) const MAX_SUBSTEPS: u32 = 10_000;
pub(crate) const SUBSTEPS: Limit = Limit("substeps", MAX_SUBSTEPS as u64);
pub(crate) const POSITION_ITERATIONS: Limit = Limit("position iterations", 1_000);
pub(crate) const PASSES: Limit = Limit("velocity or projection iterations", 1_000);
pub(crate) const MESH_TRIANGLES: Limit = Limit("triangles in a collider", 1 << 24);
pub(crate) const HULL_CORNERS: Limit = Limit("corners of a convex hull", 4_096);
pub(crate) const PARTS: Limit = Limit("shapes in a compound", 1 << 16);
pub(crate) const NESTING: Limit = Limit("levels of compounds", 16);
pub(crate) const SUPPORTS: Limit = Limit("supports", crate::internal::MAX_SUPPORTS as u64);
pub(crate) const SAMPLES: Limit = Limit("surface samples", 1 << 22);
#[cfg(feature = "files")]
pub(crate) const FILE_BYTES: Limit = Limit("bytes in a file", 1 << 31);

impl Limit {
    pub fn check(self, count: u64) -> Result<(), Error> {
        let Self(what, limit) = self;
        if count > limit {
            return Err(Error::LimitExceeded { what, count, limit });
        }
        Ok(())
    }
}

pub(crate) fn length(what: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found != expected {
        return Err(Error::WrongLength { what, expected, found });
    }
    Ok(())
}

impl Element {
    pub(crate) fn require(
        self,
        holds: bool,
        quantity: &'static str,
        value: impl Debug,
        expected: &'static str,
    ) -> Result<(), Error> {
        if holds {
            return Ok(());
        }
        Err(Error::InvalidValue { element: self, quantity, value: format!("{value:?}"), expected })
    }

    pub(crate) fn finite(self, quantity: &'static str, value: [f32; 3]) -> Result<(), Error> {
        self.require(value.iter().all(|x| x.is_finite()), quantity, value, "finite")
    }

    pub(crate) fn non_negative(self, quantity: &'static str, value: f32) -> Result<(), Error> {
        self.require(value.is_finite() && value >= 0.0, quantity, value, "finite and not negative")
    }

    pub(crate) fn positive(self, quantity: &'static str, value: f32) -> Result<(), Error> {
        self.require(value.is_finite() && value > 0.0, quantity, value, "finite and above 0")
    }

    pub(crate) fn fraction(self, quantity: &'static str, value: f32) -> Result<(), Error> {
        self.require((0.0..=1.0).contains(&value), quantity, value, "from 0 to 1")
    }

    /// Whether velocities up to this speed stay finite when they are turned.
    pub(crate) fn turnable(self, speed: f64) -> Result<(), Error> {
        self.require(speed < 3.4e38, "a vertex's speed", speed, "within the range of f32")
    }

    pub(crate) fn at_least_one(self, quantity: &'static str, value: u32) -> Result<(), Error> {
        self.require(value >= 1, quantity, value, "at least 1")
    }

    /// The quaternion `[x, y, z, w]`, scaled to unit length.
    pub(crate) fn rotation(self, value: [f32; 4]) -> Result<DQuat, Error> {
        let rotation = widen_rotation(value);
        let usable = rotation.is_finite() && rotation.length_squared() > 0.0;
        self.require(usable, "rotation", value, "a finite quaternion that is not zero")?;
        Ok(rotation.normalize())
    }

    /// As [`rotation`](Self::rotation), in `f32`. A quaternion of unit length keeps its bits.
    pub(crate) fn versor(self, value: [f32; 4]) -> Result<[f32; 4], Error> {
        let is_unit = (widen_rotation(value).length_squared() - 1.0).abs() < 1e-6;
        self.rotation(value).map(|unit| if is_unit { value } else { narrow_rotation(unit) })
    }

    pub(crate) fn affine(
        self,
        quantity: &'static str,
        columns: &[[f32; 4]; 4],
    ) -> Result<(), Error> {
        let last_row = columns.iter().zip([0.0, 0.0, 0.0, 1.0]);
        let holds = columns.as_flattened().iter().all(|x| x.is_finite())
            && last_row.into_iter().all(|(column, expected)| (column[3] - expected).abs() < 1e-3);
        self.require(holds, quantity, columns, "finite columns whose last row is 0, 0, 0, 1")
    }

    /// Whether its own index is below `count`.
    pub(crate) fn exists(self, count: usize) -> Result<(), Error> {
        (self.index() < Some(count)).then_some(()).ok_or(Error::OutOfRange { element: self, count })
    }

    pub(crate) fn in_range(self, vertex: u32, count: usize) -> Result<(), Error> {
        if vertex as usize >= count {
            return Err(Error::VertexOutOfRange { element: self, vertex, count });
        }
        Ok(())
    }

    pub(crate) fn distinct_vertices(self, vertices: &[u32], count: usize) -> Result<(), Error> {
        for (i, &vertex) in vertices.iter().enumerate() {
            self.in_range(vertex, count)?;
            if vertices[..i].contains(&vertex) {
                return Err(Error::RepeatedVertex { element: self, vertex });
            }
        }
        Ok(())
    }

    pub(crate) fn not_allowed(self, cause: &'static str) -> Error {
        Error::NotAllowed { element: self, cause }
    }

    pub(crate) fn degenerate(self, cause: &'static str) -> Error {
        Error::Degenerate { element: self, cause }
    }
}
