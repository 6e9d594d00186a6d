//! Scattered access to vertices by many lanes, without bounds checks.
//! A build with debug assertions, as the tests are, checks every index.

#![allow(unsafe_code)]

use std::cell::Cell;

use crate::lanes::{Lanes, Point, Vector};

/// Indices of points, checked once so that using them needs no checks.
pub(crate) struct Indices<Offset> {
    /// The indices in bytes, which saves a shift for each.
    offsets: Vec<Offset>,
    /// Every index is below this.
    span: usize,
}

impl<Offset: Copy + Into<u32> + TryFrom<usize>> Indices<Offset> {
    pub fn new(indices: &[u32]) -> Self {
        let offset = |&index: &u32| {
            let offset = (index as usize).checked_mul(size_of::<Point>());
            let offset = offset.and_then(|offset| Offset::try_from(offset).ok());
            offset.expect("tiles and bodies are limited to sizes whose offsets fit")
        };
        Self {
            offsets: indices.iter().map(offset).collect(),
            span: indices.iter().max().map_or(0, |&last| last as usize + 1),
        }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> usize {
        self.offsets[place].into() as usize / size_of::<Point>()
    }

    #[inline(always)]
    pub fn of<'a>(&'a self, points: &'a [Cell<Point>]) -> Indexed<'a, Offset> {
        assert!(self.span <= points.len());
        Indexed { offsets: &self.offsets, points }
    }
}

/// Indices, with points that they are all in range of.
#[derive(Clone, Copy)]
pub(crate) struct Indexed<'a, Offset> {
    offsets: &'a [Offset],
    points: &'a [Cell<Point>],
}

impl<'a, Offset: Copy + Into<u32>> Indexed<'a, Offset> {
    /// The `count` indices from `start` on.
    #[inline(always)]
    pub fn part(self, start: usize, count: usize) -> Self {
        Self { offsets: &self.offsets[start..][..count], ..self }
    }

    /// Runs of `size` indices.
    #[inline(always)]
    pub fn chunks(self, size: usize) -> impl Iterator<Item = Self> {
        self.offsets.chunks_exact(size).map(move |offsets| Self { offsets, ..self })
    }

    /// The positions and inverse masses at the indices from `start` on, one per lane.
    #[inline(always)]
    pub fn gather<L: Lanes>(self, start: usize) -> (Vector<L>, L) {
        let lanes = self.part(start, L::WIDTH);
        Vector::split(L::gather(|lane| lanes.point(lane).get()))
    }

    /// The reverse of `gather`.
    #[inline(always)]
    pub fn scatter<L: Lanes>(self, start: usize, position: Vector<L>, inv_mass: L) {
        let lanes = self.part(start, L::WIDTH);
        L::scatter(position.join(inv_mass), |lane, point| lanes.point(lane).set(point));
    }

    /// Adds a vector to each of those points. A lane that repeats another's index must repeat its
    /// vector too, and adds nothing more.
    #[inline(always)]
    pub fn add<L: Lanes>(self, start: usize, change: Vector<L>) {
        let (sum, unused) = self.gather::<L>(start);
        self.scatter(start, sum + change, unused);
    }

    /// The point at each index.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = &'a Cell<Point>> {
        (0..self.offsets.len()).map(move |i| self.point(i))
    }

    #[inline(always)]
    fn point(self, i: usize) -> &'a Cell<Point> {
        let offset = self.offsets[i].into() as usize;
        debug_assert!(
            offset.is_multiple_of(size_of::<Point>()) && offset < size_of_val(self.points)
        );
        // SAFETY: the offset is a whole number of points, and below `span` of them, which
        // `Indices::of` has checked against the length of `points`.
        unsafe { &*self.points.as_ptr().byte_add(offset) }
    }
}

/// For each of the four indices of one item in each lane, the vector and the fourth field of its point.
#[inline(always)]
pub(crate) fn gather_fours<L: Lanes>(
    items: &[[u32; 4]],
    points: &[Cell<Point>],
) -> [(Vector<L>, L); 4] {
    let (items, mut all) = (checked::<L>(items, points.len()), [(Vector::zero(), L::zero()); 4]);
    for (corner, fields) in all.iter_mut().enumerate() {
        *fields = Vector::split(L::gather(
            #[inline(always)]
            // SAFETY: every index of `items` has just been checked.
            |lane| unsafe { points.get_unchecked(items[lane][corner] as usize).get() },
        ));
    }
    all
}

/// The reverse of [`gather_fours`].
#[inline(always)]
pub(crate) fn scatter_fours<L: Lanes>(
    items: &[[u32; 4]],
    all: [(Vector<L>, L); 4],
    points: &[Cell<Point>],
) {
    let items = checked::<L>(items, points.len());
    for (corner, (vector, fourth)) in all.into_iter().enumerate() {
        L::scatter(
            vector.join(fourth),
            #[inline(always)]
            // SAFETY: every index of `items` has just been checked.
            |lane, point| unsafe { points.get_unchecked(items[lane][corner] as usize).set(point) },
        );
    }
}

/// One check of all indices takes a few instructions, and one of each would take as long as the loads.
#[inline(always)]
fn checked<L: Lanes>(items: &[[u32; 4]], count: usize) -> &[[u32; 4]] {
    let (items, count) = (&items[..L::WIDTH], u32::try_from(count).unwrap_or(u32::MAX));
    assert!(items.as_flattened().iter().fold(0, |most, &index| index.max(most)) < count);
    items
}
