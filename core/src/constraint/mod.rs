//! The kinds of constraint. Each has a file here, and a line in `constraint_kinds!` below.

mod dihedral;
mod edge;
mod indices;
mod list;
mod tether;
mod tetrahedron;
mod triangle_bend;
mod volume;

pub use dihedral::Dihedral;
pub use edge::Edge;
pub use indices::VertexIndices;
pub use list::{Constraint, ConstraintList};
pub use tether::Tether;
pub use tetrahedron::Tetrahedron;
pub use triangle_bend::TriangleBend;
pub use volume::Volume;

use glam::DVec3;

use crate::rod::Rods;
use crate::schedule::Bundling;
use crate::skin::Skin;
use crate::{BodyPoint, Chain, Element, Error, Vertex};

/// What the builder needs to know about a kind of constraint on `N` vertices.
pub(crate) trait Definition<const N: usize> {
    const BUNDLING: Bundling;

    fn vertices(&self) -> [u32; N];

    fn softness(&self) -> Softness;

    /// The vertices in the order the solver wants, and the rest value, given the built pose.
    fn at_rest(&self, pose: [DVec3; N], element: Element) -> Result<([u32; N], f32), Error>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Softness {
    pub compliance: f32,
    pub damping: f32,
}

/// Gives a constraint with a `softness` field its setters.
macro_rules! softness_setters {
    ($unit:literal) => {
        #[doc = concat!("Sets the compliance, which is one over the stiffness (", $unit, ", 0 or")]
        /// more). The default, 0, is rigid.
        #[must_use]
        pub fn with_compliance(mut self, compliance: f32) -> Self {
            self.softness.compliance = compliance;
            self
        }

        /// Sets the damping, as its ratio to the stiffness (s, 0 or more, default 0).
        ///
        /// It slows deformation only: the body still flies and spins freely.
        #[must_use]
        pub fn with_damping(mut self, damping: f32) -> Self {
            self.softness.damping = damping;
            self
        }
    };
}
use softness_setters;

macro_rules! constraint_kinds {
    ($($kind:ident in $field:ident, named $name:literal;)*) => {
        /// A kind of constraint.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ConstraintKind {
            $(#[doc = concat!("See [`", stringify!($kind), "`].")] $kind,)*
        }

        impl ConstraintKind {
            /// Every kind, in the order they are solved.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) const fn bundling(self) -> &'static Bundling {
                match self {
                    $(Self::$kind => &$kind::BUNDLING,)*
                }
            }

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }

        /// The constraints as the user added them.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Definitions {
            $(pub $field: Vec<$kind>,)*
            pub chains: Vec<Chain>,
            pub rods: Rods,
            pub skin: Skin,
            /// Each collision vertex, in ascending order, with the point that it follows.
            pub collision_points: Vec<(u32, BodyPoint)>,
            /// Whether some edges stand for a cloth material.
            pub has_cloth: bool,
        }

        impl Definitions {
            pub fn len(&self) -> usize {
                let links: usize = self.chains.iter().map(|chain| chain.vertices().len()).sum();
                links + self.rods.len() + self.skin.vertices.len() $(+ self.$field.len())*
            }

            /// Validates every constraint and fills in its rest value: one list per kind.
            pub fn resolve(&self, vertices: &[Vertex]) -> Result<Vec<ConstraintList>, Error> {
                self.check_chains(vertices.len())?;
                Ok(vec![$(match ConstraintKind::$kind {
                    kind @ ConstraintKind::Edge => ConstraintList::resolve(kind, &self.all_edges(), vertices)?,
                    kind => ConstraintList::resolve(kind, &self.$field, vertices)?,
                }),*])
            }
        }
    };
}

constraint_kinds! {
    Tetrahedron in tetrahedra, named "tetrahedron";
    Volume in volumes, named "volume";
    Dihedral in dihedrals, named "dihedral";
    TriangleBend in triangle_bends, named "triangle bend";
    Edge in edges, named "edge";
    Tether in tethers, named "tether";
}

/// `given`, or else the distance between the two points.
fn length_at_rest(
    given: Option<f32>,
    [a, b]: [DVec3; 2],
    element: Element,
    quantity: &'static str,
) -> Result<f32, Error> {
    let length = given.unwrap_or_else(|| a.distance(b) as f32);
    element.non_negative(quantity, length)?;
    Ok(length)
}
