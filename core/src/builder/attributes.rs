//! The per-vertex input of `create_constraints`.

use crate::{Element, Error, check};

/// How [`create_constraints`](crate::SoftBodyBuilder::create_constraints) resists folding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BendType {
    /// No bends.
    None,
    /// An [`Edge`](crate::Edge) between the far corners of two faces that meet. It is cheap, but
    /// weak near flat, and cannot tell a fold from its mirror image.
    Distance,
    /// A [`Dihedral`](crate::Dihedral) between two faces that meet. It holds curved shapes.
    Dihedral,
    /// A [`TriangleBend`](crate::TriangleBend) through each vertex, from each neighbour to the one
    /// most nearly opposite. It is stiff near flat, and the only type that bends ropes too.
    Triangle,
}

/// How the length of a generated [`Tether`](crate::Tether) is measured.
///
/// Either way, its anchor is the pinned vertex that is nearest along the edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TetherType {
    /// In a straight line. Right for cloth that is built flat.
    Euclidean,
    /// Along the edges, so that cloth that is built curved can unfold.
    Geodesic,
}

/// What [`create_constraints`](crate::SoftBodyBuilder::create_constraints) makes at a vertex.
///
/// A constraint takes the mean of two vertices: an edge's ends, or the ends of a bend's hinge. The
/// default is rigid stretch and shear, no bends and no tether.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VertexAttributes {
    pub(super) compliance: f32,
    pub(super) shear_compliance: f32,
    pub(super) bend_compliance: Option<f32>,
    pub(super) has_stretch_edges: bool,
    pub(super) has_shear_edges: bool,
    pub(super) shear_tolerance: f32,
    pub(super) damping: f32,
    pub(super) tether: Option<TetherType>,
    pub(super) tether_length_multiplier: f32,
}

impl Default for VertexAttributes {
    fn default() -> Self {
        Self {
            compliance: 0.0,
            shear_compliance: 0.0,
            bend_compliance: None,
            has_stretch_edges: true,
            has_shear_edges: true,
            shear_tolerance: 8f32.to_radians(),
            damping: 0.0,
            tether: None,
            tether_length_multiplier: 1.0,
        }
    }
}

impl VertexAttributes {
    /// Sets the compliance of stretch edges (m/N, 0 or more, default 0).
    #[must_use]
    pub fn with_compliance(self, compliance: f32) -> Self {
        Self { compliance, ..self }
    }

    /// Sets the compliance of shear edges (m/N, 0 or more, default 0).
    #[must_use]
    pub fn with_shear_compliance(self, shear_compliance: f32) -> Self {
        Self { shear_compliance, ..self }
    }

    /// Sets whether the vertex gets stretch edges (default `true`). An edge needs both its ends to.
    #[must_use]
    pub fn with_stretch_edges(self, has_stretch_edges: bool) -> Self {
        Self { has_stretch_edges, ..self }
    }

    /// Sets whether the vertex gets shear edges, as for stretch edges.
    #[must_use]
    pub fn with_shear_edges(self, has_shear_edges: bool) -> Self {
        Self { has_shear_edges, ..self }
    }

    /// Sets how far two faces may be from a flat rectangle, and still get its diagonals as shear edges
    /// (rad, 0 to π/2, default 8°).
    #[must_use]
    pub fn with_shear_tolerance(self, shear_tolerance: f32) -> Self {
        Self { shear_tolerance, ..self }
    }

    /// Asks for bends of this compliance (0 or more): rad/(N m) for [`BendType::Dihedral`], and
    /// else m/N. A hinge gets a bend if both its ends ask for one, and a triangle bend needs only
    /// its middle vertex to.
    #[must_use]
    pub fn with_bend_compliance(self, compliance: f32) -> Self {
        Self { bend_compliance: Some(compliance), ..self }
    }

    /// Sets the damping of edges and bends (s, 0 or more, default 0). See
    /// [`Edge::with_damping`](crate::Edge::with_damping).
    #[must_use]
    pub fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    /// Asks for a tether to the nearest pinned vertex, if edges or rods lead to one (default none). On a rope, which has
    /// no faces, `create_constraints` adds only these and triangle bends.
    #[must_use]
    pub fn with_tether(self, tether: TetherType) -> Self {
        Self { tether: Some(tether), ..self }
    }

    /// Scales the tether's length (above 0, default 1). 1.05 allows 5% of stretch.
    #[must_use]
    pub fn with_tether_length_multiplier(self, multiplier: f32) -> Self {
        Self { tether_length_multiplier: multiplier, ..self }
    }

    fn validate(&self, element: Element) -> Result<(), Error> {
        element.non_negative("compliance", self.compliance)?;
        element.non_negative("shear compliance", self.shear_compliance)?;
        element.non_negative("bend compliance", self.bend_compliance.unwrap_or(0.0))?;
        let is_angle = (0.0..=std::f32::consts::FRAC_PI_2).contains(&self.shear_tolerance);
        element.require(is_angle, "shear tolerance", self.shear_tolerance, "from 0 to π/2")?;
        element.non_negative("damping", self.damping)?;
        element.positive("tether length multiplier", self.tether_length_multiplier)
    }
}

/// Validated attributes, of which the last repeats.
#[derive(Clone, Copy)]
pub(super) struct PerVertex<'a>(&'a [VertexAttributes]);

impl<'a> PerVertex<'a> {
    pub fn new(attributes: &'a [VertexAttributes], vertices: usize) -> Result<Self, Error> {
        if !(1..=vertices).contains(&attributes.len()) {
            check::length("the list of vertex attributes", attributes.len(), vertices)?;
        }
        for (index, entry) in attributes.iter().enumerate() {
            entry.validate(Element::at("vertex attributes", index))?;
        }
        Ok(Self(attributes))
    }

    pub fn of(self, vertex: u32) -> &'a VertexAttributes {
        &self.0[(vertex as usize).min(self.0.len() - 1)]
    }

    pub fn mean(self, [a, b]: [u32; 2], value: impl Fn(&VertexAttributes) -> f32) -> f32 {
        f32::midpoint(value(self.of(a)), value(self.of(b)))
    }

    pub fn bend_compliance(self, [a, b]: [u32; 2]) -> Option<f32> {
        Some(f32::midpoint(self.of(a).bend_compliance?, self.of(b).bend_compliance?))
    }

    pub fn asks_for_tethers(self) -> bool {
        self.0.iter().any(|entry| entry.tether.is_some())
    }
}
