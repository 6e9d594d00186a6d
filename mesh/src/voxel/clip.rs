//! Cuts a tetrahedron into its part in each cell, exactly.
//!
//! Only the four faces are clipped. By the divergence theorem, the volume in a cell is that under
//! the patches inside it, plus a full prism for each patch higher in its column.

use glam::{DVec3, U8Vec3, UVec3};

use super::grid::{Cell, Grid};
use crate::spatial::Bounds;
use crate::tets::FACES;

/// The part of one tetrahedron in one cell. Its volume is zero if it merely touches the cell.
#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub(super) cell: Cell,
    /// The volume, in cells.
    pub(super) volume: f32,
    /// A bit for each face of the tetrahedron that passes through the cell.
    pub(super) faces: u8,
    /// The box of those faces within the cell, in 255ths.
    low: U8Vec3,
    high: U8Vec3,
}

impl Fragment {
    fn empty(cell: Cell) -> Self {
        Self { cell, volume: 0.0, faces: 0, low: U8Vec3::MAX, high: U8Vec3::ZERO }
    }

    fn cover(&mut self, points: &[DVec3]) {
        let (bounds, corner) = (Bounds::of(points.iter().copied()), self.cell.index().as_dvec3());
        self.low = self.low.min(((bounds.min - corner) * 255.0).as_u8vec3());
        self.high = self.high.max(((bounds.max - corner) * 255.0).as_u8vec3());
    }

    /// The box of the faces, in grid coordinates.
    pub(super) fn bounds(&self) -> Bounds {
        let point = |share: U8Vec3| self.cell.index().as_dvec3() + share.as_dvec3() / 255.0;
        Bounds { min: point(self.low), max: point(self.high) }
    }
}

/// A convex polygon. A triangle within six planes has nine corners; the rest allows for rounding.
#[derive(Clone, Copy, Default)]
struct Polygon {
    corners: [DVec3; 12],
    count: usize,
}

impl Polygon {
    fn corners(&self) -> &[DVec3] {
        &self.corners[..self.count]
    }

    fn push(&mut self, corner: DVec3) {
        if let Some(slot) = self.corners.get_mut(self.count) {
            *slot = corner;
            self.count += 1;
        }
    }

    /// Both sides get the same points on the plane, so their cells are always neighbours.
    fn split(&self, axis: usize, plane: f64) -> [Self; 2] {
        let mut sides = [Self::default(); 2];
        let Some(mut from) = self.corners().last().copied() else { return sides };
        for &to in self.corners() {
            let above = to[axis] >= plane;
            if above != (from[axis] >= plane) {
                let (high, low) = if above { (to, from) } else { (from, to) };
                let mut cut = high + (low - high) * ((high[axis] - plane) / (high - low)[axis]);
                cut[axis] = plane;
                sides.iter_mut().for_each(|side| side.push(cut));
            }
            sides[usize::from(above)].push(to);
            from = to;
        }
        sides
    }
}

/// The part of one face in one cell.
struct Patch {
    fragment: Fragment,
    /// The area projected along z, negative where the face points down.
    area: f64,
    /// The volume between the patch and the bottom of its cell, signed like the area.
    volume: f64,
}

pub(super) struct Clipper {
    grid: Grid,
    patches: Vec<Patch>,
}

impl Clipper {
    pub(super) fn new(grid: Grid) -> Self {
        Self { grid, patches: Vec::new() }
    }

    /// Appends the fragments, sorted by cell, of a tetrahedron given in grid coordinates.
    pub(super) fn cut(&mut self, corners: [DVec3; 4], fragments: &mut Vec<Fragment>) {
        let [a, b, c, d] = corners;
        let signed_volume = (b - a).cross(c - a).dot(d - a) / 6.0;
        let cell = self.grid.cell(a);
        if [b, c, d].iter().all(|&corner| self.grid.cell(corner) == cell) {
            let volume = signed_volume.abs() as f32;
            let mut whole = Fragment { volume, faces: 0b1111, ..Fragment::empty(cell) };
            whole.cover(&corners);
            return fragments.push(whole);
        }
        self.patches.clear();
        for (index, face) in FACES.iter().enumerate() {
            let mut triangle = Polygon::default();
            face.iter().for_each(|&corner| triangle.push(corners[corner]));
            self.slice(&triangle, 0, UVec3::ZERO, 1 << index);
        }
        self.patches.sort_by_key(|patch| patch.fragment.cell);
        let column_of = |patch: &Patch| patch.fragment.cell.index().truncate();
        for column in self.patches.chunk_by(|a, b| column_of(a) == column_of(b)) {
            let (mut cell, mut rest, mut area_above) = (column[0].fragment.cell, column, 0.0);
            while !rest.is_empty() {
                let (mut fragment, mut volume) = (Fragment::empty(cell), 0.0);
                while let [patch, later @ ..] = rest
                    && patch.fragment.cell == cell
                {
                    // The areas of a closed surface sum to zero in each column.
                    area_above -= patch.area;
                    volume += patch.volume;
                    fragment.faces |= patch.fragment.faces;
                    fragment.low = fragment.low.min(patch.fragment.low);
                    fragment.high = fragment.high.max(patch.fragment.high);
                    rest = later;
                }
                fragment.volume = ((volume + area_above) * signed_volume.signum()).max(0.0) as f32;
                fragments.push(fragment);
                cell = cell.next(2);
            }
        }
    }

    fn slice(&mut self, polygon: &Polygon, axis: usize, mut index: UVec3, face: u8) {
        if axis == 3 {
            return self.add_patch(polygon.corners(), index, face);
        }
        let layers = polygon.corners().iter().map(|corner| self.grid.layer(axis, corner[axis]));
        let (first, last) = layers.fold((u32::MAX, 0), |(a, b), at| (a.min(at), b.max(at)));
        let mut rest = polygon;
        let mut sides;
        for layer in first..last {
            sides = rest.split(axis, f64::from(layer + 1));
            index[axis] = layer;
            self.slice(&sides[0], axis + 1, index, face);
            rest = &sides[1];
        }
        index[axis] = last;
        self.slice(rest, axis + 1, index, face);
    }

    fn add_patch(&mut self, corners: &[DVec3], index: UVec3, face: u8) {
        let [first, others @ ..] = corners else { return };
        let (mut area, mut volume) = (0.0, 0.0);
        for pair in others.windows(2) {
            let part = 0.5 * (pair[0] - first).cross(pair[1] - first).z;
            area += part;
            volume += part * ((first.z + pair[0].z + pair[1].z) / 3.0 - f64::from(index.z));
        }
        let mut fragment = Fragment { faces: face, ..Fragment::empty(Cell::new(index)) };
        fragment.cover(corners);
        self.patches.push(Patch { fragment, area, volume });
    }
}
