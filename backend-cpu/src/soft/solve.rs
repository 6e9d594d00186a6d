//! One round: solves the contacts by Gauss-Seidel, moves the vertices, and finds which are dirty.

use std::ops::Range;

use glam::Vec3;
use parking_lot::Mutex;
use pliant_core::internal::soft;

use super::contacts::Packet;
use super::soft_island::{BodyRange, SoftIsland, point, vector};
use super::{PairList, TaskOutput};
use crate::block;
use crate::lanes::{Lanes, Point, set_bits, vectorize};
use crate::solver::{Member, Members};

/// The iterations and their relaxation: in the first round, and in later ones, which have few contacts but hard ones.
const FIRST: (u32, f32) = (2, 1.0);
const LATER: (u32, f32) = (3, 1.0);
/// The order of contacts differs from step to step. Small moves make that matter too little to keep a body awake.
const SETTLING: (u32, f32) = (10, 0.2);

/// The contact solver's state for the island's vertices.
#[derive(Default)]
pub(super) struct Solver {
    /// Each vertex's displacement in this substep, and its inverse mass.
    moves: Vec<Point>,
    is_touched: Vec<bool>,
    /// The least gap at each vertex's contacts, in thicknesses, up to `WIDE_GAP`.
    gaps: Vec<f32>,
    /// The vertices that are in a contact.
    touched: Vec<Touched>,
    /// Each vertex's impulse in this step, in kg m. Empty unless a participant reports them.
    pub impulses: Vec<Point>,
    /// The step's impulse for each body pair that has touched, in kg m.
    pub totals: Vec<Option<Vec3>>,
    /// How far a contact may push its sides apart in a substep and leave them the speed, in m.
    pub max_separation: f32,
}

struct Touched {
    vertex: usize,
    /// The collider plane that the vertex must stay out of: its normal, and the least move along that.
    plane: Point,
    /// How far the plane has pushed the vertex back.
    lift: f32,
    /// The entry of `moves` before the round, and before the relax pass, which changes only velocities.
    before: Point,
    corrected: Point,
}

fn each_packet<L: Lanes>(tasks: &[Mutex<TaskOutput>], mut visit: impl FnMut(&Packet)) {
    vectorize!(L, || {
        for task in tasks {
            for packet in task.lock().contacts.current() {
                visit(packet);
            }
        }
    });
}

impl Solver {
    pub fn open(&mut self, vertices: usize, body_pairs: usize, reports: bool) {
        fn reset<T: Clone>(list: &mut Vec<T>, length: usize, value: T) {
            list.clear();
            list.resize(length, value);
        }
        reset(&mut self.moves, vertices, Point::ZERO);
        reset(&mut self.impulses, if reports { vertices } else { 0 }, Point::ZERO);
        reset(&mut self.is_touched, vertices, false);
        reset(&mut self.gaps, vertices, soft::WIDE_GAP);
        reset(&mut self.totals, body_pairs, None);
    }

    fn lift_out_of_planes(&mut self) {
        for Touched { vertex, plane, lift, corrected, .. } in &mut self.touched {
            let (moved, normal) = (&mut self.moves[*vertex], vector(*plane));
            let depth = Lanes::max(plane.to_array()[3] - normal.dot(vector(*moved)), 0.0);
            *moved += point(normal * depth, 0.0);
            (*lift, *corrected) = (*lift + depth, *moved);
        }
    }

    fn add_totals(&mut self, packet: &Packet, pair_list: PairList) {
        let first = packet.body_pairs[packet.lanes.trailing_zeros() as usize];
        let [one, other] = pair_list.body_pairs[first as usize / 2].participants;
        // What a body does to itself sums to nothing.
        let is_known =
            one == other && self.totals[first as usize / 2].is_some() && self.impulses.is_empty();
        if is_known
            && (pair_list.body_pairs.len() == 1
                || set_bits(packet.lanes).all(|lane| packet.body_pairs[lane] == first))
        {
            return;
        }
        for lane in set_bits(packet.lanes) {
            let impulse = Vec3::from(block::get(std::slice::from_ref(&packet.impulse), lane));
            if impulse == Vec3::ZERO {
                continue;
            }
            let body_pair = packet.body_pairs[lane] as usize;
            *self.totals[body_pair / 2].get_or_insert_default() +=
                if body_pair % 2 == 1 { -impulse } else { impulse };
            for (&vertex, weight) in packet.pairs[lane].iter().zip(&packet.plane) {
                if let Some(sum) = self.impulses.get_mut(vertex as usize) {
                    *sum += point(impulse * weight.0[lane].get(), 0.0);
                }
            }
        }
    }
}

impl SoftIsland {
    pub fn solve<'a, L: Lanes>(
        &mut self,
        tasks: &[Mutex<TaskOutput>],
        participants: impl Members<'a>,
        pair_list: PairList,
        is_first: bool,
    ) {
        if !std::mem::replace(&mut self.knows_intersections, true) {
            self.check_suspects::<L>(tasks, pair_list);
        }
        self.has_overflowed |= tasks.iter().any(|task| task.lock().pairs.has_overflowed);
        self.clear_dirty();
        let packets = tasks.iter().map(|task| task.lock().contacts.current().len()).sum();
        if packets == 0 {
            return;
        }
        self.list_touched((tasks, packets), participants.clone());
        let (solver, intersections) =
            (&mut self.solver, self.has_intersections.then_some(&self.is_intersecting[..]));
        let (iterations, relaxation) = if self.is_settling {
            SETTLING
        } else if is_first {
            FIRST
        } else {
            LATER
        };
        for iteration in 0..iterations {
            each_packet::<L>(
                tasks,
                #[inline(always)]
                |packet| {
                    if iteration == 0 {
                        packet.open::<L>(&self.starts, intersections);
                    }
                    packet.is_deep.set(packet.solve::<L>(relaxation, &mut solver.moves));
                },
            );
            solver.lift_out_of_planes();
        }
        each_packet::<L>(
            tasks,
            #[inline(always)]
            |packet| {
                // Relax only where overlap could become speed: the first substep, later rounds and deep contacts.
                if self.substep == 1 || !is_first || packet.is_deep.get() {
                    packet.relax::<L>(solver.max_separation, &mut solver.moves, &mut solver.gaps);
                }
                solver.add_totals(packet, pair_list);
            },
        );
        self.move_touched(participants);
    }

    fn check_suspects<L: Lanes>(&mut self, tasks: &[Mutex<TaskOutput>], pair_list: PairList) {
        let mut last = None;
        for task in tasks {
            let TaskOutput { pairs, sweeper, .. } = &mut *task.lock();
            for &body_pair in
                sweeper.suspects.iter().filter(|&&pair| last.replace(pair) != Some(pair))
            {
                vectorize!(L, || {
                    let body_pair = &pair_list.body_pairs[body_pair];
                    self.find_intersections::<L>(body_pair, &mut pairs.leaves)
                });
            }
        }
    }

    fn list_touched<'a>(
        &mut self,
        (tasks, packets): (&[Mutex<TaskOutput>], usize),
        participants: impl Members<'a>,
    ) {
        let Solver { is_touched, touched, moves, .. } = &mut self.solver;
        // Among many contacts, it is quicker to take all vertices than to find which are in none.
        if 8 * packets > is_touched.len() {
            is_touched.fill(true);
        } else {
            each_packet::<f32>(tasks, |packet| {
                for &vertex in packet.pairs.as_flattened() {
                    is_touched[vertex as usize] = true;
                }
            });
        }
        touched.clear();
        for (range, member) in self.body_ranges.iter().zip(participants) {
            for vertex in range.exposed().filter(|&vertex| std::mem::take(&mut is_touched[vertex]))
            {
                let (slot, start, end) =
                    (vertex - range.vertices.start, self.starts[vertex], self.ends[vertex]);
                let plane = member.plane(member.body.layout.tile_of(slot), slot).map(|plane| {
                    let height = plane.normal.dot(vector(start - range.offset));
                    point(plane.normal, plane.level - plane.deferred_depth - height)
                });
                let before = point(vector(end - start), end.to_array()[3]);
                moves[vertex] = before;
                let plane = plane.unwrap_or_default();
                touched.push(Touched { vertex, plane, lift: 0.0, before, corrected: before });
            }
        }
    }

    fn move_touched<'a>(&mut self, participants: impl Members<'a>) {
        let touched = std::mem::take(&mut self.solver.touched);
        let mut all = touched.iter().peekable();
        for (index, member @ Member { body, .. }) in participants.enumerate() {
            let BodyRange { offset, thickness: [thickness, _], .. } = self.body_ranges[index];
            let Range { start, end } = self.body_ranges[index].vertices;
            while let Some(&Touched { vertex, plane, lift, before, corrected }) =
                all.next_if(|next| next.vertex < end)
            {
                // `rest_on_plane` redoes the lift, so that the plane's friction and report get that load.
                let [correction, kick] = [corrected, self.solver.moves[vertex]]
                    .map(|moved| vector(moved - before) - vector(plane) * lift);
                let (slot, before) = (vertex - start, body.point(vertex - start));
                if correction != Vec3::ZERO {
                    body.set_position(slot, (before + correction).into());
                    block::add(&body.velocities, slot, (kick * body.input.inv_h).into());
                    if plane != Point::ZERO {
                        member.rest_on_plane(slot);
                    }
                    self.place(index, vertex, body.points[slot].get() + offset);
                }
                let left = self.budgets[vertex] - body.point(slot).distance(before);
                let gap = std::mem::replace(&mut self.solver.gaps[vertex], soft::WIDE_GAP);
                self.budgets[vertex] = left.min(soft::BUDGET_PER_GAP * gap * thickness);
                if left < 0.0 || gap < soft::DOUBTFUL_GAP || self.has_escaped[vertex] {
                    self.mark_dirty(vertex, thickness);
                }
            }
        }
        self.solver.touched = touched;
    }
}
