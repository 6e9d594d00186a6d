//! Setting or pushing all vertices of a body, and reading many bodies, in one call.

use glam::DVec3;

use crate::backend::{Edit, Feature, Output};
use crate::convert::{narrow, widen};
use crate::world::DynWorld;
use crate::world::state::{Body, Suspicion};
use crate::{Backend, Bounds, Element, Error, SoftBodyId, World, check};

const BODY: Element = Element::named("soft body");

type Vectors<'a> = &'a [[f32; 3]];

impl<B: Backend> World<B> {
    /// [`set_vertex_position`](Self::set_vertex_position) for every vertex. The entries of collision vertices have no
    /// effect, so what [`positions`](Self::positions) gave can be changed and handed back.
    pub fn set_positions(&mut self, body: SoftBodyId, positions: &[[f32; 3]]) -> Result<(), Error> {
        self.erased_mut().place_all(body, positions)
    }

    /// [`set_vertex_velocity`](Self::set_vertex_velocity) for every vertex. The entries of collision vertices have no effect.
    pub fn set_velocities(
        &mut self,
        body: SoftBodyId,
        velocities: &[[f32; 3]],
    ) -> Result<(), Error> {
        self.erased_mut().drive_all(body, velocities)
    }

    /// [`add_vertex_force`](Self::add_vertex_force) for every vertex.
    pub fn add_vertex_forces(
        &mut self,
        body: SoftBodyId,
        forces: &[[f32; 3]],
    ) -> Result<(), Error> {
        self.erased_mut().push_all(body, forces)
    }

    /// [`add_vertex_impulse`](Self::add_vertex_impulse) for every vertex.
    pub fn add_vertex_impulses(
        &mut self,
        body: SoftBodyId,
        impulses: &[[f32; 3]],
    ) -> Result<(), Error> {
        self.erased_mut().kick_all(body, impulses)
    }

    /// Replaces `output` by the [`positions`](Self::positions) of `bodies`, one body after another. A GPU sends them
    /// all in one transfer.
    pub fn read_positions_of(
        &self,
        bodies: &[SoftBodyId],
        output: &mut Vec<[f32; 3]>,
    ) -> Result<(), Error> {
        self.erased().read_many(bodies, output, |values| Output::Positions([0.0; 3], values))
    }

    /// The same for their [`velocities`](Self::velocities).
    pub fn read_velocities_of(
        &self,
        bodies: &[SoftBodyId],
        output: &mut Vec<[f32; 3]>,
    ) -> Result<(), Error> {
        self.erased().read_many(bodies, output, |values| Output::Velocities(values))
    }
}

impl Body {
    /// Checks that there is one finite vector for each vertex.
    fn check_vectors(&self, name: &'static str, vectors: Vectors) -> Result<(), Error> {
        check::length("the input buffer", vectors.len(), self.vertex_count())?;
        let bad = vectors.as_flattened().iter().position(|x| !x.is_finite()).map(|index| index / 3);
        bad.map_or(Ok(()), |vertex| Element::at("vertex", vertex).finite(name, vectors[vertex]))
    }

    /// The vectors of all but its collision vertices.
    fn simulated<'a>(&'a self, vectors: Vectors<'a>) -> impl Iterator<Item = (u32, [f32; 3])> {
        let all = (0..).zip(vectors.iter().copied());
        all.filter(|&(vertex, _)| self.shared.collision_point(vertex).is_none())
    }

    /// Each vertex's load, once those on collision vertices have been passed on.
    fn carry(&self, loads: Vectors) -> Vec<DVec3> {
        let mut sums = vec![DVec3::ZERO; loads.len()];
        for (vertex, &load) in (0..).zip(loads) {
            match self.shared.collision_point(vertex) {
                None => sums[vertex as usize] += widen(load),
                Some(point) => point.weights().for_each(|(corner, weight)| {
                    sums[corner as usize] += widen(load) * f64::from(weight)
                }),
            }
        }
        sums
    }
}

impl DynWorld<'_> {
    fn place_all(&mut self, body: SoftBodyId, positions: Vectors) -> Result<(), Error> {
        let state = self.body(body)?;
        state.check_vectors("position", positions)?;
        let placed = Bounds::of(state.simulated(positions).map(|(_, position)| widen(position)));
        BODY.finite("the body's size with them", state.extent.bounds().union(placed).size())?;
        let state = self.edit_all(body, positions, Edit::Position)?;
        state.tangles.record_edit(Suspicion::ItselfAndOthers);
        state.extent.placed = state.extent.placed.union(placed);
        state.release();
        state.has_stale_embedded |= state.shared.0.embedding.is_some();
        self.record_jump_in_chains(body);
        Ok(())
    }

    fn drive_all(&mut self, body: SoftBodyId, velocities: Vectors) -> Result<(), Error> {
        self.body(body)?.check_vectors("velocity", velocities)?;
        let state = self.edit_all(body, velocities, Edit::Velocity)?;
        let mut moving_pins = std::mem::take(&mut state.moving_pins);
        moving_pins.clear();
        let mut top_square = 0.0f64;
        for (vertex, velocity) in state.simulated(velocities).filter(|it| it.1 != [0.0; 3]) {
            top_square = top_square.max(widen(velocity).length_squared());
            if state.inv_mass(vertex) == 0.0 {
                moving_pins.insert(vertex);
            }
        }
        state.moving_pins = moving_pins;
        state.extent.set_speed(top_square.sqrt());
        Ok(())
    }

    fn push_all(&mut self, body: SoftBodyId, forces: Vectors) -> Result<(), Error> {
        let state = self.body(body)?;
        state.check_vectors("force", forces)?;
        let forces = state.carry(forces);
        for (vertex, &force) in (0..).zip(&forces) {
            Element::at("vertex", vertex as usize)
                .finite("force", state.vertex_forces.sum(vertex, force))?;
        }
        self.require(Feature::VertexForces)?;
        let sums = &mut self.wake_mut(body)?.vertex_forces;
        (0..)
            .zip(forces)
            .filter(|it| it.1 != DVec3::ZERO)
            .for_each(|(vertex, force)| sums.add(vertex, force));
        Ok(())
    }

    fn kick_all(&mut self, body: SoftBodyId, impulses: Vectors) -> Result<(), Error> {
        let state = self.body(body)?;
        state.check_vectors("impulse", impulses)?;
        let gains = (0..).zip(state.carry(impulses));
        let gains = Vec::from_iter(
            gains.map(|(vertex, it)| narrow(it * f64::from(state.inv_mass(vertex)))),
        );
        let gain =
            gains.iter().map(|&gain| widen(gain).length_squared()).fold(0.0, f64::max).sqrt();
        BODY.non_negative("the speed after the impulse", (state.extent.top_speed() + gain) as f32)?;
        self.edit_all(body, &gains, Edit::AddVelocity)?.extent.add_speed(gain);
        Ok(())
    }

    /// Makes one edit of each vertex but the collision vertices.
    fn edit_all(
        &mut self,
        body: SoftBodyId,
        vectors: Vectors,
        edit: impl Fn(u32, [f32; 3]) -> Edit,
    ) -> Result<&mut Body, Error> {
        self.body_mut(body)?.begin_edit();
        let state = self.bodies.get(body.0).ok_or(Error::StaleSoftBody(body))?;
        for (vertex, vector) in state.simulated(vectors) {
            self.backend.edit_body(body.slot(), edit(vertex, vector))?;
        }
        self.wake_mut(body)
    }

    fn read_many(
        &self,
        bodies: &[SoftBodyId],
        output: &mut Vec<[f32; 3]>,
        what: fn(&mut [[f32; 3]]) -> Output,
    ) -> Result<(), Error> {
        let slots = bodies.iter().map(|&body| self.slot(body)).collect::<Result<Vec<_>, _>>()?;
        self.backend.request_vertices(&slots)?;
        let mut end = 0;
        for &body in bodies {
            let start = end;
            end += self.body(body)?.vertex_count();
            output.resize(output.len().max(end), [0.0; 3]);
            self.read(body, &mut output[start..end], what)?;
        }
        output.truncate(end);
        Ok(())
    }
}
