//! Generated shapes for tests: closed, welded, wound outwards and centred on the origin.

use std::collections::HashMap;
use std::f64::consts::TAU;

use glam::DVec3;

use crate::SurfaceMesh;
use crate::spatial::TriangleBvh;

/// Twelve triangles; each pair is one face, in the order -x, +x, -y, +y, -z, +z.
pub(crate) fn cuboid(half_extents: DVec3) -> SurfaceMesh {
    let sign = |bit: u32| if bit & 1 == 1 { 1.0 } else { -1.0 };
    let corner = |i: u32| DVec3::new(sign(i), sign(i >> 1), sign(i >> 2)) * half_extents;
    let quads =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    SurfaceMesh { points: (0..8).map(corner).collect(), triangles }
}

/// A sphere of `12 * 4^levels` triangles.
pub(crate) fn sphere(radius: f64, levels: u32) -> SurfaceMesh {
    mapped(&subdivided(&cuboid(DVec3::ONE), levels), |point| point.normalize() * radius)
}

/// Along y, with fans for caps.
pub(crate) fn cylinder(radius: f64, half_height: f64, sides: u32) -> SurfaceMesh {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for side in 0..sides {
        let (sin, cos) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
        points
            .extend([-half_height, half_height].map(|y| DVec3::new(radius * cos, y, radius * sin)));
        let (a, b) = (2 * side, 2 * ((side + 1) % sides));
        triangles.extend([[a, a + 1, b + 1], [a, b + 1, b]]);
        triangles.extend([[2 * sides, a, b], [2 * sides + 1, b + 1, a + 1]]);
    }
    points.extend([-half_height, half_height].map(|y| y * DVec3::Y));
    SurfaceMesh { points, triangles }
}

/// Round y, with `rings` sections of `sides` vertices.
pub(crate) fn torus(major: f64, minor: f64, rings: u32, sides: u32) -> SurfaceMesh {
    let index = |ring: u32, side: u32| ring % rings * sides + side % sides;
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for (ring, side) in (0..rings * sides).map(|i| (i / sides, i % sides)) {
        let (sin, cos) = (TAU * f64::from(ring) / f64::from(rings)).sin_cos();
        let (up, out) = (TAU * f64::from(side) / f64::from(sides)).sin_cos();
        let radius = major + minor * out;
        points.push(DVec3::new(radius * cos, minor * up, radius * sin));
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(r, s)| index(ring + r, side + s));
        triangles.extend([[a, b, c], [a, c, d]]);
    }
    SurfaceMesh { points, triangles }
}

/// Each triangle cut into four, `levels` times over.
pub(crate) fn subdivided(mesh: &SurfaceMesh, levels: u32) -> SurfaceMesh {
    let SurfaceMesh { mut points, mut triangles } = mesh.clone();
    for _ in 0..levels {
        let mut middles = HashMap::new();
        let mut middle = |a: u32, b: u32| {
            *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
                points.push(0.5 * (points[a as usize] + points[b as usize]));
                points.len() as u32 - 1
            })
        };
        let quarters = triangles.iter().flat_map(|&[a, b, c]| {
            let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
            [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
        });
        triangles = quarters.collect();
    }
    SurfaceMesh { points, triangles }
}

/// The mesh with every point moved.
pub(crate) fn mapped(mesh: &SurfaceMesh, map: impl Fn(DVec3) -> DVec3) -> SurfaceMesh {
    let points = mesh.points.iter().map(|&point| map(point)).collect();
    SurfaceMesh { points, triangles: mesh.triangles.clone() }
}

/// The mesh wound the other way.
pub(crate) fn inside_out(mesh: &SurfaceMesh) -> SurfaceMesh {
    let triangles = mesh.triangles.iter().map(|&[a, b, c]| [a, c, b]).collect();
    SurfaceMesh { points: mesh.points.clone(), triangles }
}

/// The parts as one mesh, sharing no vertex.
pub(crate) fn joined(parts: &[SurfaceMesh]) -> SurfaceMesh {
    let mut all = SurfaceMesh { points: Vec::new(), triangles: Vec::new() };
    for part in parts {
        let first = all.points.len() as u32;
        all.points.extend(&part.points);
        all.triangles.extend(part.triangles.iter().map(|t| t.map(|vertex| first + vertex)));
    }
    all
}

/// The mesh with three vertices of its own for each triangle.
pub(crate) fn soup(mesh: &SurfaceMesh) -> SurfaceMesh {
    let points = mesh.triangles.as_flattened().iter().map(|&v| mesh.points[v as usize]).collect();
    let triangles = (0..mesh.triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]);
    SurfaceMesh { points, triangles: triangles.collect() }
}

/// The mesh turned so that nothing lines up with an axis.
pub(crate) fn tilted(mesh: &SurfaceMesh) -> SurfaceMesh {
    mapped(mesh, |point| glam::DQuat::from_scaled_axis(DVec3::new(0.3, 0.5, 0.7)) * point)
}

/// The signed volume of a closed mesh.
pub(crate) fn volume(mesh: &SurfaceMesh) -> f64 {
    let corner = |vertex: u32| mesh.points[vertex as usize] - mesh.points[0];
    let cone = |&[a, b, c]: &[u32; 3]| corner(a).dot(corner(b).cross(corner(c))) / 6.0;
    mesh.triangles.iter().map(cone).sum()
}

/// How far `from` strays from `to`, sampled at 15 points of each triangle.
pub(crate) fn distance(from: &SurfaceMesh, to: &SurfaceMesh) -> f64 {
    let bvh = TriangleBvh::new(to);
    let samples = subdivided(from, 2);
    let mut used = samples.triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    used.iter().map(|&v| bvh.nearest(samples.points[v as usize]).2).fold(0.0, f64::max).sqrt()
}

/// Whether every edge is used once in each direction and every vertex has one fan of triangles.
pub(crate) fn is_closed_manifold(mesh: &SurfaceMesh) -> bool {
    let mut next = HashMap::new();
    let mut fans = HashMap::<u32, (u32, usize)>::new();
    for &[a, b, c] in &mesh.triangles {
        for [hub, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            fans.entry(hub).or_insert((from, 0)).1 += 1;
            if hub == from || next.insert((hub, from), to).is_some() {
                return false;
            }
        }
    }
    fans.iter().all(|(&hub, &(first, count))| {
        let walk = std::iter::successors(Some(first), |&from| next.get(&(hub, from)).copied());
        count > 2 && walk.skip(1).take(count).position(|to| to == first) == Some(count - 1)
    })
}

#[test]
fn shapes_are_closed_and_have_the_volume_of_their_ideal() {
    use std::f64::consts::PI;
    for (shape, ideal) in [
        (cuboid(DVec3::new(1.0, 2.0, 3.0)), 48.0),
        (sphere(1.0, 4), 4.0 / 3.0 * PI),
        (cylinder(1.0, 2.0, 64), 4.0 * PI),
        (torus(1.0, 0.5, 64, 64), 0.5 * PI * PI),
    ] {
        assert!(is_closed_manifold(&shape));
        approx::assert_abs_diff_eq!(volume(&shape) / ideal, 1.0, epsilon = 0.01);
    }
}
