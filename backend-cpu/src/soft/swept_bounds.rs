//! Follows the vertices through a step, and gives them their swept bounds.

use glam::Vec3;
use pliant_core::internal::{self, BLOCK_VERTICES, soft};

use super::Part;
use super::soft_island::{BodyRange, SoftIsland, point};
use crate::block::{point_rows, points_at, registers};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};
use crate::solver::{Member, Members};

/// A vertex keeps its contacts from substep to substep until it has moved by so many thicknesses.
const DRIFT: f32 = 0.15;

/// In a window, active vertices go about so many thicknesses relative to each other. In a longer one, their
/// bounds would meet so many others that searching again costs less.
const WINDOW_TRAVEL: f32 = 1.0;

/// The part of a vertex's change of velocity that its contacts are expected to leave it.
const OWN_MOTION: f32 = 0.5;

/// A register of vertices: their block in the island, and their first lane in that.
pub(super) type Place = (usize, usize);

impl SoftIsland {
    /// Starts a substep, and returns whether it starts a window.
    pub fn begin_substep(&mut self, substep: u32) -> bool {
        let window = &mut self.window;
        if window.begun == window.length {
            (window.length, window.begun) = (window.length.min(self.substeps - substep), 0);
        }
        window.begun += 1;
        self.substep = substep;
        window.begun == 1
    }

    /// Loads the positions that the step begins with.
    pub fn load_starts<'a, L: Lanes>(&self, share: (impl Members<'a>, Part)) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |Member { body, .. }, range, own, _| {
                let (block, first) = (range.blocks.start + own, own * BLOCK_VERTICES);
                let scales = internal::friction_scales(&range.shared);
                for lane in registers::<L>() {
                    let now = points_at::<L>(&body.points, own, lane).0
                        + Vector::splat(range.offset.into());
                    let before = now - body.velocities[own].load(lane) * L::splat(body.input.h);
                    let scale = match scales.is_empty() {
                        true => L::splat(1.0),
                        false => {
                            L::from_fn(|i| scales.get(first + lane + i).copied().unwrap_or(1.0))
                        }
                    };
                    L::store_points(before.join(scale), &point_rows(&self.starts)[block][lane..]);
                    for list in [&self.firsts, &self.ends] {
                        L::store_points(now.join(L::zero()), &point_rows(list)[block][lane..]);
                    }
                }
                for (to, &rest) in
                    point_rows(&self.rest)[block].iter().zip(&range.topology().rest[first..])
                {
                    to.set(point(rest, 0.0));
                }
            }
        ));
    }

    /// Loads the positions that the constraints have left.
    pub fn load_ends<'a, L: Lanes>(&self, share: (impl Members<'a>, Part)) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |Member { body, .. }, range, own, exposed| {
                let (block, thickness) = (range.blocks.start + own, range.thickness[0]);
                let (rows, flags) = (&self.blocks[block], &self.flags[block]);
                let mut dirty = flags.stale.take() | if self.is_settling { !0 } else { 0 };
                for lane in registers::<L>() {
                    let (before, scale) = points_at::<L>(&self.starts, block, lane);
                    let start = points_at::<L>(&self.ends, block, lane).0;
                    let end = points_at::<L>(&body.points, own, lane).0
                        + Vector::splat(range.offset.into());
                    rows.displacement.store(lane, start - before);
                    L::store_points(start.join(scale), &point_rows(&self.starts)[block][lane..]);
                    self.place(
                        range,
                        (block, lane),
                        [start, end],
                        (exposed, self.window.begun == 1),
                    );
                    if flags.active.get() != 0 {
                        let drift = (end - rows.swept.load(lane)).length_squared().sqrt();
                        rows.budget.store(lane, L::splat(soft::BUDGET * thickness) - drift);
                        dirty |= L::bits(L::splat(DRIFT * thickness).less_than(drift)) << lane;
                    }
                }
                flags.dirty.update(|old| (old | dirty) & flags.active.get());
            }
        ));
    }

    /// Gives all vertices new bounds, for a window whose length has changed.
    pub fn renew_bounds<'a, L: Lanes>(&self, share: (impl Members<'a>, Part)) {
        vectorize!(L, || self.each_block(
            share,
            #[inline(always)]
            |_, range, own, exposed| {
                let block = range.blocks.start + own;
                for lane in registers::<L>() {
                    let path = [
                        points_at::<L>(&self.starts, block, lane).0,
                        points_at(&self.ends, block, lane).0,
                    ];
                    self.place(range, (block, lane), path, (exposed, true));
                }
            }
        ));
    }

    /// Records where vertices have got to. Each of the `exposed` gets a new swept bound if an unlisted pair
    /// could soon cross, or if the window `is_new`. That bound reaches back to the window's start, as all do.
    #[inline(always)]
    pub fn place<L: Lanes>(
        &self,
        range: &BodyRange,
        (block, lane): Place,
        [start, end]: [Vector<L>; 2],
        (exposed, is_new): (u32, bool),
    ) {
        let (thickness, zero) = (L::splat(range.thickness[0]), L::zero());
        let [length, begun] = [self.window.length, self.window.begun].map(|count| count as f32);
        let travel = (end - start).length_squared().sqrt();
        L::store_points(end.join(travel), &point_rows(&self.ends)[block][lane..]);

        let (old, old_radius) = points_at::<L>(&self.bound_starts, block, lane);
        let old_way = points_at::<L>(&self.bound_ways, block, lane).0;
        let off = end - (old + old_way * L::splat(begun / length));
        let most = old_radius.abs() + L::splat(soft::ESCAPE_MARGIN) * thickness;
        let escapes = if is_new {
            zero.less_than(thickness)
        } else {
            (most * most).less_than(off.length_squared())
        };
        let escaped = L::bits(escapes) << lane & exposed;
        if escaped == 0 {
            return;
        }
        self.flags[block].escaped.update(|old| old | escaped);

        // Contacts take back a part of what has changed since the last substep.
        let mut step = self.blocks[block].displacement.load::<L>(lane);
        if self.window.length == 1 {
            step = step + (end - start - step) * L::splat(OWN_MOTION);
        }
        let pad = L::splat(soft::PADS[usize::from(!is_new)]) * thickness;
        let radius = pad + (end - start - step).length_squared().sqrt();
        let ahead = step * L::splat(length - begun + 1.0);
        let span = ahead.length_squared().sqrt();
        // A short bound becomes a sphere, which is quicker to test.
        let is_short = span.less_than(L::splat(soft::SHORT_SWEPT_BOUND) * thickness);
        let (half, padding) = (L::splat(0.5), L::splat(soft::PAD_PER_LENGTH));
        let from =
            Vector::select(is_short, start + ahead * half, start - step * L::splat(begun - 1.0));
        let radius = L::select(is_short, radius + span * half, -(radius + span * padding));
        let way = Vector::select(is_short, Vector::zero(), step * L::splat(length));
        let bound = Vector::select(escapes, from, old).join(L::select(escapes, radius, old_radius));
        L::store_points(bound, &point_rows(&self.bound_starts)[block][lane..]);
        let way = Vector::select(escapes, way, old_way).join(zero);
        L::store_points(way, &point_rows(&self.bound_ways)[block][lane..]);
    }

    /// Shortens the step's first window if the active vertices move apart fast. Returns whether it did.
    pub fn shorten_window(&mut self) -> bool {
        let (mut count, mut sum, mut squares, mut thickness) = (0.0, Vec3::ZERO, 0.0, f32::MAX);
        for range in &self.body_ranges {
            for block in range.blocks.clone() {
                // One vertex of each block is enough for a variance.
                let Some(lane) = set_bits(self.flags[block].active.get()).next() else { continue };
                let step = Vec3::from(self.blocks[block].displacement.load::<f32>(lane));
                (count, sum, squares) = (count + 1.0, sum + step, squares + step.length_squared());
                thickness = thickness.min(range.thickness[0]);
            }
        }
        let spread = Lanes::max(squares / count - (sum / count).length_squared(), 1e-20).sqrt();
        let longest = ((WINDOW_TRAVEL * thickness / spread) as u32).max(1);
        self.window.length = self.substeps.div_ceil(self.substeps.div_ceil(longest));
        self.window.length < self.substeps
    }
}
