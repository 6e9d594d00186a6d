//! Where a mesh is so gently curved that a soft face clears it if its vertices hover a little.
//!
//! A face that fits in a ball of radius `f` sinks into a crease of angle `θ` by at most `f θ / 2`, and into a
//! surface of curvature `k` by `k f² / 2`. Where that *lift* is small, the features are *blunt*: vertices keep
//! it as a distance, and faces are not tested. So the cost does not grow with a smooth mesh's detail.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::Facet;

/// The greatest lift, in radii of a face.
pub const MAX_LIFT: f32 = 0.3;
/// An edge that turns by more than twice this angle is sharp.
const MAX_SLOPE: f32 = 0.2;
/// A triangle that is longer than this many radii lifts nothing, or cloth would hover over flat ground.
const MAX_SIZE: f32 = 6.0;
/// A corner whose slope is this much over twice a neighbour's is on a lone crease.
const LONE_SLOPE: f32 = 0.02;

/// The radii of faces, from the first to the second, to which something is blunt.
pub type Radii = [f32; 2];
pub(super) const NEVER: Radii = [f32::MAX, 0.0];

pub(super) fn both([a, b]: Radii, [c, d]: Radii) -> Radii {
    [a.max(c), b.min(d)]
}

/// What the lift at one corner of a mesh follows from. With the slope `s` and the curvature `k` of `bend`, it is
/// `f max(s, k f + s / 4)`, up to [`MAX_LIFT`].
#[derive(Clone, Copy)]
pub struct Lift {
    /// Half the angle through which the surface turns there, and half its curvature in 1/m.
    pub bend: [f32; 2],
    /// The faces that it applies to.
    pub radii: Radii,
}

#[derive(Clone, Copy)]
struct Corner {
    bend: [f32; 2],
    /// The longest side of its triangles, and the width of those at its sharpest edge.
    size: f32,
    width: f32,
}

/// The corners of a mesh, which are matched by position.
pub(super) struct Corners {
    ids: FxHashMap<[u32; 3], usize>,
    of_facets: Vec<[usize; 3]>,
    corners: Vec<Corner>,
}

/// Files split vertices at their seams, so a corner is known by its position.
pub(super) fn key(point: Vec3) -> [u32; 3] {
    (point + Vec3::ZERO).to_array().map(f32::to_bits)
}

impl Corners {
    pub fn new(facets: &[Facet]) -> Self {
        let (mut ids, mut corners) = (FxHashMap::default(), Vec::new());
        let of_facet = |facet: &Facet| {
            let [a, b, c] = facet.corners;
            let size = a.distance(b).max(b.distance(c)).max(c.distance(a));
            facet.corners.map(|point| {
                let id = *ids.entry(key(point)).or_insert(corners.len());
                corners.resize(ids.len(), Corner { bend: [0.0; 2], size: 0.0, width: 0.0 });
                corners[id].size = corners[id].size.max(size);
                id
            })
        };
        let of_facets = facets.iter().map(of_facet).collect();
        Self { ids, of_facets, corners }
    }

    /// Records that the surface turns at a corner by twice `slope`, once in `width`.
    pub fn add_bend(&mut self, point: Vec3, slope: f32, width: f32) {
        let corner = &mut self.corners[self.ids[&key(point)]];
        corner.width =
            if slope > corner.bend[0] && width < f32::MAX { width } else { corner.width };
        corner.bend = [corner.bend[0].max(slope), corner.bend[1].max(slope / width)];
    }

    /// For each corner, the faces to which it is blunt.
    pub fn blunt_radii(&self) -> Vec<Radii> {
        let mut rings =
            Vec::from_iter(self.corners.iter().map(|corner| (corner.bend[0], corner.size)));
        for [corner, other] in self.neighbours() {
            let (ring, other) = (&mut rings[corner], self.corners[other]);
            *ring = (ring.0.min(other.bend[0]), ring.1.max(other.size));
        }
        let radii =
            |(&Corner { bend: [slope, curvature], width, .. }, (least, size)): (_, (f32, f32))| {
                // The lift reaches one ring of triangles from a lone crease, so a face must be no larger.
                let reach = if slope > 2.0 * least + LONE_SLOPE { width } else { f32::MAX };
                let high = reach.min((MAX_LIFT - slope / 4.0) / curvature);
                if slope > 0.0 && slope <= MAX_SLOPE { [size / MAX_SIZE, high] } else { NEVER }
            };
        self.corners.iter().zip(rings).map(radii).collect()
    }

    pub fn id(&self, point: Vec3) -> usize {
        self.ids[&key(point)]
    }

    /// The lifts at each triangle's corners. A corner also takes those of its blunt neighbours.
    pub fn lifts(&self, radii: &[Radii]) -> Vec<[Lift; 3]> {
        let mut lifts = vec![Lift { bend: [0.0; 2], radii: NEVER }; radii.len()];
        for [corner, other] in
            self.neighbours().filter(|&[_, other]| radii[other][0] <= radii[other][1])
        {
            let (lift, bend, [low, high]) =
                (&mut lifts[corner], self.corners[other].bend, radii[other]);
            lift.bend = [0, 1].map(|i| lift.bend[i].max(bend[i]));
            lift.radii = [lift.radii[0].min(low), lift.radii[1].max(high)];
        }
        self.of_facets.iter().map(|corners| corners.map(|corner| lifts[corner])).collect()
    }

    /// Each corner with itself, and with the others of its triangles.
    fn neighbours(&self) -> impl Iterator<Item = [usize; 2]> {
        self.of_facets.iter().flat_map(|corners| (0..9).map(|i| [corners[i / 3], corners[i % 3]]))
    }
}
