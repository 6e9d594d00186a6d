//! The vertices of one constraint, by value.

use std::fmt;
use std::ops::Deref;

/// The vertices of a [`Constraint`](crate::Constraint). Use it as a slice of `u32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VertexIndices {
    /// Places past `len` repeat the last vertex.
    padded: [u32; 4],
    len: usize,
}

impl VertexIndices {
    /// `vertices` has one to four.
    #[inline]
    pub(super) fn new(vertices: &[impl Copy + Into<u32>]) -> Self {
        let len = vertices.len();
        Self { padded: std::array::from_fn(|i| vertices[i.min(len - 1)].into()), len }
    }

    /// Four of them: a constraint with fewer repeats its last.
    #[inline]
    pub(crate) fn padded(self) -> [u32; 4] {
        self.padded
    }
}

impl Deref for VertexIndices {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.padded[..self.len]
    }
}

impl IntoIterator for VertexIndices {
    type Item = u32;
    type IntoIter = IntoIter;

    #[inline]
    fn into_iter(self) -> IntoIter {
        IntoIter(self.padded.into_iter().take(self.len))
    }
}

/// Opaque, so that a later kind may have more than four.
#[derive(Clone, Debug)]
pub struct IntoIter(std::iter::Take<std::array::IntoIter<u32, 4>>);

impl Iterator for IntoIter {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        self.0.next()
    }
}

impl<const N: usize> PartialEq<[u32; N]> for VertexIndices {
    fn eq(&self, other: &[u32; N]) -> bool {
        **self == *other
    }
}

impl fmt::Debug for VertexIndices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
