//! Whether any edge passes through any face, by trying all against all.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use pliant::{Backend, World};

use crate::rig::Probe;

/// Over all bodies of a world.
pub fn crossings(world: &World<impl Backend>) -> usize {
    let (mut points, mut faces) = (Vec::new(), Vec::new());
    world.request_vertices(world.soft_bodies()).unwrap();
    for body in world.soft_bodies() {
        let listed = world.shared_settings(body).unwrap().faces().iter();
        faces.extend(listed.map(|face| face.map(|vertex| points.len() + vertex as usize)));
        points.extend(world.points(body));
    }
    let sides = faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges = BTreeSet::from_iter(sides.map(|[a, b]| [a.min(b), a.max(b)]));
    let bounds = |corners: &[usize]| {
        let all = corners.iter().map(|&corner| points[corner]);
        [all.clone().fold(Vec3::MAX, Vec3::min), all.fold(Vec3::MIN, Vec3::max)]
    };
    let mut faces = Vec::from_iter(faces.into_iter().map(|face| (bounds(&face), face)));
    // Sorting only saves time: every face whose box reaches an edge's is still tried.
    faces.sort_by(|a, b| a.0[0].x.total_cmp(&b.0[0].x));
    let widest = faces.iter().map(|([low, high], _)| high.x - low.x).fold(0.0, f32::max);
    let count = |edge: &[usize; 2]| {
        let [low, high] = bounds(edge);
        let range =
            [low.x - 2.0 * widest, high.x].map(|x| faces.partition_point(|face| face.0[0].x <= x));
        let near = faces[range[0]..range[1]].iter().filter(|([min, max], face)| {
            min.cmple(high).all()
                && low.cmple(*max).all()
                && !edge.iter().any(|end| face.contains(end))
        });
        let place = |vertex: usize| points[vertex].as_dvec3();
        near.filter(|(_, face)| pierces(edge.map(place), face.map(place))).count()
    };
    edges.iter().map(count).sum()
}

fn pierces([from, to]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
    let turns = [[a, b], [b, c], [c, a]].map(|[p, q]| volume(from, to, p, q));
    // Below this, in m³, four points are in one plane but for the rounding of f32.
    let noise = 1e-6 * (b - a).cross(c - a).length();
    let [start, end] = [from, to].map(|end| volume(a, b, c, end));
    start.min(end) < -noise
        && start.max(end) > noise
        && (turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0))
}
