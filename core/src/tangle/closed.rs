//! Pulls apart two bodies that each enclose a volume.

use glam::DVec3;

use super::contours::Contours;
use super::crossings::{Crossing, normal, pierce};
use super::{Pull, Side, SurfacePair, Tangle};
use crate::BodyPoint;
use crate::geometry::{Aabb, half_directions, range};
use crate::union_find::UnionFind;

/// If less than this is left of the contours' area vectors in their sum, one body goes right through the other.
const MIN_NET_AREA: f64 = 0.3;
/// With more than this part inside a solid, a sheet or a rope is pulled out as a whole.
const MIN_INSIDE: f64 = 0.4;
/// How many points a body that is inside another is pulled by.
const INNER_PULLS: usize = 32;

impl SurfacePair<'_> {
    /// Gives a tangle for each connected volume that is in both.
    pub(super) fn part_closed(&self, contours: &Contours) -> Vec<Tangle> {
        // The first members of the sets are the contours, and then come the vertices of each body.
        let (count, [own, other]) =
            (contours.list.len(), self.sides.map(|side| side.surface.points.len()));
        let member = |side: usize, vertex: u32| count + side * own + vertex as usize;
        let mut sets = UnionFind::new(count + own + other);
        for side in 0..2 {
            contours
                .uncut_edges(self, side)
                .for_each(|[a, b]| sets.join(member(side, a), member(side, b)));
        }
        // Each crossing says which end of its edge is inside. An edge that passes in and out again votes both ways.
        let (mut votes, mut ends) = (vec![0; count + own + other], Vec::new());
        for (index, contour) in contours.list.iter().enumerate() {
            for crossing in contour {
                for end in crossing.ends {
                    let height = self
                        .face_normal(crossing)
                        .dot(self.point(crossing.side, end) - crossing.point);
                    let region = sets.find(member(crossing.side, end));
                    votes[region] -= height.signum() as i32;
                    ends.push((index, region));
                }
            }
        }
        ends.into_iter()
            .filter(|&(_, region)| votes[region] > 0)
            .for_each(|(index, region)| sets.join(index, region));
        let labels = sets.into_labels();
        let mut volumes = vec![
            (Vec::new(), Tangle::default().ignored);
            labels[..count].iter().max().map_or(0, |&last| last as usize + 1)
        ];
        for (contour, &label) in contours.list.iter().zip(&labels) {
            volumes[label as usize].0.push(&contour[..]);
        }
        for (side, vertex) in [own, other]
            .into_iter()
            .enumerate()
            .flat_map(|(side, count)| (0..count as u32).map(move |v| (side, v)))
        {
            if let Some((_, inside)) = volumes.get_mut(labels[member(side, vertex)] as usize) {
                inside[side].push(vertex);
            }
        }
        volumes.into_iter().map(|(contours, inside)| self.part_volume(&contours, inside)).collect()
    }

    /// `inside` are the vertices of each body that are in the other.
    fn part_volume(&self, contours: &[&[Crossing]], mut inside: [Vec<u32>; 2]) -> Tangle {
        let areas = contours.iter().map(|contour| self.area_vector(contour));
        let (net, total) = (areas.clone().sum::<DVec3>(), areas.map(DVec3::length).sum::<f64>());
        let direction = (-net).try_normalize().filter(|_| net.length() > MIN_NET_AREA * total);
        let direction = direction.unwrap_or_else(|| self.shortest_way_out());

        let crossings = Vec::from_iter(contours.iter().flat_map(|contour| self.distinct(contour)));
        let vertices = (0..2)
            .flat_map(|side| inside[side].iter().map(move |&vertex| self.point(side, vertex)));
        let [low, high] =
            range(vertices.chain(crossings.iter().map(|crossing| crossing.point)), direction);
        let velocity = direction * self.pull_speed(high - low);
        let pulls = crossings
            .iter()
            .map(|crossing| Pull { points: self.points_at(crossing, crossing.along), velocity })
            .collect();
        contours.iter().for_each(|contour| self.add_vertices(contour, &mut inside));
        Tangle { pulls, ignored: inside }
    }

    /// The area vector of the part of the first body's surface that a contour puts inside the second, in m². It is
    /// the gradient of their common volume.
    fn area_vector(&self, contour: &[Crossing]) -> DVec3 {
        let part = |crossing: &Crossing| {
            let [a, b] = [0, 1].map(|side| normal(self.corners(side, crossing.triangles[side])));
            (crossing.point - contour[0].point).cross(crossing.segment)
                * crossing.segment.dot(a.cross(b)).signum()
        };
        // Each segment comes from both its ends.
        contour.iter().map(part).sum::<DVec3>() / 4.0
    }

    /// Of 26 directions, the one in which the first body has the least way to go to be clear of the second.
    fn shortest_way_out(&self) -> DVec3 {
        let ways = half_directions().flat_map(|direction| {
            let [a, b] = [0, 1].map(|side| {
                range(self.surface_vertices(side).map(|vertex| self.point(side, vertex)), direction)
            });
            [(b[1] - a[0], direction), (a[1] - b[0], -direction)]
        });
        ways.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec3::Y, |way| way.1)
    }

    fn surface_vertices(&self, side: usize) -> impl Iterator<Item = u32> + Clone {
        self.sides[side].triangles().as_flattened().iter().copied()
    }

    /// The tangle of a body that is largely inside a solid, so that what sticks out is not pulled in. What is inside a
    /// mere shell may well belong there.
    pub(super) fn containment(&self) -> Option<Tangle> {
        let may_nest = !self.is_alone()
            && self.filters.is_empty()
            && self.sides.iter().all(|side| !side.triangles().is_empty());
        let is_solid = |side: Side| side.is_closed() && side.shared.0.cells().next().is_some();
        let outer = (0..2)
            .find(|&outer| may_nest && is_solid(self.sides[outer]) && self.encloses(outer))?;
        let (inner, direction) = (1 - outer, self.shortest_way_out());
        let [low, high] =
            range(self.surface_vertices(inner).map(|vertex| self.point(inner, vertex)), direction);
        let pull = |vertex: u32| {
            let distance =
                |other: &u32| self.point(outer, *other).distance_squared(self.point(inner, vertex));
            let nearest =
                self.surface_vertices(outer).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            let mut points = [vertex, nearest].map(BodyPoint::vertex);
            points.swap(0, inner);
            Some(Pull { points, velocity: direction * self.pull_speed(high - low) })
        };
        let pulls = self.samples(inner).filter_map(pull).collect();
        Some(Tangle { pulls, ignored: [0, 1].map(|side| self.surface_vertices(side).collect()) })
    }

    /// Whether much of the other body is in this one.
    fn encloses(&self, outer: usize) -> bool {
        let samples = self.samples(1 - outer).map(|vertex| self.point(1 - outer, vertex));
        let inside = samples.clone().filter(|&point| self.contains(outer, point)).count();
        inside as f64 > MIN_INSIDE * samples.count() as f64
    }

    fn samples(&self, side: usize) -> impl Iterator<Item = u32> + Clone {
        let stride = (3 * self.sides[side].triangles().len()).div_ceil(INNER_PULLS);
        // A multiple of three would take the same corner of each triangle, and miss a whole side of a grid.
        self.surface_vertices(side).step_by(stride + usize::from(stride.is_multiple_of(3)))
    }

    /// Whether a ray from a point leaves a body an odd number of times.
    fn contains(&self, outer: usize, start: DVec3) -> bool {
        let tree = &self.sides[outer].surface.tree;
        let ray =
            [start, start + DVec3::X * 2.0 * f64::from(tree.bounds().max.x - tree.bounds().min.x)];
        let ends = ray.map(|end| (end - self.offset(outer)).as_vec3());
        let is_hit = |face: &usize| pierce(ray, self.corners(outer, *face as u32)).is_some();
        tree.bounds().overlaps(Aabb::of([ends[0]]))
            && tree.overlapping(Aabb::of(ends)).filter(is_hit).count() % 2 == 1
    }
}
