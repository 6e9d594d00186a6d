// How a chain's link lies to an obstacle, in the obstacle's frame. The CPU's link_distance.rs gives the method.

// The distance from a point of a link to a tangent plane of an obstacle. It is `HUGE` if there is none.
struct Separation {
    share: f32,
    distance: f32,
    normal: vec3f,
    material: vec3f,
    // That at which the surface deforms there.
    velocity: vec3f,
}

const NO_SEPARATION = Separation(0.0, HUGE, vec3f(), NO_MATERIAL, vec3f());

fn point_separation(obstacle: Obstacle, point: vec3f, reach: f32) -> Separation {
    let nearest = nearest_on_obstacle(obstacle, point, reach);
    if nearest.distance < reach {
        return Separation(0.0, nearest.distance, nearest.normal, nearest.material, vec3f());
    }
    return NO_SEPARATION;
}

// `point_separation` at a `time` in the step, for an obstacle that may deform.
fn vertex_separation(obstacle: Obstacle, point: vec3f, time: f32, reach: f32) -> Separation {
    if obstacle.deforming == NONE {
        return point_separation(obstacle, point, reach);
    }
    let drift = surface_vector(obstacle.deforming_vertices);
    let foot = foot_on_deforming(obstacle, point - drift * time, time, max(reach, DEFORMING_RECOVERY_DEPTH), vec3f());
    if foot.nearest.distance < reach {
        return Separation(0.0, foot.nearest.distance, foot.nearest.normal, foot.nearest.material, foot.velocity + drift);
    }
    return NO_SEPARATION;
}

// Where the tangents at two samples meet: the share of the link, and the distance.
fn tangent_crossing(a: Separation, b: Separation, span: vec3f) -> vec2f {
    let rise = a.distance - b.distance + dot(b.normal, span) * (b.share - a.share);
    let share = clamp(a.share + rise / (dot(b.normal, span) - dot(a.normal, span)), a.share, b.share);
    return vec2(share, a.distance + dot(a.normal, span) * (share - a.share));
}

// The nearest point of a link, if that lies between its ends and within reach. Edges stick out by `rounding`.
fn link_separation(obstacle: Obstacle, start: vec3f, span: vec3f, first: Separation, second: Separation, rounding: f32) -> Separation {
    const PARALLEL = 1e-3;
    const ON_WEDGE = 5e-7;

    var a = first;
    var b = second;
    b.share = 1.0;
    let slopes = vec2(dot(a.normal, span), dot(b.normal, span));
    let dips = max(slopes.x, -slopes.y) < -PARALLEL * length(span);
    let grazes = rounding > 0.0 && max(slopes.x, -slopes.y) < rounding && slopes.y - slopes.x > 0.25 * length(span);
    if !(dips || grazes) {
        return NO_SEPARATION;
    }
    let reach = obstacle.reach + rounding;
    var is_sharp = !dips;
    for (var i = 0u; i < MAX_LINK_SAMPLES && dips; i++) {
        let crossing = tangent_crossing(a, b, span);
        var found = point_separation(obstacle, start + span * crossing.x, reach + length(span));
        if crossing.y >= reach || found.distance >= HUGE {
            return NO_SEPARATION;
        }
        is_sharp = abs(found.distance - crossing.y) < ON_WEDGE;
        if is_sharp {
            break;
        }
        found.share = crossing.x;
        if dot(found.normal, span) < 0.0 {
            a = found;
        } else {
            b = found;
        }
    }
    let crossing = tangent_crossing(a, b, span);
    let turn = dot(b.normal, span) - dot(a.normal, span);
    let blend = -dot(a.normal, span) / turn;
    let blended = mix(a.normal, b.normal, blend);
    if length(blended) <= 0.1 {
        return NO_SEPARATION;
    }
    let normal = normalize(blended);
    let height = crossing.y / length(blended);
    let foot = mix(span * a.share - a.normal * a.distance, span * b.share - b.normal * b.distance, blend);
    let share = select(along_segment(span, foot), crossing.x + height * dot(normal, b.normal - a.normal) / turn, is_sharp);
    if share > 0.0 && share < 1.0 {
        return Separation(share, height, normal, a.material, vec3f());
    }
    return NO_SEPARATION;
}
