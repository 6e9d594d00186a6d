//! Cloth in physical units: edges and bends whose compliances follow from the faces.

use std::collections::{BTreeMap, HashSet};

use glam::DVec3;

use super::sheet::{hinge_key, is_rectangle};
use super::{Density, SoftBodyBuilder, VertexAttributes};
use crate::convert::widen;
use crate::surface::{area_vector, ordered, sorted_sides};
use crate::vertex::corners;
use crate::{Dihedral, Edge, Element, Error, check};

/// A fabric in physical units: a cloth of it behaves alike at every resolution.
///
/// The default is a light woven cloth: 0.2 kg/m², 500 N/m of stretch, 10⁻⁵ N m of bending and 0.05 s of
/// damping.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClothMaterial {
    mass_per_area: f32,
    stretch_stiffness: f32,
    shear_stiffness: Option<f32>,
    bend_stiffness: f32,
    weft_stiffness: Option<f32>,
    warp_direction: [f32; 3],
    damping: f32,
}

impl Default for ClothMaterial {
    fn default() -> Self {
        Self::new(0.2, 500.0).with_bend_stiffness(1e-5)
    }
}

impl ClothMaterial {
    /// A fabric of this mass per area (kg/m², above 0) and stretch stiffness (N/m, above 0). A strip
    /// that is `w` wide gets longer by the share `F / (w stiffness)` under a force `F`.
    pub fn new(mass_per_area: f32, stretch_stiffness: f32) -> Self {
        Self {
            mass_per_area,
            stretch_stiffness,
            shear_stiffness: None,
            bend_stiffness: 0.0,
            weft_stiffness: None,
            warp_direction: [0.0, 0.0, 1.0],
            damping: 0.05,
        }
    }

    /// Sets the force per width that would shear it by 1 rad (N/m, above 0). The default is 3/8 of
    /// the lower stretch stiffness, as in a film. Woven cloth has far less.
    ///
    /// It acts where two faces form a rectangle, whose sides are then the threads. Other faces have
    /// no such directions, and keep the default. A rectangle that is `n` times as long as wide has at
    /// most about `1 / n²` of the stretch stiffness.
    #[must_use]
    pub fn with_shear_stiffness(self, stiffness: f32) -> Self {
        Self { shear_stiffness: Some(stiffness), ..self }
    }

    /// Sets the moment per width that would bend it to a radius of 1 m (N m, 0 or more). It is 0 from
    /// `new`, and 10⁻⁵ from `default`.
    #[must_use]
    pub fn with_bend_stiffness(self, bend_stiffness: f32) -> Self {
        Self { bend_stiffness, ..self }
    }

    /// Sets the stretch stiffness across the [warp](Self::with_warp_direction) (N/m, above 0). The one
    /// given to `new` then holds along the warp alone.
    ///
    /// Where two faces form a rectangle, its sides are the threads. Other faces have edges in three
    /// directions only, which show less of the difference.
    #[must_use]
    pub fn with_weft_stiffness(self, stiffness: f32) -> Self {
        Self { weft_stiffness: Some(stiffness), ..self }
    }

    /// Sets the direction of the warp in the built pose (not zero). Each face takes the nearest direction
    /// within itself, so most faces must not be square to it. The default is z, along which the rows of a grid follow each other.
    #[must_use]
    pub fn with_warp_direction(self, direction: impl Into<[f32; 3]>) -> Self {
        Self { warp_direction: direction.into(), ..self }
    }

    /// Sets the damping, as the ratio of viscosity to stiffness (s, 0 or more, default 0.05). A vibration
    /// of `f` Hz gets `π f` times this of its critical damping. Flight, spin and swinging get none.
    #[must_use]
    pub fn with_damping(self, damping: f32) -> Self {
        Self { damping, ..self }
    }

    /// In kg/m².
    pub fn mass_per_area(&self) -> f32 {
        self.mass_per_area
    }

    /// In N/m.
    pub fn stretch_stiffness(&self) -> f32 {
        self.stretch_stiffness
    }

    /// In N/m.
    pub fn shear_stiffness(&self) -> f32 {
        self.shear_stiffness.unwrap_or(0.375 * self.stretch_stiffness.min(self.weft_stiffness()))
    }

    /// In N m.
    pub fn bend_stiffness(&self) -> f32 {
        self.bend_stiffness
    }

    /// In N/m.
    pub fn weft_stiffness(&self) -> f32 {
        self.weft_stiffness.unwrap_or(self.stretch_stiffness)
    }

    /// As it was given.
    pub fn warp_direction(&self) -> [f32; 3] {
        self.warp_direction
    }

    /// In s.
    pub fn damping(&self) -> f32 {
        self.damping
    }

    /// The stretch stiffness along `side`, in a face that also holds `other`, in N/m.
    fn stiffness_along(&self, side: DVec3, other: DVec3) -> f64 {
        let in_face = widen(self.warp_direction).reject_from(side.cross(other));
        let cosine = in_face.normalize_or_zero().dot(side.normalize_or_zero());
        let weft = f64::from(self.weft_stiffness());
        weft + (f64::from(self.stretch_stiffness) - weft) * cosine * cosine
    }

    /// The springs of the rectangle with the diagonal `a`-`b`, in N/m: that of each diagonal, and of
    /// each side along `a`-`c` and along `a`-`d`. They give the stiffnesses exactly, but for the
    /// shear of an oblong one, which is lowered until the diagonals leave the long sides some stretch.
    fn rectangle(&self, [a, b, c, d]: [DVec3; 4]) -> [f64; 3] {
        let (along, across) = (a.distance(c), a.distance(d));
        let sides = [
            (self.stiffness_along(c - a, d - a), along / across),
            (self.stiffness_along(d - a, c - a), across / along),
        ];
        let mean = (sides[0].0 * sides[1].0).sqrt();
        let [first, second] = sides.map(|(stretch, ratio)| stretch / (mean * ratio * ratio));
        let limit = 0.95 * first.min(second);
        let shear = f64::from(self.shear_stiffness()).min(mean * limit / (1.0 - limit * limit));
        // Against a stretch at fixed width. The diagonals give a part of it, and the sides the rest.
        let confined = f64::midpoint(1.0, (1.0 + 4.0 * (shear / mean) * (shear / mean)).sqrt());
        let [first, second] = sides
            .map(|(stretch, ratio)| (stretch * confined - shear * ratio * ratio) / ratio / 2.0);
        [shear * a.distance_squared(b) / (2.0 * along * across), first, second]
    }
}

impl SoftBodyBuilder {
    /// Makes the faces a cloth of `material`: it weighs their vertices, and adds edges and dihedral
    /// bends where there are none yet. Pinned vertices stay pinned.
    ///
    /// # Errors
    /// Whatever [`validate`](Self::validate) finds, a bad material, or a body without faces.
    pub fn create_cloth(&mut self, material: ClothMaterial) -> Result<(), Error> {
        let element = Element::named("cloth material");
        element.positive("mass per area", material.mass_per_area)?;
        element.positive("stretch stiffness", material.stretch_stiffness)?;
        element.positive("weft stiffness", material.weft_stiffness())?;
        let warp = material.warp_direction;
        let is_usable = widen(warp).try_normalize().is_some();
        element.require(is_usable, "warp direction", warp, "finite, and not zero")?;
        element.non_negative("damping", material.damping)?;
        element.positive("shear stiffness", material.shear_stiffness())?;
        element.non_negative("bend stiffness", material.bend_stiffness)?;
        self.validate()?;
        let fits =
            material.weft_stiffness() == material.stretch_stiffness || self.is_in_plane(warp);
        element.require(fits, "warp direction", warp, "along the faces, and not across them")?;

        let (mut edges, mut bends) = self.weave(material);
        let joined: HashSet<_> =
            self.constraints.kinds.edges.iter().map(|edge| ordered(edge.vertices())).collect();
        let hinged: HashSet<_> = self
            .constraints
            .kinds
            .dihedrals
            .iter()
            .map(|bend| hinge_key(bend.vertices()))
            .collect();
        edges.retain(|edge| !joined.contains(&edge.vertices()));
        bends.retain(|bend| !hinged.contains(&hinge_key(bend.vertices())));
        check::CONSTRAINTS.check((self.constraints.len() + edges.len() + bends.len()) as u64)?;
        self.set_density(Density::PerArea(material.mass_per_area))?;
        self.constraints.kinds.edges.extend(edges);
        self.constraints.kinds.dihedrals.extend(bends);

        Ok(())
    }

    /// Whether most of the area is more than 5° from facing along `warp`.
    fn is_in_plane(&self, warp: [f32; 3]) -> bool {
        let areas = self.faces.iter().map(|&face| area_vector(corners(&self.vertices, face)));
        let vote = |area: DVec3| {
            let sine = area.normalize_or_zero().cross(widen(warp).normalize()).length();
            if sine > 0.087 { area.length() } else { -area.length() }
        };
        areas.map(vote).sum::<f64>() >= 0.0
    }

    fn weave(&self, material: ClothMaterial) -> (Vec<Edge>, Vec<Dihedral>) {
        let compliance = |stiffness: f64| (stiffness.recip() as f32).min(f32::MAX);
        let area =
            |face: u32| area_vector(corners(&self.vertices, self.faces[face as usize])).length();
        let (mut springs, mut bends) = (BTreeMap::<_, f64>::new(), Vec::new());
        let mut add = |ends, stiffness| *springs.entry(ordered(ends)).or_default() += stiffness;
        let mut is_paired = vec![false; self.faces.len()];
        for shared_sides in sorted_sides(&self.faces).chunk_by(|a, b| a.ends == b.ends) {
            let first = shared_sides[0];
            for other in shared_sides[1..].iter().filter(|other| other.opposite != first.opposite) {
                let hinge @ [a, b, c, d] = first.hinge(other);
                let (pose, faces) = (corners(&self.vertices, hinge), [first.face, other.face]);
                let is_free = faces.iter().all(|&face| !is_paired[face as usize]);
                if is_free && is_rectangle(pose, VertexAttributes::default().shear_tolerance) {
                    faces.iter().for_each(|&face| is_paired[face as usize] = true);
                    let [diagonal, along, across] = material.rectangle(pose);
                    [[a, b], [c, d]].into_iter().for_each(|ends| add(ends, diagonal));
                    [[a, c], [d, b]].into_iter().for_each(|ends| add(ends, along));
                    [[a, d], [c, b]].into_iter().for_each(|ends| add(ends, across));
                }
                if material.bend_stiffness > 0.0 && Dihedral::has_angle(pose) {
                    // Grinspun and others, "Discrete shells", 2003. A free strip curls across its width,
                    // which leaves it 8/9 of that stiffness.
                    let shape =
                        pose[0].distance_squared(pose[1]) / (area(first.face) + area(other.face));
                    let stiffness = f64::from(material.bend_stiffness) * shape * 9.0 / 8.0;
                    let bend = Dihedral::new(hinge).with_compliance(compliance(stiffness));
                    bends.push(bend.with_damping(material.damping));
                }
            }
        }
        for (face, &[a, b, c]) in (0..).zip(&self.faces).filter(|(i, _)| !is_paired[*i as usize]) {
            for corner in [[a, b, c], [b, c, a], [c, a, b]] {
                // Van Gelder, "Approximate simulation of elastic membranes by triangulated spring
                // meshes", 1998.
                let [from, to, apex] = corners(&self.vertices, corner);
                let shape = area(face) / from.distance_squared(to).max(f64::MIN_POSITIVE);
                let stiffness = material.stiffness_along(to - from, apex - from) * shape;
                add([corner[0], corner[1]], stiffness);
            }
        }
        let edge = |(ends, stiffness)| {
            Edge::new(ends).with_compliance(compliance(stiffness)).with_damping(material.damping)
        };
        (springs.into_iter().map(edge).collect(), bends)
    }
}
