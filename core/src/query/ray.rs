//! The path of a cast, as the user describes it.

/// A half-line, for a ray or a sphere to be [cast](crate::World::cast_ray) along.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    origin: [f32; 3],
    direction: [f32; 3],
    max_distance: Option<f32>,
    is_two_sided: bool,
}

impl Ray {
    /// An endless ray from `origin` (m). `direction` need not have unit length.
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        let (origin, direction) = (origin.into(), direction.into());
        Self { origin, direction, max_distance: None, is_two_sided: true }
    }

    /// Ends it this far from its origin (m, 0 or more, default none).
    #[must_use]
    pub fn with_max_distance(self, distance: impl Into<Option<f32>>) -> Self {
        Self { max_distance: distance.into(), ..self }
    }

    /// Sets whether it hits faces from behind too (default on). Off, it hits only their
    /// counter-clockwise side, which is the outside of a closed body.
    #[doc(alias = "back_face_mode")]
    #[must_use]
    pub fn with_two_sided(self, is_two_sided: bool) -> Self {
        Self { is_two_sided, ..self }
    }

    getters! {
        /// Where it starts, in m.
        origin: [f32; 3];
        /// The direction, as it was given.
        direction: [f32; 3];
        /// How far it goes, in m.
        max_distance: Option<f32>;
        /// Whether it hits faces from behind too.
        is_two_sided: bool;
    }
}
