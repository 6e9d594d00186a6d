//! Pulls apart surfaces that have no inside.

use glam::DVec3;

use super::contours::{Contours, length};
use super::crossings::{Crossing, normal};
use super::regions::{Beside, Region, RegionSearch};
use super::{Pull, SurfacePair, Tangle};

/// A contour's unit segments must sum to this at a crossing for it to be pulled. They do at an end or a sharp turn.
const MIN_TURN: f64 = 0.5;
/// A body that stays tangled along so many contours counts as crumpled.
const CRUMPLE_CONTOURS: usize = 3;
/// One with more than this does so at once. Those of two bodies then share one filter, since contact takes time for
/// each filter at a vertex.
const MANY_CONTOURS: usize = 32;
/// Sliding seldom stalls, so its way counts for only this part of its length.
const SLIDE_GAIN: f64 = 0.8;

impl SurfacePair<'_> {
    /// Gives a tangle for each contour, or one for a whole crumple.
    pub(super) fn part_sheets(&self, contours: &Contours) -> Vec<Tangle> {
        let sides = 0..if self.is_alone() { 1 } else { 2 };
        let mut searches =
            Vec::from_iter(sides.map(|side| RegionSearch::new(self, contours, side)));
        let count = contours.list.len();
        let is_crumpled = count > MANY_CONTOURS || (self.attempt > 0 && count >= CRUMPLE_CONTOURS);
        if self.is_alone() && is_crumpled {
            return vec![self.unfold(contours, &searches[0])];
        }
        let part = |contour: &Vec<Crossing>| {
            let mut beside = Beside::default();
            for (side, search) in searches.iter_mut().enumerate() {
                search.add_regions(self, contour, side, &mut beside);
            }
            // A closed body's normals point all ways, so it is the one to be pulled along the other's.
            let is_open = |region: &Region| !self.sides[region.side].is_closed();
            let best = beside
                .regions
                .into_iter()
                .min_by(|a, b| is_open(a).cmp(&is_open(b)).then(a.depth.total_cmp(&b.depth)));
            let slide = self.slide(contour, best.as_ref().map_or(f64::MAX, |region| region.depth));
            let mut tangle = match best {
                _ if !slide.is_empty() => Tangle { pulls: slide, ..Tangle::default() },
                Some(region) => self.pull_region(contour, region),
                // Nothing can be done until it is let go.
                None if beside.is_held => Tangle::default(),
                None => Tangle { pulls: self.shorten(contour), ..Tangle::default() },
            };
            // Contacts that hook into the contour would contradict each other.
            let mut near = Default::default();
            self.add_vertices(contour, &mut near);
            for (side, near) in near.iter_mut().enumerate() {
                searches[side.min(searches.len() - 1)].add_ring(near);
            }
            for (side, ignored) in tangle.ignored.iter_mut().enumerate() {
                ignored.extend(
                    if self.is_alone() { &near[..] } else { &near[side..=side] }.iter().flatten(),
                );
            }
            tangle
        };
        let tangles = contours.list.iter().map(part);
        if count > MANY_CONTOURS {
            Vec::from_iter(tangles.reduce(Tangle::merged))
        } else {
            tangles.collect()
        }
    }

    /// Pulls the rim of a region through the other surface, which moves the contour into the region.
    fn pull_region(
        &self,
        contour: &[Crossing],
        Region { side, vertices, depth }: Region,
    ) -> Tangle {
        // For each crossing: the edge's end in the region, the way through the face, and the edge's own normal.
        let (mut rim, mut tangle) = (Vec::new(), Tangle::default());
        for crossing in self.distinct(contour).filter(|crossing| self.key(crossing).0 == side) {
            let are_inside = crossing.ends.map(|end| vertices.binary_search(&end).is_ok());
            if are_inside[0] != are_inside[1] {
                let (end, across) =
                    (crossing.ends[usize::from(are_inside[1])], self.face_normal(crossing));
                let way =
                    across * across.dot(crossing.point - self.point(crossing.side, end)).signum();
                rim.push((
                    end,
                    way,
                    normal(self.corners(crossing.side, crossing.triangles[crossing.side])),
                    crossing,
                ));
            }
        }
        rim.sort_by_key(|entry| entry.0);
        let sign = rim.iter().map(|(_, way, own, _)| way.dot(*own)).sum::<f64>().signum();
        for all in rim.chunk_by(|a, b| a.0 == b.0) {
            // Between the walls of a pleat the ways cancel, and the way out is towards its crease.
            let mean = all.iter().map(|entry| entry.1).sum::<DVec3>() / all.len() as f64;
            let velocity = (mean + all[0].2 * sign * (1.0 - mean.length())).normalize_or_zero()
                * self.pull_speed(depth);
            // Pulled by its inner end alone, an edge would buckle the cloth ahead of it back through.
            tangle.pulls.extend(
                all.iter()
                    .flat_map(|entry| [0.0, 1.0].map(|along| self.pull(entry.3, along, velocity))),
            );
        }
        tangle.ignored[side] = vertices;
        tangle
    }

    /// Two sheets can each be slit from their border, and slotted into each other. This slides them apart along the
    /// slit, unless they are so nearly parallel that a region of `depth` has less far to go.
    fn slide(&self, contour: &[Crossing], depth: f64) -> Vec<Pull> {
        let is_end = |all: &&[Crossing]| all.len() == 1 && all[0].segment != DVec3::ZERO;
        let mut ends = Vec::from_iter(self.by_key(contour).filter(is_end).map(|all| all[0]));
        ends.sort_by_key(|end| end.side);
        let sine = |crossing: &Crossing| {
            let [a, b] = [0, 1].map(|side| normal(self.corners(side, crossing.triangles[side])));
            a.cross(b).length() / contour.len() as f64
        };
        let length = length(contour);
        match ends[..] {
            [from, to]
                if !self.is_alone()
                    && from.side != to.side
                    && depth * contour.iter().map(sine).sum::<f64>() > SLIDE_GAIN * length =>
            {
                let velocity =
                    (to.point - from.point).normalize_or_zero() * self.pull_speed(length);
                self.distinct(contour)
                    .map(|crossing| Pull {
                        points: self.points_at(crossing, crossing.along),
                        velocity,
                    })
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Moves the ends and the sharp turns of a contour down the gradient of its length.
    fn shorten(&self, contour: &[Crossing]) -> Vec<Pull> {
        let speed = self.pull_speed(length(contour));
        let pull = |all: &[Crossing]| {
            let (crossing, normal) = (&all[0], self.face_normal(&all[0]));
            let turn: DVec3 = all.iter().map(|one| one.segment.normalize_or_zero()).sum();
            let [from, to] = crossing.ends.map(|end| self.point(crossing.side, end));
            let gradient = turn - normal * ((to - from).dot(turn) / (to - from).dot(normal));
            let direction = (-gradient).try_normalize().filter(|_| turn.length() > MIN_TURN)?;
            Some(self.pull(crossing, crossing.along, direction * speed))
        };
        self.by_key(contour).filter_map(pull).collect()
    }

    /// Gives a point `along` a crossing's edge a velocity relative to its face.
    fn pull(&self, crossing: &Crossing, along: f64, velocity: DVec3) -> Pull {
        Pull {
            points: self.points_at(crossing, along),
            velocity: if crossing.side == 0 { velocity } else { -velocity },
        }
    }
}
