//! The shapes of bundles: a few constraints that are solved on one load of their vertices.

/// The most vertices in a bundle.
pub const BUNDLE_VERTICES: usize = 8;

/// Constraints of one kind over a bundle's vertices, which are numbered from 0.
#[derive(Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The corners of each constraint, in solving order.
    pub members: &'static [&'static [u8]],
}

impl Pattern {
    /// How many vertices a bundle has.
    pub const fn vertex_count(&self) -> usize {
        let (mut count, mut corner, arity) = (0, 0, self.members[0].len());
        while corner < self.members.len() * arity {
            let vertex = self.members[corner / arity][corner % arity] as usize;
            if vertex >= count {
                count = vertex + 1;
            }
            corner += 1;
        }
        count
    }
}

/// How one kind of constraint may be bundled.
pub(crate) struct Bundling {
    /// Tried in this order. The last is one constraint alone.
    pub patterns: &'static [Pattern],
    /// The orders of a constraint's vertices that mean the same constraint.
    pub symmetries: &'static [&'static [u8]],
}
