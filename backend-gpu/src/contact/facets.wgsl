// BVHs and collider triangles, as leaf_shapes.rs packs them. This is a port of the core's `TriangleBvh`.

const NODE_WORDS = 8u;
const FACET_WORDS = 16u;
// Distances this close count as equal: those of neighbours differ by rounding.
const TIE_TOLERANCE = 1e-5;

struct Box {
    low: vec3f,
    high: vec3f,
}

// The state of a stackless BVH traversal. `item` is the address of the last leaf found.
struct Cursor {
    node: u32,
    item: u32,
}

struct Facet {
    corners: mat3x3f,
    normal: vec3f,
    material: vec3f,
    // A bit for each corner whose opposite edge is an active edge.
    sharp: u32,
}

fn surface_vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3(surfaces[at], surfaces[at + 1u], surfaces[at + 2u]));
}

fn node_box(tree: u32, node: u32) -> Box {
    let at = tree + 1u + NODE_WORDS * node;
    return Box(surface_vector(at), surface_vector(at + 4u));
}

// The next leaf from node `first` on that is within `margin` of `region`. Its item is `NONE` at the end.
fn next_leaf(tree: u32, first: u32, region: Box, margin: f32) -> Cursor {
    var node = first;
    let count = surfaces[tree];
    while node < count {
        let at = tree + 1u + NODE_WORDS * node;
        let bounds = node_box(tree, node);
        let apart = max(max(bounds.low - region.high, region.low - bounds.high), vec3f());
        if dot(apart, apart) > margin * margin {
            node = surfaces[at + 3u];
        } else if surfaces[at + 7u] == NONE {
            node++;
        } else {
            return Cursor(node + 1u, tree + surfaces[at + 7u]);
        }
    }
    return Cursor(node, NONE);
}

fn first_facet(obstacle: Obstacle) -> u32 {
    return obstacle.facets + 1u + NODE_WORDS * surfaces[obstacle.facets];
}

fn facet_at(at: u32) -> Facet {
    let corners = mat3x3(surface_vector(at), surface_vector(at + 3u), surface_vector(at + 6u));
    return Facet(corners, surface_vector(at + 9u), surface_vector(at + 12u), surfaces[at + 15u]);
}

// How far along `direction`, from 0 to 1, the point nearest to `offset` lies.
fn along_segment(direction: vec3f, offset: vec3f) -> f32 {
    return clamp(dot(offset, direction) / max(dot(direction, direction), TINY), 0.0, 1.0);
}

struct OnTriangle {
    point: vec3f,
    weights: vec3f,
}

fn nearest_on_triangle(corners: mat3x3f, point: vec3f) -> OnTriangle {
    let ab = corners[1] - corners[0];
    let bc = corners[2] - corners[1];
    let ac = corners[2] - corners[0];
    let normal = cross(ab, ac);
    let offset = point - corners[0];
    let squared = dot(normal, normal);
    let at_b = dot(cross(offset, ac), normal);
    let at_c = dot(cross(ab, offset), normal);
    if at_b >= 0.0 && at_c >= 0.0 && at_b + at_c <= squared && squared > TINY {
        let weights = vec3(squared - at_b - at_c, at_b, at_c) / squared;
        return OnTriangle(point - normal * (dot(offset, normal) / squared), weights);
    }
    let s = vec3(along_segment(ab, offset), along_segment(bc, point - corners[1]), along_segment(-ac, point - corners[2]));
    let first = OnTriangle(corners[0] + ab * s.x, vec3(1.0 - s.x, s.x, 0.0));
    let second = OnTriangle(corners[1] + bc * s.y, vec3(0.0, 1.0 - s.y, s.y));
    let third = OnTriangle(corners[2] - ac * s.z, vec3(s.z, 0.0, 1.0 - s.z));
    return nearer(nearer(first, second, point), third, point);
}

fn nearer(a: OnTriangle, b: OnTriangle, point: vec3f) -> OnTriangle {
    if dot(b.point - point, b.point - point) < dot(a.point - point, a.point - point) {
        return b;
    }
    return a;
}

// How far a vertex hovers over a point of a triangle, so that its faces clear the mesh. See the core's lift.rs.
fn lift_at(obstacle: Obstacle, facet: u32, weights: vec3f) -> f32 {
    if obstacle.lifted_radius == 0.0 {
        return 0.0;
    }
    let at = obstacle.lifts + 12u * ((facet - first_facet(obstacle)) / FACET_WORDS);
    return dot(weights, vec3(corner_lift(obstacle, at), corner_lift(obstacle, at + 4u), corner_lift(obstacle, at + 8u)));
}

fn corner_lift(obstacle: Obstacle, at: u32) -> f32 {
    // The slope, the curvature, and the least radius.
    let lift = surface_vector(at);
    let radius = obstacle.lifted_radius;
    let share = min(max(lift.x, lift.y * radius + lift.x / 4.0), MAX_LIFT);
    let is_blunt = radius <= bitcast<f32>(surfaces[at + 3u]) || obstacle.deforming != NONE;
    return select(0.0, share * radius, lift.z <= radius && is_blunt);
}

// How a point lies to its nearest triangle, which has this `normal`. `offset` is from the nearest point.
fn side_of_facet(obstacle: Obstacle, offset: vec3f, normal: vec3f, material: vec3f) -> Nearest {
    let span = length(offset);
    let height = dot(offset, normal);
    let is_over_face = span <= abs(height) * 1.001 + TIE_TOLERANCE;
    if is_over_face && obstacle.geometry == TWO_SIDED {
        return Nearest(span, select(normal, -normal, height < 0.0), material);
    } else if is_over_face {
        return Nearest(height, normal, material);
    } else if obstacle.geometry == ONE_SIDED && height < -0.7 * span {
        return Nearest(-span, -offset / span, material);
    }
    return Nearest(span, offset / span, material);
}

// The distance is `HUGE` beyond `reach`, and far behind a mesh.
fn nearest_within_reach(obstacle: Obstacle, point: vec3f, reach: f32) -> Nearest {
    const FAR = 1e18;

    let whole = node_box(obstacle.facets, 0u);
    var limit = min(max(reach, RECOVERY_DEPTH), FAR);
    if obstacle.geometry == HULL {
        limit = select(min(reach, FAR), FAR, all(point >= whole.low) && all(point <= whole.high));
    }
    var best = NONE;
    var offset = vec3f();
    var span = HUGE;
    var height = -HUGE;
    var cursor = Cursor();
    loop {
        cursor = next_leaf(obstacle.facets, cursor.node, Box(point, point), limit);
        if cursor.item == NONE {
            break;
        }
        let facet = facet_at(cursor.item);
        let to_point = point - nearest_on_triangle(facet.corners, point).point;
        // At an edge or corner, only the triangle that best faces the point tells which side that is on.
        if length(to_point) <= limit && (length(to_point) < span - TIE_TOLERANCE || dot(to_point, facet.normal) > height + TIE_TOLERANCE) {
            best = cursor.item;
            offset = to_point;
            span = length(to_point);
            height = dot(to_point, facet.normal);
            limit = min(limit, span + TIE_TOLERANCE);
        }
    }
    if best == NONE {
        return Nearest(HUGE, vec3(0.0, 1.0, 0.0), NO_MATERIAL);
    }
    let facet = facet_at(best);
    var nearest = side_of_facet(obstacle, offset, facet.normal, facet.material);
    if obstacle.geometry != HULL && nearest.distance < -RECOVERY_DEPTH {
        nearest.distance = HUGE;
    } else {
        nearest.distance -= lift_at(obstacle, best, nearest_on_triangle(facet.corners, point).weights);
    }
    return nearest;
}
