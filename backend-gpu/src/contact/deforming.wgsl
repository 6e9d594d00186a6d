// A vertex against a mesh that deforms, as leaf_shapes.rs packs it. The CPU's moving_mesh.rs gives the reasons.
// Here the nearest point is found afresh in every substep.

// A hit, and the velocity at which the surface deforms there.
struct MovingHit {
    hit: Hit,
    velocity: vec3f,
}

// The positions of a triangle's corners as the step begins, or with a `part` of 3 their velocities.
fn deforming_corners(obstacle: Obstacle, triangle: u32, part: u32) -> mat3x3f {
    let at = obstacle.deforming_vertices + 3u + part + 6u * vec3(surfaces[triangle], surfaces[triangle + 1u], surfaces[triangle + 2u]);
    return mat3x3(surface_vector(at.x), surface_vector(at.y), surface_vector(at.z));
}

fn corners_at(obstacle: Obstacle, triangle: u32, time: f32) -> mat3x3f {
    return deforming_corners(obstacle, triangle, 0u) + deforming_corners(obstacle, triangle, 3u) * time;
}

// The address of the nearest triangle in the leaves whose boxes are within `reach`, or `NONE`. Unless `unlike` is
// zero, only those count that face the point with a normal far from that one.
fn nearest_triangle(obstacle: Obstacle, point: vec3f, time: f32, reach: f32, unlike: vec3f) -> u32 {
    var best = NONE;
    var span = HUGE;
    var height = -HUGE;
    var cursor = Cursor();
    loop {
        cursor = next_leaf(obstacle.deforming, cursor.node, Box(point, point), min(reach, span + TIE_TOLERANCE));
        if cursor.item == NONE {
            break;
        }
        for (var triangle = cursor.item; triangle < cursor.item + 4u * LEAF_TRIANGLES; triangle += 4u) {
            let corners = corners_at(obstacle, triangle, time);
            let offset = point - nearest_on_triangle(corners, point).point;
            let normal = direction_or(cross(corners[1] - corners[0], corners[2] - corners[0]), vec3f());
            let is_tied = length(offset) < span + TIE_TOLERANCE && dot(offset, normal) > height + TIE_TOLERANCE;
            let on_front = dot(offset, normal) > -2.0 * SLOP && dot(normal, unlike) < UNLIKE_COSINE;
            let on_back = dot(offset, normal) < 0.0 && -dot(normal, unlike) < UNLIKE_COSINE && obstacle.geometry == TWO_SIDED;
            if any(normal != vec3f()) && (all(unlike == vec3f()) || on_front || on_back) && (length(offset) < span - TIE_TOLERANCE || is_tied) {
                best = triangle;
                span = length(offset);
                height = dot(offset, normal);
            }
        }
    }
    return best;
}

// The point of the surface that is nearest to a vertex. Its `nearest.distance` is `HUGE` if there is none.
struct Foot {
    point: vec3f,
    velocity: vec3f,
    nearest: Nearest,
    lift: f32,
}

// All is in the frame that drifts with the mesh.
fn foot_on_deforming(obstacle: Obstacle, at: vec3f, time: f32, reach: f32, unlike: vec3f) -> Foot {
    let triangle = nearest_triangle(obstacle, at, time, reach, unlike);
    if triangle == NONE {
        return Foot(at, vec3f(), Nearest(HUGE, vec3f(), NO_MATERIAL), 0.0);
    }
    let corners = corners_at(obstacle, triangle, time);
    let closest = nearest_on_triangle(corners, at);
    let facet = first_facet(obstacle) + FACET_WORDS * surfaces[triangle + 3u];
    let normal = normalize(cross(corners[1] - corners[0], corners[2] - corners[0]));
    var nearest = side_of_facet(obstacle, at - closest.point, normal, facet_at(facet).material);
    nearest.distance = select(nearest.distance, HUGE, nearest.distance < -DEFORMING_RECOVERY_DEPTH);
    let velocity = deforming_corners(obstacle, triangle, 3u) * closest.weights;
    return Foot(closest.point, velocity, nearest, lift_at(obstacle, facet, closest.weights));
}

// Conservative advancement, in the frame that drifts with the mesh.
fn sweep_deforming(obstacle: Obstacle, path: mat2x3f, h: f32, unlike: vec3f) -> MovingHit {
    let drift = surface_vector(obstacle.deforming_vertices);
    let times = vec2(f32(dispatch.substep), f32(dispatch.substep + 1u)) * h;
    let start = path[0] - drift * times.x;
    let end = path[1] - drift * times.y;
    let level = obstacle.clearance + MAX_LIFT * obstacle.lifted_radius;
    let reach = min(max(DEFORMING_RECOVERY_DEPTH, 2.0 * level) + 2.0 * distance(start, end), 1e9);
    var found = MovingHit(MISS, vec3f());
    var share = 0.0;
    for (var advance = 0u; advance <= ADVANCES; advance++) {
        let at = mix(start, end, share);
        let time = times.x + share * h;
        var foot = foot_on_deforming(obstacle, at, time, reach, unlike);
        if foot.nearest.distance >= HUGE {
            return MovingHit(MISS, vec3f());
        }
        foot.nearest.distance -= foot.lift;
        let velocity = foot.velocity;
        var hit = on_plane(at, foot.nearest, start + velocity * (time - times.x), end + velocity * (time - times.y), obstacle.clearance);
        hit.point = foot.point + velocity * (times.y - time) + drift * times.y;
        found = MovingHit(hit, velocity + drift);
        let gap = foot.nearest.distance - obstacle.clearance;
        if hit.depth <= 0.0 || gap <= TANGENT_GAP {
            break;
        }
        share += (1.0 - share) * (gap - TANGENT_GAP / 2.0) / (gap + hit.depth);
    }
    return found;
}
