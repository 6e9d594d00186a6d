//! Removes almost empty cells, whose light, weak vertices would yield under a contact. Material
//! moves to a neighbour where it can, so that the centre of mass stays.

use glam::DVec3;

use super::pieces::Pieces;
use crate::spatial::Bounds;

/// A piece that fills less than this may be dropped.
const SLIGHT_FILL: f64 = 0.1;
/// How far outside its cell a piece may carry the surface, in cells.
const MAX_OVERHANG: f64 = 0.2;
/// The least fill, as a share of the mean: a body that is thin all over has no weak spot.
const FLOOR: f64 = 0.4;
/// The relative rounding error of a fill. Volumes are summed from `f32`, and positions often come from it.
const ROUNDING: f64 = 2e-6;
/// Dropping one piece can free another.
const PASSES: usize = 3;
/// Bounds the search round a piece, where a cell has very many.
const MAX_NEARBY: usize = 64;

impl Pieces {
    /// Gives slight pieces to a neighbour that has room and that they barely overhang.
    pub(super) fn drop_slight(&mut self) {
        let mut slight: Vec<_> = self.kept().filter(|&p| self.all[p].fill < SLIGHT_FILL).collect();
        slight.sort_by(|&a, &b| self.all[a].fill.total_cmp(&self.all[b].fill));
        // An empty piece only touches material, which the pieces that hold it carry anyway.
        let empty = ROUNDING * self.all.iter().map(|piece| piece.fill).fold(0.0, f64::max);
        for piece in self.all.iter_mut().filter(|piece| piece.fill < empty) {
            piece.reach = Bounds::of([]);
        }
        let mut nearby = Vec::new();
        for _ in 0..PASSES {
            slight.retain(|&piece| {
                let Some(host) = self.find_host(piece, &mut nearby) else { return true };
                let (fill, reach) = (self.all[piece].fill, self.all[piece].reach);
                self.all[piece].host = Some(host as u32);
                self.all[host].fill += fill;
                self.all[host].reach = self.all[host].reach.union(reach);
                false
            });
        }
    }

    fn find_host(&self, index: usize, nearby: &mut Vec<usize>) -> Option<usize> {
        let piece = &self.all[index];
        nearby.clear();
        nearby.push(self.linked(index).next()?);
        let mut visited = 0;
        while visited < nearby.len() && nearby.len() < MAX_NEARBY {
            for other in self.linked(nearby[visited]) {
                let steps = self.all[other].cell.index().chebyshev_distance(piece.cell.index());
                if steps <= 1 && other != index && !nearby.contains(&other) {
                    nearby.push(other);
                }
            }
            visited += 1;
        }
        // A piece that connects its neighbours stays, however slight.
        if piece.fill >= SLIGHT_FILL || !self.linked(index).all(|other| nearby.contains(&other)) {
            return None;
        }
        let fits = |&host: &usize| {
            let corner = self.all[host].cell.index().as_dvec3();
            let overhang = (corner - piece.reach.min).max(piece.reach.max - corner - DVec3::ONE);
            overhang.max_element() <= MAX_OVERHANG
                && self.all[host].fill + piece.fill <= 1.0 + ROUNDING
        };
        let hosts = nearby.iter().copied().filter(fits);
        hosts.max_by(|&a, &b| self.all[a].fill.total_cmp(&self.all[b].fill))
    }

    /// Raises every fill to a floor, and makes them sum to `volume`, in cells.
    pub(super) fn level(&mut self, volume: f64) {
        let kept: Vec<_> = self.kept().collect();
        let floor = FLOOR * volume / kept.len() as f64;
        self.borrow_up_to(floor, &kept);

        // What neighbours cannot lend comes from all that are above the floor.
        let surplus: f64 = kept.iter().map(|&piece| (self.all[piece].fill - floor).max(0.0)).sum();
        let scale = (1.0 - FLOOR) * volume / surplus.max(f64::MIN_POSITIVE);
        for &piece in &kept {
            let fill = &mut self.all[piece].fill;
            *fill = floor + scale * (*fill - floor).max(0.0);
        }
    }

    /// Moves fill from neighbours to pieces below `floor`, in one Jacobi pass so that a symmetric
    /// body stays so. No piece gives over half of its surplus.
    fn borrow_up_to(&mut self, floor: f64, kept: &[usize]) {
        let surplus: Vec<_> = self.all.iter().map(|piece| piece.fill - floor).collect();
        let mut transfers = Vec::new();
        let mut asked = vec![0.0; surplus.len()];
        for &piece in kept.iter().filter(|&&piece| surplus[piece] < 0.0) {
            let lenders = self.linked(piece).filter(|&other| surplus[other] > 0.0);
            let total: f64 = lenders.clone().map(|lender| surplus[lender]).sum();
            for lender in lenders {
                let amount = -surplus[piece] * surplus[lender] / total;
                asked[lender] += amount;
                transfers.push((lender, piece, amount));
            }
        }
        for (lender, piece, amount) in transfers {
            let granted = amount * (0.5 * surplus[lender] / asked[lender]).min(1.0);
            self.all[lender].fill -= granted;
            self.all[piece].fill += granted;
        }
    }
}
