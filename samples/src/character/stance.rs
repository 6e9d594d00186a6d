//! Stands a character on the origin, facing +z. Files differ in their units and headings.

use std::f32::consts::{FRAC_PI_2, PI};

use anyhow::{Result, ensure};
use glam::{Mat4, Vec3};

use super::{Character, bounds, middle};

/// The longest side of a character's box, in m.
const SIZE: f32 = 1.75;

impl Character {
    pub(super) fn stand(&mut self) -> Result<()> {
        let points = self.positions(&self.rest_pose());
        ensure!(points.iter().all(|point| point.is_finite()), "its rest pose is not finite");
        let [min, max] = bounds(points);
        let scale = SIZE / (max - min).max_element();
        ensure!(scale.is_normal(), "all its vertices are at one point");
        self.rest_placement = Mat4::from_scale(Vec3::splat(scale))
            * Mat4::from_translation(-min.midpoint(max).with_y(min.y));

        // glTF asks for a front at +z, so another heading needs clear evidence.
        let points = self.positions(&self.rest_pose());
        if 2.0 * asymmetry(&points, Vec3::Z) + 1e-3 < asymmetry(&points, Vec3::X) {
            self.rest_placement = Mat4::from_rotation_y(FRAC_PI_2) * self.rest_placement;
        }
        if self.faces_backwards() {
            self.rest_placement = Mat4::from_rotation_y(PI) * self.rest_placement;
        }
        self.align_animation();
        Ok(())
    }

    /// Whether it is longer than an upright figure would be.
    pub(super) fn is_quadruped(&self) -> bool {
        let [min, max] = bounds(self.positions(&self.rest_pose()));
        max.z - min.z > 0.8 * (max.y - min.y)
    }

    /// A quadruped's head is its highest part, and a biped's feet are ahead of its shins.
    fn faces_backwards(&self) -> bool {
        let (points, height) = (self.positions(&self.rest_pose()), self.height());
        let band = |low: f32, high: f32| {
            let inside = points.iter().filter(|point| (low..=high).contains(&(point.y / height)));
            middle(inside.copied()).map_or(0.0, |middle| middle.z)
        };
        let lead =
            if self.is_quadruped() { band(0.9, 1.0) } else { band(0.0, 0.04) - band(0.08, 0.2) };
        lead < -0.01
    }

    /// Takes the travel out of the animation, and turns and shifts its mean onto the rest pose.
    fn align_animation(&mut self) {
        const SAMPLES: u32 = 16;

        let centre =
            |points: &[Vec3]| (points.iter().sum::<Vec3>() / points.len() as f32).with_y(0.0);
        self.placement = self.rest_placement;
        let [start, end] = [0.0, 1.0].map(|phase| centre(&self.positions(&self.pose_at(phase))));
        self.stride = end - start;

        let rest = self.positions(&self.rest_pose());
        let mut mean = vec![Vec3::ZERO; rest.len()];
        for sample in 0..SAMPLES {
            let points = self.positions(&self.pose_at(sample as f32 / SAMPLES as f32));
            mean.iter_mut().zip(points).for_each(|(sum, point)| *sum += point / SAMPLES as f32);
        }
        let (from, to) = (centre(&mean), centre(&rest));
        let (mut sine, mut cosine) = (0.0, 0.0);
        for (&moved, &still) in mean.iter().zip(&rest) {
            let (moved, still) = ((moved - from).with_y(0.0), still - to);
            (sine, cosine) = (sine + moved.cross(still).y, cosine + moved.dot(still));
        }
        let turn = Mat4::from_rotation_y(f32::atan2(sine, cosine));
        self.placement =
            Mat4::from_translation(to) * turn * Mat4::from_translation(-from) * self.placement;
        self.stride = turn.transform_vector3(self.stride);
    }
}

/// The mean distance from a point's mirror image to the nearest point, in m.
fn asymmetry(points: &[Vec3], normal: Vec3) -> f32 {
    let probes = points.iter().step_by(points.len().div_ceil(200));
    let gap = |probe: &Vec3| {
        let image = probe.reflect(normal);
        points.iter().map(|point| point.distance(image)).fold(f32::INFINITY, f32::min)
    };
    probes.clone().map(gap).sum::<f32>() / probes.len() as f32
}
