//! The cell of a grid as one finite element, in place of its five tetrahedra.
//!
//! It has the mean strain of the cell, and so one volume and not five, which would lock. Its *hourglass
//! modes*, which change no mean strain, are as stiff as a beam's bending (Belytschko and Bindeman,
//! "Assumed strain stabilization of the eight node hexahedral element", 1993).

use glam::{DMat3, DVec3};

use super::element::{Deformation, Strain};
use crate::vertex::corners;
use crate::{Tetrahedron, Vertex};

/// How many tetrahedra a cell has.
pub(crate) const CELL_TETRAHEDRA: usize = 5;

/// A cell that is bent by more than this strain is *folded*, and has no volume constraint. That would keep it so.
pub const FOLDED_STRAIN: f32 = 0.5;

/// The stiffness of the mode xyz, over `E V` times the squared gradient. No bending or torsion has this mode, so it is
/// nearly rigid, which keeps single contacts from denting a soft surface.
pub const XYZ_SHARE: f32 = 3.0;

/// That of the material itself. A broken or folded cell needs it to get back into shape.
pub const BROKEN_XYZ_SHARE: f32 = 1.0 / 27.0;

/// How far a corner may be from that of a box, in its shortest sides.
const TOLERANCE: f64 = 1e-3;

/// Five tetrahedra that fill a box with one material.
///
/// Its state is kept in their [`Strain`]s. The first is the mean. The second and third hold eight times
/// the amplitudes of the hourglass modes, in m: for each axis the bending towards the next axis, then that
/// towards the one before, and then the twist about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hexahedron {
    /// Bits 0, 1 and 2 of the index are along its own right-handed axes.
    pub vertices: [u32; 8],
    /// The middle tetrahedron. Those at the corners 1, 2, 4 and 7 follow it, in any order.
    pub first: u32,
}

/// The constants of one hexahedron.
#[derive(Clone, Copy, Debug)]
pub struct HexahedronData {
    /// The gradient of a corner's trilinear weight at the centre, in 1/m.
    pub gradient: [f32; 3],
    /// `2 mu V`, `lambda V` and `E V`, in J.
    pub stiffness: [f32; 3],
    /// The ratio of viscosity to stiffness, in s.
    pub damping: f32,
}

impl HexahedronData {
    /// All its numbers, in the order of the fields.
    pub fn to_array(&self) -> [f32; 7] {
        let ([x, y, z], [shear, bulk, young]) = (self.gradient, self.stiffness);
        [x, y, z, shear, bulk, young, self.damping]
    }
}

impl Hexahedron {
    /// The cells that are still whole, in order. The others stay tetrahedra.
    pub fn find_all(tetrahedra: &[Tetrahedron], vertices: &[Vertex]) -> Vec<Self> {
        let fives = (0..).zip(tetrahedra.array_windows());
        fives.filter_map(|(first, five)| Self::find(first, five, vertices)).collect()
    }

    fn find(first: u32, five: &[Tetrahedron; CELL_TETRAHEDRA], all: &[Vertex]) -> Option<Self> {
        let [middle, tips @ ..] = five;
        let is_alike = |tip: &Tetrahedron| {
            !tip.begins_cell && (tip.material, tip.fill) == (middle.material, middle.fill)
        };
        if !(middle.begins_cell && tips.iter().all(is_alike)) {
            return None;
        }
        // Each tip has three of the middle's vertices, and is opposite the fourth.
        let opposite = |corner: u32| {
            let tip = tips.iter().find(|tip| !tip.vertices.contains(&corner))?;
            let mut own = tip.vertices.into_iter().filter(|v| !middle.vertices.contains(v));
            own.next().filter(|_| own.next().is_none())
        };
        // The middle is positive, as the corners 0, 5, 3 and 6 are.
        let [a, b, c, d] = middle.vertices;
        let vertices = [a, opposite(d)?, opposite(b)?, c, opposite(c)?, b, d, opposite(a)?];
        let (cell, pose) = (Self { vertices, first }, corners(all, vertices));
        let [x, y, z] = [0b001, 0b010, 0b100].map(|axes| mode(pose, axes) / 4.0);
        let slack = TOLERANCE * x.length().min(y.length()).min(z.length());
        let is_square =
            |(a, b): (DVec3, DVec3)| a.dot(b).abs() < TOLERANCE * a.length() * b.length();
        let is_flat = |axes| mode(pose, axes).length() < 8.0 * slack;
        let is_box = [(x, y), (y, z), (z, x)].into_iter().all(is_square)
            && [0b011, 0b110, 0b101, 0b111].into_iter().all(is_flat);
        is_box.then_some(cell)
    }

    pub fn tetrahedra(&self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + CELL_TETRAHEDRA
    }

    /// Its sides, in m.
    pub fn size(&self, vertices: &[Vertex]) -> DVec3 {
        let pose = corners(vertices, self.vertices);
        DVec3::from([0b001, 0b010, 0b100].map(|axes| mode(pose, axes).length() / 4.0))
    }

    /// `middle` is its first tetrahedron.
    pub fn data(&self, middle: &Tetrahedron, vertices: &[Vertex]) -> HexahedronData {
        let (size, material) = (self.size(vertices), middle.material);
        let (volume, [shear, bulk]) =
            (size.element_product() * f64::from(middle.fill), material.moduli());
        HexahedronData {
            gradient: (0.25 / size).as_vec3().into(),
            stiffness: [shear, bulk, material.youngs_modulus.into()].map(|k| (k * volume) as f32),
            damping: material.damping,
        }
    }

    /// The mean deformation in `pose`. `built` has its rest shape.
    pub fn deformation(&self, built: &[Vertex], pose: [DVec3; 8]) -> Deformation {
        let [x, y, z] = [0b001, 0b010, 0b100].map(|axes| mode(pose, axes));
        Deformation::new(DMat3::from_cols(x, y, z) * DMat3::from_diagonal(0.25 / self.size(built)))
    }

    /// The state that it would have after a long time in `pose`.
    pub fn strains(&self, built: &[Vertex], pose: [DVec3; 8]) -> [Strain; CELL_TETRAHEDRA] {
        let mean = self.deformation(built, pose);
        let local = |axes| (mean.rotation.transpose() * mode(pose, axes)).as_vec3();
        let [xy, yz, zx] = [0b011, 0b110, 0b101].map(local);
        let bends = [xy.x, yz.y, zx.z, zx.x, xy.y, yz.z, 0.0];
        let twists = [yz.x, zx.y, xy.z, 0.0, 0.0, 0.0, 0.0];
        [mean.strain(), bends, twists, [0.0; 7], [0.0; 7]]
    }

    /// The strain that gives the stress at the centre of one of its tetrahedra, from its `state`.
    pub fn strain_in(&self, part: &Tetrahedron, built: &[Vertex], state: &[Strain]) -> Strain {
        let corners = (0..8).filter(|&corner| part.vertices.contains(&self.vertices[corner]));
        let place: DVec3 = corners.map(signs).sum::<DVec3>() / 4.0;
        let (place, gradient) = (place.as_vec3(), (0.25 / self.size(built)).as_vec3());
        let (mut strain, bends, twists) = (state[0], state[1], state[2]);
        let bent: f32 = (0..6).map(|i| bends[i] * gradient[i % 3]).map(|part| part * part).sum();
        if bent > FOLDED_STRAIN * FOLDED_STRAIN {
            strain[6] = 0.0;
        }
        for i in 0..3 {
            let (j, k) = ((i + 1) % 3, (i + 2) % 3);
            // Bending leaves the sides free, so its modulus is `E` and not `2 mu`.
            let bend = (bends[i] * place[j] + bends[3 + i] * place[k]) * gradient[i];
            strain[i] += bend * (1.0 + part.material.poissons_ratio);
            strain[3 + i] += (twists[i] * gradient[j] + twists[j] * gradient[i]) * place[k] / 2.0;
        }
        strain
    }
}

/// A corner's place in a cube from -1 to 1.
fn signs(corner: usize) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 }))
}

/// The sum of the corners, each times its signs along the axes that have a bit in `axes`.
fn mode(pose: [DVec3; 8], axes: usize) -> DVec3 {
    let sign =
        |corner: usize| if (axes & !corner).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    (0..8).map(|corner| (pose[corner] - pose[0]) * sign(corner)).sum()
}
