//! Cuts a sheet to a character's back.
//!
//! The sheet is part of a tube around the spine. A ray from the spine through each of its points finds
//! the skin, which gives the point its radius and its joints. Both are then smoothed.

use glam::{FloatExt, Vec3};

use super::{Character, SkinPoint, bounds, middle};

/// The tube, in the rest pose.
struct Spine {
    collar: Vec3,
    hem: Vec3,
    /// Out of the back.
    outwards: Vec3,
    /// How far round the sheet reaches to each side, at the collar and at the hem, in rad.
    wrap: [f32; 2],
    /// Skin that is further from the spine is a limb's, in m.
    reach: f32,
    /// The least that the radius grows, for each metre towards the hem. It may be negative.
    flare: f32,
}

/// What is known of one point of the sheet.
#[derive(Clone)]
struct Probe {
    origin: Vec3,
    direction: Vec3,
    radius: f32,
    /// By joint.
    weights: Vec<f32>,
}

impl Character {
    /// A grid of points over its back in the rest pose, at least `clearance` (m) from the skin.
    ///
    /// It runs row by row, from a biped's neck to its knees or from a quadruped's shoulders to its
    /// hips. In that order, the faces of `append_grid` look outwards. Both counts must be 2 or more.
    pub fn back(&self, columns: usize, rows: usize, clearance: f32) -> Vec<SkinPoint> {
        let triangles = self.triangles(&self.rest_pose());
        let spine = if self.is_quadruped() { level(&triangles) } else { upright(&triangles) };
        let along = spine.hem - spine.collar;
        let sideways = spine.outwards.cross(along).normalize();
        let probe = |index: usize| {
            let share = (index / columns) as f32 / (rows - 1) as f32;
            let (origin, wrap) =
                (spine.collar + along * share, spine.wrap[0].lerp(spine.wrap[1], share));
            let angle = wrap * (2.0 * (index % columns) as f32 / (columns - 1) as f32 - 1.0);
            let direction = spine.outwards * angle.cos() + sideways * angle.sin();
            self.probe(&triangles, origin, direction, spine.reach)
        };
        let mut probes: Vec<_> = (0..columns * rows).map(probe).collect();

        let growth = spine.flare * along.length() / (rows - 1) as f32;
        for pass in 0..40 {
            let old = probes.clone();
            for (index, probe) in probes.iter_mut().enumerate() {
                let (row, column) = (index / columns, index % columns);
                let [above, below] = [row.saturating_sub(1), (row + 1).min(rows - 1)]
                    .map(|row| &old[row * columns + column]);
                let [left, right] = [column.saturating_sub(1), (column + 1).min(columns - 1)]
                    .map(|column| &old[row * columns + column]);
                // Cloth bridges hollows, and hangs from what is above it.
                let bridge = f32::midpoint(left.radius, right.radius);
                probe.radius = probe.radius.max(bridge);
                if row > 0 {
                    let bridge = f32::midpoint(above.radius, below.radius);
                    probe.radius = probe.radius.max(bridge).max(above.radius + growth);
                }
                // Weights must change slowly, or two legs would pull neighbours apart.
                if pass < 20 {
                    for (joint, weight) in probe.weights.iter_mut().enumerate() {
                        let around = [above, below, left, right].map(|other| other.weights[joint]);
                        *weight = (*weight + around.iter().sum::<f32>()) / 5.0;
                    }
                }
            }
        }
        probes.iter().map(|probe| probe.point(clearance)).collect()
    }

    /// Takes the outermost skin within `reach`. A ray that meets none takes the nearest face's joints.
    fn probe(&self, triangles: &[[Vec3; 3]], origin: Vec3, direction: Vec3, reach: f32) -> Probe {
        let hits = triangles.iter().enumerate().filter_map(|(face, &corners)| {
            Some((face, hit(origin, direction, corners).filter(|&radius| radius < reach)?))
        });
        let (face, radius) = hits.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_else(|| {
            let near = origin + direction * 0.05;
            let gaps = triangles.iter().map(|corners| corners[0].distance(near)).enumerate();
            (gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(face, _)| face), 0.0)
        });
        let mut weights = vec![0.0; self.joints.len()];
        for point in self.faces[face].map(|point| self.points[point as usize]) {
            (0..4).for_each(|i| weights[point.joints[i] as usize] += point.weights[i]);
        }
        Probe { origin, direction, radius, weights }
    }
}

impl Probe {
    /// With its four strongest joints.
    fn point(&self, clearance: f32) -> SkinPoint {
        let mut ranked: Vec<_> = (0..).zip(self.weights.iter().copied()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.resize(4, (0, 0.0));
        let total: f32 = ranked.iter().map(|(_, weight)| weight).sum();
        SkinPoint {
            position: self.origin + self.direction * (self.radius + clearance),
            joints: std::array::from_fn(|i| ranked[i].0),
            weights: std::array::from_fn(|i| ranked[i].1 / total),
        }
    }
}

/// From the base of the neck, which is the narrowest place near the top.
fn upright(triangles: &[[Vec3; 3]]) -> Spine {
    let height = bounds(triangles.concat())[1].y;
    let cuts = (65..92).map(|percent| height * percent as f32 / 100.0);
    let cuts: Vec<_> = cuts.filter_map(|y| Some((y, section(triangles, Vec3::Y, y)?))).collect();
    let width = |[min, max]: [Vec3; 2]| max.x - min.x;
    let narrowest = cuts.iter().map(|&(_, cut)| width(cut)).fold(f32::INFINITY, f32::min);
    let neck = cuts.iter().find(|&&(_, cut)| width(cut) <= 1.5 * narrowest);
    let collar = neck.map_or(Vec3::Y * 0.8 * height, |(_, [min, max])| min.midpoint(*max));
    Spine {
        collar,
        hem: collar.with_y(0.3 * height),
        outwards: Vec3::NEG_Z,
        wrap: [1.15; 2],
        reach: 0.2 * height,
        flare: 0.12,
    }
}

/// From above the forefeet to above the hind feet.
fn level(triangles: &[[Vec3; 3]]) -> Spine {
    let [min, max] = bounds(triangles.concat());
    let feet = bounds(triangles.concat().into_iter().filter(|point| point.y < 0.1 * max.y));
    let has_feet = feet[1].z - feet[0].z > 0.2 * (max.z - min.z);
    let [hind, fore] = if has_feet { feet.map(|foot| foot.z) } else { [min.z / 2.0, max.z / 2.0] };
    let waist = section(triangles, Vec3::Z, hind.midpoint(fore)).and_then(middle);
    let centre = waist.unwrap_or(min.midpoint(max));
    Spine {
        collar: centre.with_z(fore - 0.1 * (fore - hind)),
        hem: centre.with_z(hind),
        outwards: Vec3::Y,
        wrap: [0.7, 1.4],
        reach: 0.5 * max.y,
        flare: -0.1,
    }
}

/// The box around the cut through the plane at `offset` along `normal`, if it cuts anything.
fn section(triangles: &[[Vec3; 3]], normal: Vec3, offset: f32) -> Option<[Vec3; 2]> {
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let cut = bounds(sides.filter_map(|[a, b]| {
        let share = (offset - a.dot(normal)) / (b - a).dot(normal);
        (0.0..=1.0).contains(&share).then(|| a.lerp(b, share))
    }));
    cut[0].is_finite().then_some(cut)
}

/// How far along a ray it meets a triangle, from either side.
fn hit(origin: Vec3, direction: Vec3, corners: [Vec3; 3]) -> Option<f32> {
    let [a, b, c] = corners.map(|corner| corner - origin);
    let volumes = Vec3::from([[b, c], [c, a], [a, b]].map(|[p, q]| p.cross(q).dot(direction)));
    let shares = volumes / volumes.element_sum();
    let distance = (a * shares.x + b * shares.y + c * shares.z).dot(direction);
    // The margin keeps a ray from slipping between two triangles.
    (shares.cmpge(Vec3::splat(-1e-4)).all() && distance > 0.0).then_some(distance)
}
