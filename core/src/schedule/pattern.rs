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

    /// Whether the members come in pairs whose two share no vertex.
    pub const fn has_free_pairs(&self) -> bool {
        let (mut member, mut seen) = (0, 0u8);
        while member < self.members.len() {
            let (mut corner, corners) = (0, self.members[member]);
            seen *= (member % 2) as u8;
            while corner < corners.len() {
                if seen >> corners[corner] & 1 == 1 {
                    return false;
                }
                seen |= 1 << corners[corner];
                corner += 1;
            }
            member += 1;
        }
        member % 2 == 0
    }
}

/// How one kind of constraint may be bundled.
pub(crate) struct Bundling {
    /// Tried in this order, up to the one that is a constraint alone.
    pub patterns: &'static [Pattern],
    /// The orders of a constraint's vertices that mean the same constraint.
    pub symmetries: &'static [&'static [u8]],
}
