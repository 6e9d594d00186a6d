//! Lines and points that show what a body is made of, and what it does.

use std::fmt;

/// What [`World::debug_geometry`](crate::World::debug_geometry) shows. The shapes and colours are for
/// people, and may change between versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugView {
    /// Each constraint, in the colour of its kind: edges white, bends yellow, volumes and tetrahedra
    /// blue, tethers grey, and rods green. A red line leads from a skinned vertex to its target.
    Constraints,
    /// The constraints of each [colour group](crate::SoftBodySharedSettings::colour_groups), in one colour.
    ColourGroups,
    /// Edges, rods and the sides of tetrahedra: white at their rest length, red at 10% longer or more,
    /// and blue at 10% shorter.
    Strain,
    /// A yellow point at each pinned vertex.
    Pins,
    /// A point and a normal for each contact of the last step: red on colliders, and grey on sensors.
    /// Vertices that soft bodies pushed are purple, with the direction of the force. The body needs
    /// [contact reports](crate::SoftBodyCreationSettings::with_contact_reports).
    Contacts,
    /// Each point that the body's attachments hold in green, with a line to its anchor in blue.
    Attachments,
    /// The vertices and faces whose contacts an attachment switches off, in magenta.
    Filtered,
}

impl DebugView {
    /// Every view.
    pub const ALL: &[Self] = &[
        Self::Constraints,
        Self::ColourGroups,
        Self::Strain,
        Self::Pins,
        Self::Contacts,
        Self::Attachments,
        Self::Filtered,
    ];
}

impl fmt::Display for DebugView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Constraints => "constraints",
            Self::ColourGroups => "colour groups",
            Self::Strain => "strain",
            Self::Pins => "pins",
            Self::Contacts => "contacts",
            Self::Attachments => "attachments",
            Self::Filtered => "filtered",
        })
    }
}

/// One [`DebugView`] of one body, for any renderer. What is too far out for `f32` is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugGeometry {
    lines: Vec<DebugLine>,
    points: Vec<DebugPoint>,
}

impl DebugGeometry {
    /// Its lines.
    pub fn lines(&self) -> &[DebugLine] {
        &self.lines
    }

    /// Its points.
    pub fn points(&self) -> &[DebugPoint] {
        &self.points
    }

    pub(crate) fn add_line(&mut self, ends: [impl Into<[f32; 3]>; 2], colour: [f32; 3]) {
        let ends = ends.map(Into::into);
        if ends.as_flattened().iter().all(|x| x.is_finite()) {
            self.lines.push(DebugLine { ends, colour });
        }
    }

    pub(crate) fn add_point(&mut self, position: impl Into<[f32; 3]>, colour: [f32; 3]) {
        let position = position.into();
        if position.iter().all(|x| x.is_finite()) {
            self.points.push(DebugPoint { position, colour });
        }
    }
}

/// A line of [`DebugGeometry`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DebugLine {
    ends: [[f32; 3]; 2],
    colour: [f32; 3],
}

impl DebugLine {
    /// In world space (m).
    pub fn ends(&self) -> [[f32; 3]; 2] {
        self.ends
    }

    /// Red, green and blue, from 0 to 1.
    pub fn colour(&self) -> [f32; 3] {
        self.colour
    }
}

/// A point of [`DebugGeometry`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DebugPoint {
    position: [f32; 3],
    colour: [f32; 3],
}

impl DebugPoint {
    /// In world space (m).
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// Red, green and blue, from 0 to 1.
    pub fn colour(&self) -> [f32; 3] {
        self.colour
    }
}
