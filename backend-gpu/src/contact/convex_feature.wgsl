// CCD of a patch (a face or rope edge) against a collider's corner, convex edge or axis, by conservative
// advancement. The CPU's convex_feature.rs gives the reasons.

const CONE_MARGIN = 0.05;

struct ConvexFeature {
    start: vec3f,
    end: vec3f,
    outwards: vec3f,
    inside: vec3f,
    material: vec3f,
    radii: vec2f,
    spread: f32,
}

// The closest points of a patch and a feature.
struct Witness {
    weights: vec3f,
    point: vec3f,
    radius: f32,
    normal: vec3f,
    is_inner: bool,
    room: f32,
}

fn convex_feature_at(at: u32) -> ConvexFeature {
    let rest = surface_vector(at + 15u);
    return ConvexFeature(
        surface_vector(at), surface_vector(at + 3u), surface_vector(at + 6u), surface_vector(at + 9u),
        surface_vector(at + 12u), rest.xy, rest.z,
    );
}

// Whether the lift of the vertices keeps the body's faces off the feature.
fn is_blunt(obstacle: Obstacle, at: u32) -> bool {
    let radii = surface_vector(at + 18u);
    return radii.x <= obstacle.lifted_radius && obstacle.lifted_radius <= radii.y;
}

// A point is tested against the whole patch, with `side` as `NONE`, and a segment against one side.
fn sweep_convex_feature(feature: ConvexFeature, start: mat3x3f, end: mat3x3f, side: u32, radius: f32) -> Hit {
    var corners = start;
    for (var advance = 0u; advance <= ADVANCES; advance++) {
        let found = witness(feature, corners, side);
        let level = found.radius + radius;
        let gap = dot(found.normal, corners * found.weights - found.point) - level;
        let depth = level - dot(found.normal, end * found.weights - found.point);
        if depth < -SLOP {
            break;
        }
        if gap > SLOP && depth > 0.0 && advance < ADVANCES {
            corners += (end - corners) * (gap / (gap + depth));
            continue;
        }
        let old_depth = level - dot(found.normal, start * found.weights - found.point);
        var is_real = found.is_inner || (side == NONE && largest_component(found.weights) < 1.0);
        if any(feature.outwards != vec3f()) {
            let is_ahead = dot(found.normal, feature.outwards) >= feature.spread - CONE_MARGIN;
            let deepest = min(found.room, dot(found.normal, found.point - feature.inside));
            is_real = found.is_inner && is_ahead && old_depth <= radius + deepest + SLOP;
        }
        if is_real {
            let point = found.point + found.normal * found.radius;
            return Hit(point, found.normal, depth, old_depth, found.weights, feature.material);
        }
        break;
    }
    return MISS;
}

fn witness(feature: ConvexFeature, corners: mat3x3f, side: u32) -> Witness {
    const ON_RIM = 1e-4;
    const MIN_ROOM = 0.05;

    let axis = feature.end - feature.start;
    let is_sharp = any(feature.outwards != vec3f());
    var found = Witness(vec3f(), feature.start, feature.radii.x, vec3f(), false, HUGE);
    var soft: vec3f;
    var across: vec3f;
    if side != NONE {
        let at_first = select(vec3f(), vec3(1.0), vec3(side) == vec3(0u, 1u, 2u));
        let first = corners * at_first;
        let side_vector = corners * at_first.zxy - first;
        let offset = feature.start - first;
        across = cross(side_vector, axis);
        let squared = max(dot(across, across), TINY);
        let unbounded = dot(cross(offset, side_vector), across) / squared;
        let share = along_segment(side_vector, offset + axis * clamp(unbounded, 0.0, 1.0));
        soft = first + side_vector * share;
        let along = along_segment(axis, soft - feature.start);
        let is_askew = squared > 1e-4 * dot(side_vector, side_vector) * dot(axis, axis);
        found.weights = at_first * (1.0 - share) + at_first.zxy * share;
        found.point += axis * along;
        found.radius += (feature.radii.y - feature.radii.x) * along;
        found.is_inner = is_askew && unbounded >= 0.0 && unbounded <= 1.0 && share > 0.0 && share < 1.0;
        found.room = min(length(side_vector) * max(min(share, 1.0 - share), MIN_ROOM), length(axis) * min(along, 1.0 - along));
    } else {
        let nearest = nearest_on_triangle(corners, feature.start);
        soft = nearest.point;
        across = cross(corners[1] - corners[0], corners[2] - corners[0]);
        let sunk = dot(feature.start - soft, across) * select(1.0, -1.0, dot(across, feature.start - feature.inside) < 0.0);
        let is_behind = dot(feature.start - soft, feature.outwards) > (feature.spread - CONE_MARGIN) * distance(feature.start, soft);
        let allowed = ON_RIM * length(across) + select(0.0, max(sunk, 0.0), is_sharp && is_behind);
        found.weights = nearest.weights;
        found.is_inner = length(cross(soft - feature.start, across)) < allowed;
    }
    let offset = soft - found.point;
    let unit = direction_or(across, vec3f());
    let square = select(unit, -unit, dot(unit, select(offset, found.point - feature.inside, is_sharp)) < 0.0);
    found.normal = select(direction_or(offset, square), square, found.is_inner);
    return found;
}
