//! The closest points of a vertex and a face, or of two edges.

use crate::constraint::TINY;
use crate::lanes::{Lanes, Vector};

/// The vertices of one pair: a vertex and a face's three, or the ends of two edges.
pub(super) type Pair = [u32; 4];

/// The other three vertices of a pair, as seen from its first. With `EDGES` they are two edges.
#[derive(Clone, Copy)]
pub(super) struct Shape<L, const EDGES: bool>(pub [Vector<L>; 3]);

/// Where the two sides of a pair are nearest.
#[derive(Clone, Copy)]
pub(super) struct Closest<L> {
    /// Barycentric weights, which sum to 1 on the first side, and to -1 on the second.
    pub weights: [L; 4],
    /// The direction towards the first side.
    pub normal: Vector<L>,
    pub distance: L,
}

/// The sum, over both sides of a pair, of the largest fourth field.
#[inline(always)]
pub(super) fn margin<L: Lanes, const EDGES: bool>(
    [(_, a), (_, b), (_, c), (_, d)]: [(Vector<L>, L); 4],
) -> L {
    let (a, b, c, d) = (a.abs(), b.abs(), c.abs(), d.abs());
    if EDGES { a.max(b) + c.max(d) } else { a + b.max(c.max(d)) }
}

#[inline(always)]
fn unit_range<L: Lanes>(value: L) -> L {
    value.max(L::zero()).min(L::splat(1.0))
}

impl<L: Lanes, const EDGES: bool> Shape<L, EDGES> {
    #[inline(always)]
    pub fn new([(a, _), (b, _), (c, _), (d, _)]: [(Vector<L>, L); 4]) -> Self {
        Self([b - a, c - a, d - a])
    }

    /// This shape plus `times` the other.
    #[inline(always)]
    pub fn moved(self, Self([b, c, d]): Self, times: L) -> Self {
        Self([self.0[0] + b * times, self.0[1] + c * times, self.0[2] + d * times])
    }

    /// From the second side's point to the first's.
    #[inline(always)]
    pub fn blend(self, [_, b, c, d]: [L; 4]) -> Vector<L> {
        self.0[0] * b + self.0[1] * c + self.0[2] * d
    }

    /// By how much all of the first side is beyond all of the second, along `normal`.
    #[inline(always)]
    pub fn gap(self, normal: Vector<L>) -> L {
        let (b, c, d) = (normal.dot(self.0[0]), normal.dot(self.0[1]), normal.dot(self.0[2]));
        if EDGES { b.min(L::zero()) - c.max(d) } else { -b.max(c.max(d)) }
    }

    #[inline(always)]
    pub fn weights(self) -> [L; 4] {
        if EDGES { self.on_edges() } else { self.on_face() }
    }

    #[inline(always)]
    pub fn closest(self) -> Closest<L> {
        let weights = self.weights();
        let between = self.blend(weights);
        let distance = between.length_squared().sqrt();
        let normal = between * (L::splat(1.0) / distance.max(L::splat(TINY)));
        Closest { weights, normal, distance }
    }

    /// Ericson, "Real-Time Collision Detection", 2005, 5.1.9. Parallel edges may meet anywhere they overlap.
    #[inline(always)]
    fn on_edges(self) -> [L; 4] {
        let (Self([first, from, to]), one, tiny) = (self, L::splat(1.0), L::splat(TINY));
        let second = to - from;
        let (aa, ab, bb) = (first.dot(first), first.dot(second), second.dot(second));
        let (af, bf) = (first.dot(from), second.dot(from));
        let s = unit_range((af * bb - ab * bf) / (aa * bb - ab * ab).max(tiny));
        // Reciprocals, so that no division waits for another.
        let t = unit_range((ab * s - bf) * (one / bb.max(tiny)));
        let s = unit_range((ab * t + af) * (one / aa.max(tiny)));
        [one - s, s, t - one, -t]
    }

    #[inline(always)]
    fn on_face(self) -> [L; 4] {
        let (Self([a, b, c]), zero, one) = (self, L::zero(), L::splat(1.0));
        let (ab, ac) = (b - a, c - a);
        let (bb, bc, cc, ba, ca) = (ab.dot(ab), ab.dot(ac), ac.dot(ac), -ab.dot(a), -ac.dot(a));
        let (area, v, w) = (bb * cc - bc * bc, cc * ba - bc * ca, bb * ca - bc * ba);
        let is_inside = zero.less_than(v) & zero.less_than(w) & (v + w).less_than(area);
        // A sliver's area is all rounding error, so its sides are used.
        let is_inside = is_inside & (L::splat(1e-5) * bb * cc).less_than(area);

        let ((on_ab, to_ab), (on_ac, to_ac)) = (on_side(a, ab), on_side(a, ac));
        let (on_bc, to_bc) = on_side(b, c - b);
        let (is_ab, is_bc) = (to_ab.less_than(to_ac), to_bc.less_than(to_ab.min(to_ac)));
        let at_b = L::select(is_bc, one - on_bc, L::select(is_ab, on_ab, zero));
        let at_c = L::select(is_bc, on_bc, L::select(is_ab, zero, on_ac));
        let scale = one / area;
        let (v, w) = (L::select(is_inside, v * scale, at_b), L::select(is_inside, w * scale, at_c));
        [one, v + w - one, -v, -w]
    }
}

/// How far along a side its point nearest the origin is, and the squared distance of that.
#[inline(always)]
fn on_side<L: Lanes>(from: Vector<L>, side: Vector<L>) -> (L, L) {
    let share = unit_range(-from.dot(side) / side.length_squared().max(L::splat(TINY)));
    (share, (from + side * share).length_squared())
}

impl<L: Lanes> Closest<L> {
    /// Whether the points of two edges are at none of their ends.
    #[inline(always)]
    pub fn is_within_edges(&self) -> L::Mask {
        let [a, b, c, d] = self.weights;
        L::zero().less_than(a * b * c * d)
    }
}
