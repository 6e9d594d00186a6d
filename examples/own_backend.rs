//! A third backend, written against the public API alone. It solves undamped edges and nothing
//! else, and the world refuses the rest by name.

use std::collections::HashMap;

use glam::DVec3;
use pliant::backend::{BodySlot, BodyStep, Edit, Feature, NewBody, Output, Step, StepReport};
use pliant::{Backend, Collider, ColourGroup, ConstraintKind, CpuBackend, Error, Shape};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, Vertex, World};

#[derive(Default)]
struct EdgeBackend(HashMap<BodySlot, Body>);

struct Body {
    shared: SoftBodySharedSettings,
    /// Asked for once, since the settings work them out on each call.
    groups: Vec<ColourGroup>,
    points: Vec<Point>,
}

/// In world space, which `f64` is precise enough for.
#[derive(Clone, Copy)]
struct Point {
    position: DVec3,
    velocity: DVec3,
    inv_mass: f64,
}

fn wide(vector: [f32; 3]) -> DVec3 {
    vector.map(f64::from).into()
}

impl Backend for EdgeBackend {
    fn name(&self) -> &str {
        "edges-only"
    }

    fn supports(&self, feature: Feature) -> bool {
        feature == Feature::Constraints(ConstraintKind::Edge)
    }

    fn add_body(&mut self, slot: BodySlot, body: &NewBody<'_>) -> Result<(), Error> {
        let point = |vertex: &Vertex| Point {
            position: DVec3::from(body.origin()) + wide(vertex.position()),
            velocity: wide(vertex.velocity()),
            inv_mass: vertex.inv_mass().into(),
        };
        let points = body.vertices().iter().map(point).collect();
        let (shared, groups) =
            (body.shared_settings().clone(), body.shared_settings().colour_groups());
        self.0.insert(slot, Body { shared, groups, points });
        Ok(())
    }

    fn remove_body(&mut self, slot: BodySlot) -> Result<(), Error> {
        self.0.remove(&slot);
        Ok(())
    }

    fn edit_body(&mut self, slot: BodySlot, edit: Edit) -> Result<(), Error> {
        let points = &mut self.0.get_mut(&slot).expect("the world checks ids").points;
        match edit {
            Edit::Position(i, position) => points[i as usize].position = wide(position),
            Edit::Velocity(i, velocity) => points[i as usize].velocity = wide(velocity),
            Edit::InvMass(i, inv_mass) => points[i as usize].inv_mass = inv_mass.into(),
            Edit::AddVelocity(i, gain) => points[i as usize].velocity += wide(gain),
            Edit::AddBodyVelocity(gain) => free(points).for_each(|p| p.velocity += wide(gain)),
            _ => return Err(Error::Backend(format!("{edit:?} is not implemented"))),
        }
        Ok(())
    }

    fn step(&mut self, step: &Step<'_>, report: &mut StepReport) -> Result<(), Error> {
        for island in step.islands() {
            let h = f64::from(step.duration()) / f64::from(island.substeps());
            // Nothing that this backend supports lets an island's members affect each other.
            for input in island.bodies() {
                let body = self.0.get_mut(&input.slot()).expect("the world checks ids");
                let mut points = body.points.clone();
                limit_speed(&mut points, input);
                (0..island.substeps()).for_each(|_| substep(&mut points, body, input, h));
                limit_speed(&mut points, input);

                let is_finite = |p: &Point| (p.position + p.velocity).as_vec3().is_finite();
                if !points.iter().all(is_finite) {
                    report.diverged(input.slot());
                    continue;
                }
                let min = points.iter().fold(DVec3::MAX, |min, p| min.min(p.position));
                let max = points.iter().fold(DVec3::MIN, |max, p| max.max(p.position));
                let top_speed = points.iter().map(|p| p.velocity.length()).fold(0.0, f64::max);
                report.moved(input.slot(), min.into(), max.into(), top_speed as f32);
                body.points = points;
            }
        }
        Ok(())
    }

    fn read(&self, slot: BodySlot, output: Output<'_>) -> Result<(), Error> {
        let (values, of, origin): (_, fn(&Point) -> DVec3, _) = match output {
            Output::Positions(origin, values) => (values, |point| point.position, origin.into()),
            Output::Velocities(values) => (values, |point| point.velocity, DVec3::ZERO),
            _ => return Err(Error::Backend("only vertices can be read".into())),
        };
        for (value, point) in values.iter_mut().zip(&self.0[&slot].points) {
            *value = (of(point) - origin).as_vec3().into();
        }
        Ok(())
    }
}

fn free(points: &mut [Point]) -> impl Iterator<Item = &mut Point> {
    points.iter_mut().filter(|point| point.inv_mass > 0.0)
}

fn limit_speed(points: &mut [Point], input: BodyStep) {
    let limit = input.parameters().speed_limit().into();
    free(points).for_each(|point| point.velocity = point.velocity.clamp_length_max(limit));
}

fn substep(points: &mut [Point], body: &Body, input: BodyStep, h: f64) {
    let kept = (1.0 - f64::from(input.parameters().linear_damping()) * h).max(0.0);
    free(points).for_each(|p| p.velocity = (p.velocity + wide(input.acceleration()) * h) * kept);
    points.iter_mut().for_each(|point| point.position += point.velocity * h);

    // The edges of a group share no vertex, so a faster backend would solve them all at once.
    for group in &body.groups {
        let edges = body.shared.constraints(group.kind());
        for edge in group.constraints().iter().filter_map(|&index| edges.get(index)) {
            let [a, b] = [0, 1].map(|end| edge.vertices()[end] as usize);
            let (direction, length) =
                (points[b].position - points[a].position).normalize_and_length();
            let weight = points[a].inv_mass + points[b].inv_mass;
            if weight == 0.0 || length == 0.0 {
                continue;
            }
            let softness = f64::from(edge.compliance()) / (h * h);
            let pull = direction * (length - f64::from(edge.rest_value())) / (weight + softness);
            for (end, pull) in [(a, pull), (b, -pull)] {
                let point = &mut points[end];
                point.position += pull * point.inv_mass;
                point.velocity += pull * point.inv_mass / h;
            }
        }
    }
}

/// Where the free end of a rope of 1 m is after swinging for half a second.
fn swing(backend: impl Backend) -> Result<[f32; 3], Error> {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line([0.0; 3], [1.0, 0.0, 0.0], 10, 1e-5)?;

    let mut world = World::new(backend);
    // At a fixed count our backends take plain sweeps too.
    let body =
        world.add_soft_body(SoftBodyCreationSettings::new(&rope.optimize()?).with_substeps(5))?;
    world.set_inv_mass(body, 0, 0.0)?;
    world.add_impulse(body, [0.0, 0.0, 5.0])?;
    (0..30).try_for_each(|_| world.step(1.0 / 60.0))?;
    Ok(world.positions(body)?[10])
}

fn main() -> Result<(), Error> {
    println!("this backend:    {:?}", swing(EdgeBackend::default())?);
    println!("the CPU backend: {:?}", swing(CpuBackend::new())?);
    let mut world = World::new(EdgeBackend::default());
    if let Err(refusal) = world.add_collider(Collider::new(Shape::sphere(1.0))) {
        println!("{refusal}");
    }
    Ok(())
}

#[test]
fn it_agrees_with_the_cpu_backend() -> Result<(), Error> {
    let (ours, theirs) = (wide(swing(EdgeBackend::default())?), wide(swing(CpuBackend::new())?));
    assert!(ours.y < -0.5 && ours.distance(theirs) < 1e-4, "{ours} and {theirs}");
    Ok(())
}
