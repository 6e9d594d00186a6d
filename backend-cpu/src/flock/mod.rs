//! Steps small bodies of one shape together, one in each lane, so that nothing is gathered or
//! scattered between substeps. Each gets the same bits as it would alone.

mod transpose;

use pliant_core::internal::{self, BLOCK_VERTICES, Input};
use wide::f32x16;

use crate::body::Body;
use crate::lanes::{Lanes, Quaternion, Vector, prefetch};
use crate::rod::{self, Flight};

/// Beyond this a flock leaves the cache, and one body fills the lanes by itself.
const MOST_VERTICES: usize = 256;

/// How many registers a vertex and a rod take.
const VERTEX_ROWS: usize = 10;
const ROD_ROWS: usize = 11;

/// One thread's memory for a flock.
#[derive(Default)]
pub(crate) struct FlockScratch(Vec<f32x16>);

/// Its position and inverse mass, its velocity, and its position before the constraints.
type Vertex<L> = [L; VERTEX_ROWS];
/// Its rotation, its spin, and its rotation before the constraints.
type Rod<L> = [L; ROD_ROWS];

const VELOCITY: usize = 4;
const PREDICTED: usize = 7;

/// The bodies, and their state. Lanes to spare repeat the last body.
struct Flock<'a, L> {
    bodies: [&'a Body; BLOCK_VERTICES],
    vertices: &'a mut [Vertex<L>],
    rods: &'a mut [Rod<L>],
}

impl Body {
    /// Whether it is held by rods alone, and nothing but its acceleration acts on it in this step.
    pub fn can_flock(&self) -> bool {
        let (layout, input) = (&self.layout, &self.input);
        let has_only_rods = layout.rods.is_some()
            && layout.lane_count == 0
            && layout.tethers.is_none()
            && layout.element_order.is_empty();
        let is_left_alone = input.obstacles.is_empty()
            && input.forces.is_empty()
            && input.pin_targets.is_empty()
            && input.skin.is_empty()
            && !input.is_blown();
        has_only_rods
            && is_left_alone
            && input.iterations == 1
            && input.pressure == 0.0
            && layout.vertex_count() <= MOST_VERTICES
    }
}

/// Takes up to one body for each lane through a step. They must have one layout and substep count.
/// The bodies that come `next` are fetched meanwhile.
pub(crate) fn advance<'a, L: Lanes>(
    mut members: impl Iterator<Item = &'a Body>,
    next: impl Iterator<Item = &'a Body>,
    scratch: &mut FlockScratch,
) {
    let Some(mut last) = members.next() else { return };
    let mut bodies = [last; BLOCK_VERTICES];
    for body in &mut bodies[1..] {
        last = members.next().unwrap_or(last);
        *body = last;
    }
    // Velocities are moved four at a time.
    let vertex_rows = last.layout.vertex_count().next_multiple_of(4) * VERTEX_ROWS;
    let rows = vertex_rows + last.rods.rotations.len() * ROD_ROWS;
    scratch.0.resize(scratch.0.len().max(rows), f32x16::ZERO);
    let (vertices, rods) =
        bytemuck::cast_slice_mut::<_, L>(&mut scratch.0)[..rows].split_at_mut(vertex_rows);
    let mut flock =
        Flock { bodies, vertices: vertices.as_chunks_mut().0, rods: rods.as_chunks_mut().0 };
    L::vectorize(
        #[inline(always)]
        || {
            flock.open();
            flock.take_substeps(next);
            flock.close();
        },
    );
}

impl<L: Lanes> Flock<'_, L> {
    /// Four numbers of each body's input.
    #[inline(always)]
    fn inputs(&self, values: impl Fn(&Input) -> [f32; 4]) -> [L; 4] {
        L::gather(|lane| values(&self.bodies[lane].input).into())
    }

    /// The twin of `solver::integrate` and `rod::pass`.
    #[inline(always)]
    fn take_substeps<'a>(&mut self, mut next: impl Iterator<Item = &'a Body>) {
        let [h, frequency, kept, _] =
            self.inputs(|input| [input.h, input.frequency, input.velocity_kept, 0.0]);
        let (acceleration, _) =
            Vector::split(self.inputs(|Input { acceleration: [x, y, z], .. }| [*x, *y, *z, 0.0]));
        let (gain, schedule) =
            (acceleration * h, internal::rod_schedule(&self.bodies[0].layout.shared));
        for _ in 0..self.bodies[0].input.substeps {
            for vertex in self.vertices.iter_mut() {
                let (velocity, is_free) =
                    (vector(vertex, VELOCITY), L::zero().less_than(vertex[3]));
                let velocity = Vector::select(is_free, (velocity + gain) * kept, velocity);
                let position = vector(vertex, 0) + velocity * h;
                put(vertex, VELOCITY, velocity);
                put(vertex, 0, position);
                put(vertex, PREDICTED, position);
            }
            for rod in self.rods.iter_mut() {
                let flight = Flight::new(rotation(rod, 0), vector(rod, VELOCITY) * kept, h);
                put(rod, VELOCITY, flight.spin);
                put_rotation(rod, 0, flight.rotation);
                put_rotation(rod, PREDICTED, flight.rotation);
            }
            for colour in &schedule.segments {
                if let Some(body) = next.next() {
                    [&body.points, &body.rods.rotations, &body.rods.spins]
                        .into_iter()
                        .for_each(|all| prefetch(all));
                    prefetch(&body.velocities);
                    prefetch(&body.summaries);
                }
                for segment in colour {
                    let ([a, b], rod) = (
                        segment.slots.map(|slot| slot as usize),
                        &mut self.rods[segment.rod as usize],
                    );
                    let ends = [
                        (vector(&self.vertices[a], 0), self.vertices[a][3]),
                        (vector(&self.vertices[b], 0), self.vertices[b][3]),
                    ];
                    let (ends, turned) = rod::solve_segment(
                        ends,
                        rotation(rod, 0),
                        splat(rod::segment_values(segment)),
                        frequency,
                        None,
                    );
                    put(&mut self.vertices[a], 0, ends[0]);
                    put(&mut self.vertices[b], 0, ends[1]);
                    put_rotation(rod, 0, turned);
                }
            }
            for colour in &schedule.joints {
                for joint in colour {
                    let [a, b] = joint.rods.map(|rod| rod as usize);
                    let pair = [rotation(&self.rods[a], 0), rotation(&self.rods[b], 0)];
                    let pair =
                        rod::solve_joint(pair, splat(rod::joint_values(joint)), frequency, None);
                    put_rotation(&mut self.rods[a], 0, pair[0]);
                    put_rotation(&mut self.rods[b], 0, pair[1]);
                }
            }
            for vertex in self.vertices.iter_mut() {
                let correction = vector(vertex, 0) - vector(vertex, PREDICTED);
                let velocity = vector(vertex, VELOCITY) + correction * frequency;
                put(vertex, VELOCITY, velocity);
            }
            for rod in self.rods.iter_mut() {
                let flight =
                    Flight { rotation: rotation(rod, PREDICTED), spin: vector(rod, VELOCITY) };
                let spin = flight.spin_after(rotation(rod, 0), frequency);
                put(rod, VELOCITY, spin);
            }
        }
    }
}

#[inline(always)]
fn splat<L: Lanes, const N: usize>(values: [f32; N]) -> [L; N] {
    let mut rows = [L::zero(); N];
    for (row, value) in rows.iter_mut().zip(values) {
        *row = L::splat(value);
    }
    rows
}

#[inline(always)]
fn vector<L: Lanes>(rows: &[L], first: usize) -> Vector<L> {
    Vector::new(rows[first], rows[first + 1], rows[first + 2])
}

#[inline(always)]
fn put<L: Lanes>(rows: &mut [L], first: usize, Vector { x, y, z }: Vector<L>) {
    (rows[first], rows[first + 1], rows[first + 2]) = (x, y, z);
}

#[inline(always)]
fn rotation<L: Lanes>(rod: &Rod<L>, first: usize) -> Quaternion<L> {
    Quaternion::new((vector(rod, first), rod[first + 3]))
}

#[inline(always)]
fn put_rotation<L: Lanes>(rod: &mut Rod<L>, first: usize, rotation: Quaternion<L>) {
    put(rod, first, rotation.axis);
    rod[first + 3] = rotation.real;
}
