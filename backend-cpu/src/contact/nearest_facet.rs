//! The planes of a block of vertices on a hull or a mesh: each one's nearest triangle, with temporal coherence.
//!
//! A vertex keeps its triangle while no other can have come nearer. That saves time, and never changes a result.

use std::cell::Cell;

use glam::Vec3;
use pliant_core::internal::{
    BLOCK_VERTICES, ContactMaterial, Lift, MAX_LIFT, Obstacle, RECOVERY_DEPTH, Sides, TriangleBvh,
};

use super::bounds::load;
use super::plane_row::Candidate;
use super::wide_bvh::{Walk, within};
use super::witness::nearest_weights;
use crate::block::{Row, VectorRow, points_at, registers};
use crate::lanes::{Lanes, Point, Vector, set_bits};
use crate::solver::Member;

/// Distances this close count as equal: those of neighbours differ by rounding.
pub(super) const TOLERANCE: f32 = 1e-5;
/// A search looks this much further than it must, so that its result lasts, in m.
const SKIN: f32 = 5e-3;
/// Stands for no limit, and can be squared.
const FAR: f32 = 1e18;

/// What the last search for each vertex of a block found.
#[derive(Default)]
pub(crate) struct FacetCache {
    mesh: Cell<u64>,
    /// In the mesh's frame.
    point: VectorRow,
    /// The nearest triangle's index, or -1 for none.
    facet: Row,
    /// No other triangle is nearer than this to `point`.
    others: Row,
}

/// The triangles that may be nearest, each with its distance and the point's height over it.
pub(super) type Ties = Vec<(u32, [f32; 2])>;

/// How points lie to a triangle each.
pub(super) struct OnFacets<L> {
    /// From the nearest point.
    pub offset: Vector<L>,
    pub distance: L,
    pub weights: Vector<L>,
}

#[inline(always)]
pub(super) fn on_facets<L: Lanes>([a, b, c]: [Vector<L>; 3], point: Vector<L>) -> OnFacets<L> {
    let weights = nearest_weights([a, b, c], point, (b - a).cross(c - a));
    let offset = (point - a) - ((b - a) * weights.y + (c - a) * weights.z);
    OnFacets { offset, distance: offset.length_squared().sqrt(), weights }
}

#[inline(always)]
fn gather<L: Lanes>(vector: impl Fn(usize) -> Vec3) -> Vector<L> {
    Vector::split(L::gather(|lane| Point::from_array(vector(lane).extend(0.0).into()))).0
}

impl<L: Lanes> OnFacets<L> {
    /// Whether the point is well within the prism over its triangle.
    #[inline(always)]
    fn is_over(&self) -> L::Mask {
        L::splat(1e-3).less_than(self.weights.x.min(self.weights.y).min(self.weights.z))
    }
}

impl FacetCache {
    /// The triangle of the vertex in `lane`, or the first if it has none.
    #[inline(always)]
    fn index(&self, lane: usize) -> usize {
        self.facet.0[lane].get() as u32 as usize
    }

    #[inline(always)]
    fn measure<L: Lanes>(&self, mesh: &TriangleBvh, lane: usize, point: Vector<L>) -> OnFacets<L> {
        let mut corners = [Vector::zero(); 3];
        for (index, corner) in corners.iter_mut().enumerate() {
            *corner = gather(|i| mesh.facets[self.index(lane + i)].corners[index]);
        }
        let found = on_facets(corners, point);
        let is_absent = self.facet.load::<L>(lane).less_than(L::zero());
        OnFacets { distance: L::select(is_absent, L::splat(f32::MAX), found.distance), ..found }
    }

    /// The nearest triangle for one vertex, if that is within `limit`.
    #[inline(always)]
    pub(super) fn nearest<L: Lanes>(
        &self,
        lane: usize,
        mesh: &TriangleBvh,
        point: Vec3,
        limit: f32,
        ties: &mut Ties,
    ) -> Option<usize> {
        let at = Vector::<f32>::splat(point.into());
        let (mut distance, slack) = (self.measure(mesh, lane, at).distance, slack_at(at));
        if self.others_from(lane, at) < distance.min(limit) + slack {
            self.search::<L>(lane, mesh, point, [distance.min(limit), slack], ties);
            distance = self.measure(mesh, lane, at).distance;
        }
        (distance < limit).then(|| self.index(lane))
    }

    /// No triangle but the cached one is nearer than this to `point`.
    #[inline(always)]
    fn others_from<L: Lanes>(&self, lane: usize, point: Vector<L>) -> L {
        self.others.load::<L>(lane) - (point - self.point.load(lane)).length_squared().sqrt()
    }

    /// Finds the nearest triangle for one vertex, if that is within about `bound`.
    #[inline(always)]
    fn search<L: Lanes>(
        &self,
        lane: usize,
        mesh: &TriangleBvh,
        point: Vec3,
        [bound, slack]: [f32; 2],
        ties: &mut Ties,
    ) {
        let (wide, mut first, mut second) = (mesh.wide(), f32::MAX, bound + slack + SKIN);
        let (mut walk, mut radius) = (Walk::new(&wide.tree), second);
        ties.clear();
        while let Some((index, node)) = walk.next() {
            let mut children = within::<L>(node, point, radius);
            if !node.is_leaf {
                walk.descend(index, children);
                continue;
            } else if children == 0 {
                continue;
            }
            let mut over = 0;
            let ([a, b, c], distances, offsets, mut near) =
                (&wide.corners[index], Row::default(), VectorRow::default(), 0);
            for lane in registers::<L>() {
                let found = on_facets(
                    [load::<L>(a, lane), load(b, lane), load(c, lane)],
                    Vector::splat(point.into()),
                );
                near |= L::bits(found.distance.less_than(L::splat(radius))) << lane;
                over |= L::bits(found.is_over()) << lane;
                distances.store(lane, found.distance);
                offsets.store(lane, found.offset);
            }
            children &= near;
            for child in set_bits(children) {
                let (facet, distance) = (node.children[child], distances.load::<f32>(child));
                (first, second) = (first.min(distance), second.min(first.max(distance)));
                if distance <= first + TOLERANCE {
                    let normal = Vector::splat(mesh.facets[facet as usize].normal.into());
                    let height = offsets.load::<f32>(child).dot(normal);
                    // On a hull such a triangle wins any tie, since `consider_facets` keeps it without a search.
                    let wins =
                        mesh.sides == Sides::Solid && over >> child & 1 == 1 && height > -TOLERANCE;
                    ties.push((facet, [distance, if wins { f32::MAX } else { height }]));
                }
            }
            second = second.min(first + slack + SKIN);
            radius = second.max(first.min(bound) + slack);
        }
        // At an active edge, only the triangle that faces the point best tells its side.
        let tied = ties.iter().filter(|(_, [distance, _])| *distance <= first + TOLERANCE);
        let best = tied.max_by(|a, b| a.1[1].total_cmp(&b.1[1]));
        self.point.store(lane, Vector::<f32>::splat(point.into()));
        self.facet.store(lane, best.map_or(-1.0, |best| best.0 as f32));
        self.others
            .store(lane, if second <= first + TOLERANCE { first.min(second) } else { second });
    }
}

/// Covers ties, and the rounding of boxes.
#[inline(always)]
fn slack_at<L: Lanes>(point: Vector<L>) -> L {
    L::splat(3.0 * TOLERANCE) + L::splat(2e-6) * point.x.abs().max(point.y.abs()).max(point.z.abs())
}

impl<'a> Member<'a> {
    /// A block's cache for a mesh. If it has none, it takes over the one at `spare`.
    #[inline]
    pub(super) fn facet_cache(
        self,
        block: usize,
        mesh: &TriangleBvh,
        spare: usize,
    ) -> &'a FacetCache {
        let (caches, id) = (&self.body.facet_caches[block], mesh.wide().id);
        let cache =
            caches.iter().find(|cache| cache.mesh.get() == id).unwrap_or(&caches[spare % 2]);
        for lane in (0..BLOCK_VERTICES).filter(|_| cache.mesh.get() != id) {
            cache.facet.store(lane, -1.0);
            cache.others.store(lane, 0.0);
            cache.point.store(lane, Vector::<f32>::zero());
        }
        cache.mesh.set(id);
        cache
    }

    /// Offers a block's vertices their planes on an obstacle that has triangles.
    #[inline(always)]
    pub(super) fn consider_facets<L: Lanes>(
        self,
        block: usize,
        index: u32,
        spare: usize,
        ties: &mut Ties,
    ) {
        let obstacle = &self.body.input.obstacles[index as usize];
        let Some(mesh) = obstacle.leaf_shape.facets.as_ref().filter(|mesh| !mesh.facets.is_empty())
        else {
            return;
        };
        let (cache, [x, y, z]) =
            (self.facet_cache(block, mesh, spare), obstacle.axes.to_cols_array_2d());
        let (x, y, z) = (Vector::<L>::splat(x), Vector::<L>::splat(y), Vector::<L>::splat(z));
        for lane in registers::<L>() {
            let vertices @ (position, inv_mass) = points_at::<L>(&self.body.points, block, lane);
            let offset = position - Vector::splat(obstacle.centre.into());
            let point = Vector::new(offset.dot(x), offset.dot(y), offset.dot(z));
            let (limit, mut found) =
                (limit_of(obstacle, mesh, point), cache.measure(mesh, lane, point));
            let (mut others, mut slack) = (cache.others_from(lane, point), slack_at(point));
            let mut bound = found.distance.min(limit);
            let mut is_stale = others.less_than(bound + slack) & L::zero().less_than(inv_mass);
            let mut face = gather::<L>(|i| mesh.facets[cache.index(lane + i)].normal);
            if mesh.sides == Sides::Solid {
                // A hull lies behind each triangle. So none is nearer to a point over one, or than its plane is.
                let height = found.offset.dot(face);
                let is_nearest = found.is_over()
                    & L::splat(-TOLERANCE).less_than(height)
                    & found.distance.less_than(L::splat(FAR));
                let is_known = is_nearest | (limit + slack).less_than(height);
                is_stale = is_stale
                    & L::select(is_known, L::splat(1.0), L::zero()).less_than(L::splat(0.5));
            }
            if L::any(is_stale) {
                let Vector { mut x, mut y, mut z } = point;
                for i in set_bits(L::bits(is_stale)) {
                    let point = Vec3::new(x.values_mut()[i], y.values_mut()[i], z.values_mut()[i]);
                    cache.search::<L>(
                        lane + i,
                        mesh,
                        point,
                        [bound.values_mut()[i], slack.values_mut()[i]],
                        ties,
                    );
                }
                found = cache.measure(mesh, lane, point);
                others = L::select(is_stale, cache.others.load(lane), others);
                face = gather::<L>(|i| mesh.facets[cache.index(lane + i)].normal);
            }
            let (mut distance, normal) = signed(mesh.sides, &found, face);
            let mut counts = found.distance.less_than(limit);
            if mesh.sides != Sides::Solid {
                counts = counts & L::splat(-RECOVERY_DEPTH).less_than(distance);
            }
            if obstacle.lifted_radius > 0.0 {
                let lifts = &obstacle.leaf_shape.convex_features().lifts;
                for (corner, weight) in
                    [found.weights.x, found.weights.y, found.weights.z].into_iter().enumerate()
                {
                    distance = distance
                        - weight
                            * lift::<L>(
                                |i| lifts[cache.index(lane + i)][corner],
                                obstacle.lifted_radius,
                            );
                }
            }
            let distance = L::select(counts, distance, L::splat(f32::MAX));
            let normal =
                Vector::select(counts, x * normal.x + y * normal.y + z * normal.z, Vector::zero());
            let mut candidate = Candidate::new((distance, normal), obstacle.contact_material);
            for i in (0..L::WIDTH).filter(|_| mesh.wide().has_materials) {
                let Some(material) = mesh.facets[cache.index(lane + i)].material else { continue };
                let ContactMaterial { friction, static_friction, restitution } =
                    self.body.input.contact_material.on(material);
                for (row, value) in
                    candidate.material.iter_mut().zip([friction, static_friction, restitution])
                {
                    row.values_mut()[i] = value;
                }
            }
            let planes = &self.scratch.planes[block];
            let gap = planes.gap.load::<L>(lane);
            planes.consider(
                lane,
                vertices,
                candidate,
                [index as f32, obstacle.clearance, obstacle.reach],
                true,
            );
            let is_nearer = planes.gap.load::<L>(lane).less_than(gap);
            planes
                .facet
                .store(lane, L::select(is_nearer, cache.facet.load(lane), planes.facet.load(lane)));
            // A hull lies behind each of its tangent planes, so only a mesh has more to meet.
            if mesh.sides != Sides::Solid {
                let other_gap = L::select(counts, others, others.min(found.distance))
                    - L::splat(obstacle.clearance);
                planes.other_gap.store(lane, other_gap.min(planes.other_gap.load(lane)));
            }
        }
    }
}

/// How far to search from each point. A vertex is brought out of any depth of a hull, and from a little behind a mesh.
#[inline(always)]
fn limit_of<L: Lanes>(obstacle: &Obstacle, mesh: &TriangleBvh, point: Vector<L>) -> L {
    if mesh.sides != Sides::Solid {
        return L::splat(obstacle.reach.clamp(RECOVERY_DEPTH, FAR));
    }
    let bounds = mesh.tree.bounds();
    let Vector { x, y, z } =
        (Vector::splat(bounds.min.into()) - point).max(point - Vector::splat(bounds.max.into()));
    L::select(
        x.max(y).max(z).less_than(L::zero()),
        L::splat(FAR),
        L::splat(obstacle.reach.min(FAR)),
    )
}

/// The distance and the normal, as `TriangleBvh::nearest` gives them. `face` is the triangle's normal.
#[inline(always)]
pub(super) fn signed<L: Lanes>(
    sides: Sides,
    &OnFacets { offset, distance, .. }: &OnFacets<L>,
    face: Vector<L>,
) -> (L, Vector<L>) {
    let height = offset.dot(face);
    let is_over_face = distance.less_than(height.abs() * L::splat(1.001) + L::splat(TOLERANCE));
    let (mut over, mut beside) = ((height, face), (distance, offset * (L::splat(1.0) / distance)));
    if sides == Sides::Both {
        over = (distance, Vector::select(height.less_than(L::zero()), -face, face));
    } else if sides == Sides::Front {
        // Behind a hollow fold, or nearly behind a rim.
        let is_behind = height.less_than(L::splat(-0.7) * distance);
        beside = (
            L::select(is_behind, -distance, distance),
            Vector::select(is_behind, -beside.1, beside.1),
        );
    }
    (L::select(is_over_face, over.0, beside.0), Vector::select(is_over_face, over.1, beside.1))
}

/// The lift of one corner in each lane, for faces of this radius.
#[inline(always)]
pub(super) fn lift<L: Lanes>(corner: impl Fn(usize) -> Lift, radius: f32) -> L {
    let packed = |Lift { bend, radii }| Point::from_array([bend[0], bend[1], radii[0], radii[1]]);
    let ([slope, curvature, low, high], radius) =
        (L::gather(|lane| packed(corner(lane))), L::splat(radius));
    let share = slope.max(curvature * radius + slope * L::splat(0.25)).min(L::splat(MAX_LIFT));
    L::select(radius.less_than(low) | high.less_than(radius), L::zero(), share * radius)
}
