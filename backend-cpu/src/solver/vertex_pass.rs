//! The vertex pass, which ends one substep and begins the next while a vertex is in registers.
//!
//! Tiles and flocks run the same pass, over their own memory layouts.

use pliant_core::internal::Input;

use crate::contact::PlaneResponse;
use crate::lanes::{Lanes, Registers, Rows, Vector};

/// A position and a velocity.
pub(crate) type State<L> = [Vector<L>; 2];

/// Vertices in some memory layout. An index counts whole registers of them.
pub(crate) trait Vertices<L: Lanes> {
    /// The state and the inverse mass, and the velocity before the constraints. With `END`, the state
    /// has the velocity that the constraints have given.
    fn load<const END: bool>(&self, index: usize) -> (State<L>, L, Vector<L>);

    /// With `BEGIN`, it integrates the state first.
    fn store<const BEGIN: bool>(&mut self, index: usize, state: State<L>, inv_mass: L);

    /// The response to the vertices' cached planes. `None` if they touch in no lane.
    fn response(
        &mut self,
        index: usize,
        state: State<L>,
        approach: Vector<L>,
    ) -> Option<PlaneResponse<L>>;

    fn push(&self, index: usize, response: PlaneResponse<L>, state: State<L>) -> State<L>;
}

/// With `END`, this is `Stage::Velocities`. With `BEGIN`, it is `Stage::Integrate`, or goes on to that.
/// `work_rows` is working memory, if there are planes.
#[inline(always)]
pub(crate) fn vertex_pass<L: Lanes, const END: bool, const BEGIN: bool>(
    vertices: &mut impl Vertices<L>,
    count: usize,
    work_rows: Option<&mut Registers>,
) {
    /// A contact's division would stall the first loop, so a second takes those of this many registers.
    const RUN: usize = 32;

    let Some(work_rows) = work_rows.filter(|_| END) else {
        for index in 0..count {
            let (state, inv_mass, _) = vertices.load::<END>(index);
            vertices.store::<BEGIN>(index, state, inv_mass);
        }
        return;
    };
    let (work_rows, mut indices) = (work_rows.rows::<L, 11>(RUN), [0; RUN]);
    for first in (0..count).step_by(RUN) {
        let mut touching = 0;
        for index in first..count.min(first + RUN) {
            let (state, inv_mass, approach) = vertices.load::<true>(index);
            let Some(response) = vertices.response(index, state, approach) else {
                vertices.store::<BEGIN>(index, state, inv_mass);
                continue;
            };
            let rows = &mut work_rows[touching];
            rows[..4].copy_from_slice(&state[0].join(inv_mass));
            rows.set_vector(4, state[1]);
            rows[7..].copy_from_slice(&response.to_rows());
            indices[touching] = index;
            touching += 1;
        }
        for (rows, &index) in work_rows[..touching].iter().zip(&indices) {
            let state = [rows.vector(0), rows.vector(4)];
            let state = vertices.push(index, PlaneResponse::from_rows(&rows[7..]), state);
            vertices.store::<BEGIN>(index, state, rows[3]);
        }
    }
}

/// How free vertices move between constraints.
#[derive(Clone, Copy)]
pub(crate) struct Integrator<L> {
    pub h: L,
    pub inv_h: L,
    pub velocity_kept: L,
    /// The velocity that acceleration adds in one substep.
    pub gain: Vector<L>,
}

impl<L: Lanes> Integrator<L> {
    /// `input` gives the input of each lane's body.
    #[inline(always)]
    pub fn new<'a>(input: impl Fn(usize) -> &'a Input) -> Self {
        let h = L::from_fn(|lane| input(lane).h);
        Self {
            h,
            inv_h: L::from_fn(|lane| input(lane).inv_h),
            velocity_kept: L::from_fn(|lane| input(lane).velocity_kept),
            gain: Vector::from_fn(|lane| Vector::splat(input(lane).acceleration)) * h,
        }
    }

    /// Adding the correction, and not dividing the whole move by `h`, keeps what f32 rounds off a
    /// small move out of the velocity.
    #[inline(always)]
    pub fn corrected(&self, velocity: Vector<L>, correction: Vector<L>) -> Vector<L> {
        velocity + correction * self.inv_h
    }

    /// The position and velocity after a substep. `pushed` is the velocity with all its gains.
    #[inline(always)]
    pub fn integrate(
        &self,
        [position, velocity]: State<L>,
        pushed: Vector<L>,
        inv_mass: L,
    ) -> State<L> {
        let is_free = L::zero().less_than(inv_mass);
        let velocity = Vector::select(is_free, pushed * self.velocity_kept, velocity);
        [position + velocity * self.h, velocity]
    }
}
