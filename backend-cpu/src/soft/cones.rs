//! Finds the active vertices: those of the leaves of faces that may touch something.
//!
//! A small piece of a surface whose normals all lie in one half space does not meet itself. See Volino and
//! Magnenat-Thalmann, "Efficient self-collision detection on smoothly discretized surface animations using
//! geometrical shape regularity", 1994. As there, a *cone* has a bit for each of 26 directions that all its
//! normals have a positive part in. Pieces span at most three leaves, so their outlines are not tested.

use pliant_core::internal::{BRANCHES, Topology};

use super::Part;
use super::boxes::Marks;
use super::soft_island::{BodyRange, SoftIsland};
use crate::lanes::{Lanes, Vector, set_bits, vectorize};

/// The cone of no faces.
pub(super) const ANY_NORMAL: u32 = !0;

/// The cone of faces whose corners stay within `radius` of these paths.
#[inline(always)]
pub(super) fn cone_of<L: Lanes>([a, b, c]: [[Vector<L>; 2]; 3], radius: L) -> u32 {
    let (first, second) = (b[0] - a[0], c[0] - a[0]);
    let (early, late) = (first.cross(second), (b[1] - a[1]).cross(c[1] - a[1]));
    // Corners that stray change a cross product by up to their distance times the perimeter.
    let squares =
        first.length_squared() + second.length_squared() + (second - first).length_squared();
    let error = radius * (squares * L::splat(3.0)).sqrt();
    let (early, late, mut cone) = (parts(early), parts(late), 0);
    let errors = [error, error * L::splat(2f32.sqrt()), error * L::splat(3f32.sqrt())];
    let all = (1 << L::WIDTH) - 1;
    for direction in 0..13 {
        let error = errors[usize::from(direction >= 3) + usize::from(direction >= 9)];
        let (early, late) = (early[direction], late[direction]);
        cone |= u32::from(L::bits(error.less_than(early.min(late))) == all) << (2 * direction);
        cone |= u32::from(L::bits(early.max(late).less_than(-error)) == all) << (2 * direction + 1);
    }
    cone
}

/// A vector's dot products with the axes, and with the diagonals of a cube and its sides.
#[inline(always)]
fn parts<L: Lanes>(Vector { x, y, z }: Vector<L>) -> [L; 13] {
    let (sum, difference) = (x + y, x - y);
    [
        x,
        y,
        z,
        sum,
        difference,
        y + z,
        y - z,
        z + x,
        z - x,
        sum + z,
        sum - z,
        difference + z,
        difference - z,
    ]
}

impl SoftIsland {
    /// Forgets the last window's active vertices.
    pub fn deactivate(&mut self) {
        self.marks.fill(Marks::default());
        for flags in &self.flags {
            flags.active.set(0);
            flags.dirty.set(0);
        }
    }

    pub fn refit_face_trees<L: Lanes>(&self) {
        for range in self.body_ranges.iter().filter(|range| range.has_escaped) {
            vectorize!(L, || range.trees[Topology::FACES].refit::<L>(&self.nodes, &self.marks));
        }
    }

    /// Marks the leaves of faces that may touch something.
    pub fn find_near_leaves<L: Lanes>(&self, part: Part, found: &mut Vec<(usize, u32)>) {
        let bodies = self.body_ranges.iter().filter(|range| range.is_culled);
        let all = bodies.map(|range| (range, range.trees[Topology::FACES].leaves().len()));
        for (range, leaves) in part.ranges(all) {
            let tree = &range.trees[Topology::FACES];
            for &[_, other] in &self.partners[range.partners.clone()] {
                let other = &self.body_ranges[other as usize];
                let (is_alone, others) =
                    (std::ptr::eq(range, other), &other.trees[Topology::FACES]);
                if !((range.has_escaped || other.has_escaped) && self.roots_overlap(tree, others)) {
                    continue;
                }
                vectorize!(L, || for leaf in leaves.clone() {
                    let at = tree.leaves().start + leaf;
                    let marks = &self.marks[at];
                    if marks.is_near.get() || (is_alone && marks.cone.get() == 0) {
                        marks.is_near.set(true);
                        continue;
                    }
                    let boxed = |marks: &Marks, _, _| marks.boxed.get();
                    others.find::<L>(
                        (&self.nodes, &self.marks),
                        &self.nodes[at].whole.get(),
                        boxed,
                        found,
                    );
                    marks.is_near.set(match is_alone {
                        true => !found.iter().all(|&near| self.are_smooth(range, leaf, near)),
                        false => !found.is_empty(),
                    });
                });
            }
        }
    }

    /// Whether a leaf is in one smooth piece with each of these children of a node.
    #[inline(always)]
    fn are_smooth(&self, range: &BodyRange, leaf: usize, (parent, children): (usize, u32)) -> bool {
        let marks = &self.marks[range.trees[Topology::FACES].leaves()];
        let mut neighbours = range.leaves().neighbours.of(leaf as u32).iter();
        let entry = neighbours
            .find(|entry| entry.parent as usize == parent && children & !entry.children == 0);
        entry.is_some_and(|entry| {
            set_bits(children).all(|lane| {
                let three =
                    [leaf, entry.bridges[lane % BRANCHES] as usize, parent * BRANCHES + lane];
                three.iter().fold(ANY_NORMAL, |cone, &leaf| cone & marks[leaf].cone.get()) != 0
            })
        })
    }

    /// Makes the vertices of near leaves active. They count as escaped, since their pairs are unknown.
    /// Escaped vertices that are active become dirty.
    pub fn activate(&mut self) {
        for range in &mut self.body_ranges {
            let (flags, mut is_any_new) = (&self.flags[range.blocks.clone()], false);
            let mut activate = |block: usize, bits: u32| {
                let new = bits & !flags[block].active.replace(flags[block].active.get() | bits);
                flags[block].escaped.update(|escaped| escaped | new);
                is_any_new |= new != 0;
            };
            let leaves = range.leaves();
            if range.is_culled {
                for (leaf, marks) in (0..).zip(&self.marks[range.trees[Topology::FACES].leaves()]) {
                    if marks.is_near.get() && !marks.is_active.replace(true) {
                        let blocks = leaves.blocks[Topology::FACES].of(leaf);
                        blocks.iter().for_each(|&(block, bits)| activate(block as usize, bits));
                    }
                }
            } else {
                leaves.exposed.iter().enumerate().for_each(|(block, &bits)| activate(block, bits));
            }
            range.has_escaped |= is_any_new;
            for flags in flags.iter().filter(|_| range.has_escaped) {
                flags.escaped.update(|escaped| escaped & flags.active.get());
                flags.dirty.update(|dirty| dirty | flags.escaped.get());
            }
        }
    }
}
