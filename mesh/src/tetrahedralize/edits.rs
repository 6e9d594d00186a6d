//! Local mesh operations, after Klingner and Shewchuk, "Aggressive tetrahedral mesh improvement",
//! 2007. Each returns an edit only if the quality of its worst tetrahedron is above `floor`.

use glam::DVec3;

use super::editable::{Edit, EditableMesh, OUTSIDE, faces, facing};
use super::geometry::{at, quality, quality_gradient, rounded};

const MAX_RING: usize = 10;
const MAX_CAVITY: usize = 24;

impl EditableMesh {
    /// Edge removal: finds the best tetrahedra that fill the space round an edge without it. On the
    /// boundary this flips the edge, and peels off a tetrahedron that has both its faces.
    pub(super) fn remove_edge(&self, [a, b]: [u32; 2], floor: f64) -> Option<Edit> {
        let removed: Vec<_> = self.sharing([a, b]).take(MAX_RING + 1).collect();
        let mut ring = self.ring([a, b], &removed)?;
        let pair = |[x, y, z]: [u32; 3]| [[x, y, z, b], [x, z, y, a]];
        let mut added = Vec::new();
        if let Some(ghost) = ring.iter().position(|&vertex| vertex == OUTSIDE) {
            ring.rotate_left(ghost + 1);
            ring.pop();
            added.extend(pair([ring[0], ring[ring.len() - 1], OUTSIDE]));
        }
        // The best triangulation of the ring from i to j, and its apex over them (Klincsek 1980).
        let mut best = [[(f64::INFINITY, 0); MAX_RING]; MAX_RING];
        for (i, j) in (0..ring.len()).rev().flat_map(|i| (i + 2..ring.len()).map(move |j| (i, j))) {
            best[i][j] = (floor, 0);
            for k in i + 1..j {
                let mut lowest = best[i][k].0.min(best[k][j].0);
                for tet in pair([ring[i], ring[k], ring[j]]) {
                    if lowest > best[i][j].0 {
                        lowest = lowest.min(self.quality_of(tet));
                    }
                }
                if lowest > best[i][j].0 {
                    best[i][j] = (lowest, k);
                }
            }
        }
        let quality = Some(best[0][ring.len() - 1].0).filter(|&quality| quality > floor)?;
        let mut spans = vec![(0, ring.len() - 1)];
        while let Some((i, j)) = spans.pop() {
            if j > i + 1 {
                let k = best[i][j].1;
                added.extend(pair([ring[i], ring[k], ring[j]]));
                spans.extend([(i, k), (k, j)]);
            }
        }
        Some(Edit { removed, added, point: None, quality })
    }

    /// The other vertices of the tetrahedra round an edge, anticlockwise as seen from `b`.
    fn ring(&self, [a, b]: [u32; 2], tets: &[u32]) -> Option<Vec<u32>> {
        if !(3..=MAX_RING).contains(&tets.len()) {
            return None;
        }
        let mut steps = [[0; 2]; MAX_RING];
        for (step, &tet) in steps.iter_mut().zip(tets) {
            let face = facing(self.tets[tet as usize], b)?;
            let corner = face.iter().position(|&vertex| vertex == a)?;
            *step = [face[(corner + 1) % 3], face[(corner + 2) % 3]];
        }
        let mut ring = vec![steps[0][0]];
        while ring.len() < tets.len() {
            let step = steps[..tets.len()].iter().find(|step| Some(&step[0]) == ring.last())?;
            ring.push(Some(step[1]).filter(|next| !ring.contains(next))?);
        }
        Some(ring)
    }

    /// Merges the vertex `from` into its neighbour `to`.
    pub(super) fn collapse(&self, from: u32, to: u32, floor: f64) -> Option<Edit> {
        let kept = self.star(from).iter().map(|&tet| self.tets[tet as usize]);
        let added = kept.filter(|tet| !tet.contains(&to)).map(|tet| renamed(tet, from, to));
        let worse =
            |lowest: f64, tet| Some(lowest.min(self.quality_of(tet))).filter(|&q| q > floor);
        let quality = added.clone().try_fold(f64::INFINITY, worse)?;
        Some(Edit {
            removed: self.star(from).to_vec(),
            added: added.collect(),
            point: None,
            quality,
        })
    }

    /// Cuts an edge in half, whatever that does to quality.
    pub(super) fn bisect(&self, edge: [u32; 2]) -> Edit {
        let [a, b] = at(&self.points, edge);
        let point = rounded(a.midpoint(b));
        let removed: Vec<_> = self.sharing(edge).collect();
        let halves = removed.iter().flat_map(|&tet| edge.map(|end| (self.tets[tet as usize], end)));
        let bases = halves.clone().filter_map(|(tet, end)| facing(tet, end));
        let qualities = bases.map(|base| self.cone_quality(base, point));
        let quality = qualities.fold(f64::INFINITY, f64::min);
        let added = halves.map(|(tet, end)| renamed(tet, end, self.spare_vertex())).collect();
        Edit { removed, added, point: Some(point), quality }
    }

    /// Joins `apex`, a corner of `tet` or the spare vertex at `point`, to the walls of a cavity
    /// that grows from `tet` through its worst wall. The boundary stays as it is.
    pub(super) fn cone(&self, tet: u32, apex: u32, point: DVec3, floor: f64) -> Option<Edit> {
        let (mut cavity, mut walls) = (Vec::new(), Vec::<(f64, [u32; 3], u32)>::new());
        let mut best: Option<Edit> = None;
        let mut next = tet;
        while cavity.len() < MAX_CAVITY && !self.tets[next as usize].contains(&OUTSIDE) {
            cavity.push(next);
            for [a, b, c] in faces(self.tets[next as usize]) {
                let same = |wall: &[u32; 3]| [a, b, c].iter().all(|vertex| wall.contains(vertex));
                if let Some(shared) = walls.iter().position(|wall| same(&wall.1)) {
                    walls.swap_remove(shared);
                } else if ![a, b, c].contains(&apex) {
                    walls.push((self.cone_quality([a, c, b], point), [a, c, b], next));
                }
            }
            let &(quality, wall, owner) = walls.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
            if quality > best.as_ref().map_or(floor, |best| best.quality) {
                let added = walls.iter().map(|&(_, [a, b, c], _)| [a, b, c, apex]).collect();
                let point = (apex == self.spare_vertex()).then_some(point);
                best = Some(Edit { removed: cavity.clone(), added, point, quality });
            } else if best.is_some() {
                break;
            }
            next = self.sharing(wall).find(|&other| other != owner)?;
        }
        best
    }

    /// Moves a vertex up the gradient of its worst tetrahedra, to where `confine` lets it go.
    pub(super) fn relocate(
        &self,
        vertex: u32,
        confine: impl Fn(DVec3) -> DVec3,
        floor: f64,
    ) -> Option<Edit> {
        let star = || self.star(vertex).iter().map(|&tet| self.tets[tet as usize]);
        let bases = star().filter(|tet| !tet.contains(&OUTSIDE)).filter_map(|t| facing(t, vertex));
        let bases: Vec<_> = bases.map(|base| at(&self.points, base)).collect();
        let mut point = self.points[vertex as usize];
        let mut lowest = self.min_quality(self.star(vertex));
        let lengths = bases.as_flattened().iter().map(|corner| corner.distance_squared(point));
        let mut step = 0.3 * lengths.fold(f64::INFINITY, f64::min).sqrt();
        for _ in 0..4 {
            let gradient = |&[a, b, c]: &[DVec3; 3]| {
                let weight = lowest.max(1e-9) / quality([a, b, c, point]).max(1e-9);
                weight * weight * weight * quality_gradient([a, b, c, point])
            };
            let direction = bases.iter().map(gradient).sum::<DVec3>().normalize_or_zero();
            let better = (0..3).find_map(|_| {
                let trial = rounded(confine(point + step * direction));
                let worse = |worst: f64, &[a, b, c]: &[DVec3; 3]| {
                    Some(worst.min(quality([a, b, c, trial]))).filter(|&worst| worst > lowest)
                };
                let worst = bases.iter().try_fold(f64::INFINITY, worse);
                step *= if worst.is_some() { 1.0 } else { 0.4 };
                Some((trial, worst?))
            });
            let Some(better) = better else { break };
            (point, lowest) = better;
        }
        (lowest > floor).then(|| Edit {
            removed: self.star(vertex).to_vec(),
            added: star().map(|tet| renamed(tet, vertex, self.spare_vertex())).collect(),
            point: Some(point),
            quality: lowest,
        })
    }

    fn cone_quality(&self, base: [u32; 3], apex: DVec3) -> f64 {
        if base.contains(&OUTSIDE) {
            return f64::INFINITY;
        }
        let [a, b, c] = at(&self.points, base);
        quality([a, b, c, apex])
    }
}

fn renamed(tet: [u32; 4], from: u32, to: u32) -> [u32; 4] {
    tet.map(|vertex| if vertex == from { to } else { vertex })
}
