//! The kinds of constraint. Each has a module here, and a line in `constraint_kinds!` below.

mod chains;
mod definitions;
mod dihedral;
mod edge;
mod indices;
mod list;
mod tether;
mod tetrahedron;
mod triangle_bend;
mod volume;

pub(crate) use definitions::Definitions;
pub use indices::VertexIndices;
pub use list::{Constraint, ConstraintList};

use glam::DVec3;

use crate::schedule::Bundling;
use crate::{Element, Error, Vertex};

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

/// For a constraint whose fields are `vertices`, an optional `$rest` and `softness`.
macro_rules! plain_constraint {
    ($rest:ident, $unit:literal) => {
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

        #[doc = concat!("What [`with_", stringify!($rest), "`](Self::with_", stringify!($rest), ") set.")]
        pub fn $rest(&self) -> Option<f32> {
            self.$rest
        }

        #[doc = concat!("Its compliance, in ", $unit, ".")]
        pub fn compliance(&self) -> f32 {
            self.softness.compliance
        }

        /// Its damping, in s.
        pub fn damping(&self) -> f32 {
            self.softness.damping
        }

        /// `None` for a wrong number of vertices.
        pub(super) fn from_parts(vertices: &[u32], rest: f32, softness: Softness) -> Option<Self> {
            Some(Self { vertices: vertices.try_into().ok()?, $rest: Some(rest), softness })
        }
    };
}
use plain_constraint;

/// The methods of a [`Definition`] that only return a field.
macro_rules! plain_definition {
    ($count:literal) => {
        fn vertices(&self) -> [u32; $count] {
            self.vertices
        }

        fn softness(&self) -> Softness {
            self.softness
        }
    };
}
use plain_definition;

macro_rules! constraint_kinds {
    ($($module:ident::$kind:ident, $name:literal: $add:ident, $list:ident, $list_mut:ident;)*) => {
        /// The type of each kind of constraint.
        pub mod kinds {
            $(pub use super::$module::$kind;)*
        }
        use kinds::*;

        /// A kind of constraint.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ConstraintKind {
            $(#[doc = concat!("See [`", stringify!($kind), "`].")] $kind,)*
        }

        impl ConstraintKind {
            /// Every kind, in the order they are solved. A later version may add kinds anywhere, which
            /// also changes their discriminants.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub(crate) const fn bundling(self) -> &'static Bundling {
                match self {
                    $(Self::$kind => &$kind::BUNDLING,)*
                }
            }

            /// Files hold it, so it never changes.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }

        /// The constraints of each kind, as the user added them.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Kinds {
            $(pub $list: Vec<$kind>,)*
        }

        impl Kinds {
            pub fn len(&self) -> usize {
                0 $(+ self.$list.len())*
            }

            /// `None` if those parts make no constraint of the kind.
            pub fn push(&mut self, kind: ConstraintKind, vertices: &[u32], rest: f32, softness: Softness) -> Option<()> {
                match kind {
                    $(ConstraintKind::$kind => self.$list.push($kind::from_parts(vertices, rest, softness)?),)*
                }
                Some(())
            }

            fn resolve(&self, kind: ConstraintKind, vertices: &[Vertex]) -> Result<ConstraintList, Error> {
                match kind {
                    $(ConstraintKind::$kind => ConstraintList::resolve(kind, &self.$list, vertices),)*
                }
            }
        }

        /// The builder's calls for each kind.
        macro_rules! builder_calls { () => {$(
            #[doc = concat!("Adds one [`", stringify!($kind), "`](crate::", stringify!($kind), ").")]
            pub fn $add(&mut self, $module: crate::$kind) -> u32 {
                crate::builder::push(&mut self.constraints.kinds.$list, $module)
            }

            #[doc = concat!("Each [`", stringify!($kind), "`](crate::", stringify!($kind), ") so far.")]
            pub fn $list(&self) -> &[crate::$kind] {
                &self.constraints.kinds.$list
            }

            #[doc = concat!("Each [`", stringify!($kind), "`](crate::", stringify!($kind), ") so far, to change or remove.")]
            /// Removing one renumbers those after it.
            pub fn $list_mut(&mut self) -> &mut Vec<crate::$kind> {
                &mut self.constraints.kinds.$list
            }
        )*}}
        pub(crate) use builder_calls;
    };
}

constraint_kinds! {
    tetrahedron::Tetrahedron, "tetrahedron": add_tetrahedron, tetrahedra, tetrahedra_mut;
    volume::Volume, "volume": add_volume_constraint, volumes, volumes_mut;
    dihedral::Dihedral, "dihedral": add_dihedral_constraint, dihedrals, dihedrals_mut;
    triangle_bend::TriangleBend, "triangle bend": add_triangle_bend_constraint, triangle_bends, triangle_bends_mut;
    edge::Edge, "edge": add_edge_constraint, edges, edges_mut;
    tether::Tether, "tether": add_tether_constraint, tethers, tethers_mut;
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
