// CCD of a vertex against an obstacle, by conservative advancement. The CPU's sweep.rs gives the reasons.

// A contact in the obstacle's frame.
struct Hit {
    point: vec3f,
    normal: vec3f,
    // Below `-SLOP` for a miss.
    depth: f32,
    old_depth: f32,
    weights: vec3f,
    material: vec3f,
}

const MISS = Hit(vec3f(), vec3f(), -HUGE, -HUGE, vec3f(), NO_MATERIAL);

fn on_plane(at: vec3f, nearest: Nearest, start: vec3f, end: vec3f, radius: f32) -> Hit {
    let normal = nearest.normal;
    let depths = radius - nearest.distance - vec2(dot(normal, end - at), dot(normal, start - at));
    return Hit(at - normal * nearest.distance, normal, depths.x, depths.y, vec3(1.0, 0.0, 0.0), nearest.material);
}

// Sweeps against a convex obstacle. For a mesh, it takes the tangent plane if the substep began near that.
fn sweep_whole(obstacle: Obstacle, start: vec3f, end: vec3f) -> Hit {
    let radius = obstacle.clearance;
    let is_mesh = obstacle.geometry > HULL;
    let reach = select(distance(start, end) + radius + 2.0 * SLOP, radius + TANGENT_GAP, is_mesh);
    var hit = MISS;
    var at = start;
    var is_last = false;
    // One call of `nearest_on_obstacle` serves all iterations, since compilers inline every call.
    for (var advance = 0u; ; advance++) {
        let nearest = nearest_on_obstacle(obstacle, at, reach);
        let candidate = on_plane(at, nearest, start, end, radius);
        if is_last {
            let is_nearer = candidate.depth < hit.depth && dot(candidate.normal, hit.normal) > -0.5;
            if is_nearer && candidate.old_depth < 0.5 * candidate.depth + SLOP && candidate.depth >= -SLOP {
                hit = candidate;
            }
            break;
        }
        hit = candidate;
        if is_mesh && nearest.distance - radius >= TANGENT_GAP {
            hit = MISS;
        }
        if is_mesh || hit.depth < -SLOP {
            break;
        }
        let gap = nearest.distance - radius;
        is_last = hit.depth <= 0.0 || gap <= SLOP || advance == ADVANCES;
        at = select(at + (end - at) * (gap / max(gap + hit.depth, TINY)), end, is_last);
    }
    return hit;
}

fn sweep_facet(obstacle: Obstacle, facet: Facet, start: vec3f, end: vec3f) -> Hit {
    const BEHIND = 1e-4;

    let radius = obstacle.clearance;
    let is_flipped = obstacle.geometry == TWO_SIDED && dot(facet.normal, start - facet.corners[0]) < 0.0;
    let normal = select(facet.normal, -facet.normal, is_flipped);
    let before = dot(normal, start - facet.corners[0]);
    let after = dot(normal, end - facet.corners[0]);
    if before < -BEHIND || min(before, after) > radius + SLOP {
        return MISS;
    }
    let levels = vec3(radius, 0.0, after);
    for (var i = 0u; i < 3u; i++) {
        let share = clamp((before - levels[i]) / max(before - after, TINY), 0.0, 1.0);
        let at = start + (end - start) * share;
        let height = before + (after - before) * share;
        let foot = at - normal * height;
        let rounding = SLOP + 1e-6 * largest_component(foot);
        if distance(nearest_on_triangle(facet.corners, foot).point, foot) <= rounding {
            return on_plane(at, Nearest(height, normal, facet.material), start, end, radius);
        }
    }
    let rim = nearest_on_triangle(facet.corners, end);
    let is_sharp = (vec3(facet.sharp) & vec3(1u, 2u, 4u)) != vec3u();
    let span = distance(end, rim.point);
    if any(is_sharp & (rim.weights == vec3f())) && after > 0.0 && span > SLOP {
        return on_plane(end, Nearest(span, (end - rim.point) / span, facet.material), start, end, radius);
    }
    return MISS;
}
