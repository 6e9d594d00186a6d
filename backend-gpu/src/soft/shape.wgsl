// The closest points of a vertex and a face, or of two edges. A `shape` is a pair's last three vertices,
// relative to its first.

struct Closest {
    // Barycentric weights, which sum to 1 on the first side and to -1 on the second.
    weights: vec4f,
    normal: vec3f,
    distance: f32,
}

fn gather_four(island: SoftIsland, pair: vec4u, part: u32) -> mat4x4f {
    return mat4x4(
        vector_of(island, pair.x, part), vector_of(island, pair.y, part), vector_of(island, pair.z, part), vector_of(island, pair.w, part),
    );
}

fn shape_of(four: mat4x4f) -> mat3x3f {
    return mat3x3(four[1].xyz - four[0].xyz, four[2].xyz - four[0].xyz, four[3].xyz - four[0].xyz);
}

fn fourths(four: mat4x4f) -> vec4f {
    return vec4(four[0].w, four[1].w, four[2].w, four[3].w);
}

// The sum, over both sides of a pair, of the largest value.
fn margin_of(values: vec4f, are_edges: bool) -> f32 {
    let last = max(values.z, values.w);
    return select(values.x + max(values.y, last), max(values.x, values.y) + last, are_edges);
}

// The square of the longest column.
fn farthest_of(shape: mat3x3f) -> f32 {
    return max(max(dot(shape[0], shape[0]), dot(shape[1], shape[1])), dot(shape[2], shape[2]));
}

// By how much all of the first side is beyond all of the second, along `normal`.
fn gap_along(shape: mat3x3f, normal: vec3f, are_edges: bool) -> f32 {
    let heights = normal * shape;
    let last = max(heights.y, heights.z);
    return select(-max(heights.x, last), min(heights.x, 0.0) - last, are_edges);
}

fn closest_of(shape: mat3x3f, are_edges: bool) -> Closest {
    let weights = select(weights_on_face(shape), weights_on_edges(shape), are_edges);
    let between = shape * weights.yzw;
    return Closest(weights, between * (1.0 / max(length(between), TINY)), length(between));
}

fn weights_on_edges(shape: mat3x3f) -> vec4f {
    let first = shape[0];
    let second = shape[2] - shape[1];
    let aa = dot(first, first);
    let ab = dot(first, second);
    let bb = dot(second, second);
    let af = dot(first, shape[1]);
    let bf = dot(second, shape[1]);
    let guess = saturate((af * bb - ab * bf) / max(aa * bb - ab * ab, TINY));
    let t = saturate((ab * guess - bf) / max(bb, TINY));
    let s = saturate((ab * t + af) / max(aa, TINY));
    return vec4(1.0 - s, s, t - 1.0, -t);
}

// How far along a side its point nearest the origin is, and the squared distance of that.
fn on_side(start: vec3f, side: vec3f) -> vec2f {
    let share = saturate(-dot(start, side) / max(dot(side, side), TINY));
    let point = start + side * share;
    return vec2(share, dot(point, point));
}

fn weights_on_face(shape: mat3x3f) -> vec4f {
    let ab = shape[1] - shape[0];
    let ac = shape[2] - shape[0];
    let bb = dot(ab, ab);
    let bc = dot(ab, ac);
    let cc = dot(ac, ac);
    let along = -vec2(dot(ab, shape[0]), dot(ac, shape[0]));
    let area = bb * cc - bc * bc;
    let inner = vec2(cc * along.x - bc * along.y, bb * along.y - bc * along.x);
    let is_inside = inner.x > 0.0 && inner.y > 0.0 && inner.x + inner.y < area && area > 1e-5 * bb * cc;

    let on_ab = on_side(shape[0], ab);
    let on_ac = on_side(shape[0], ac);
    let on_bc = on_side(shape[1], shape[2] - shape[1]);
    var at = select(vec2(0.0, on_ac.x), vec2(on_ab.x, 0.0), on_ab.y < on_ac.y);
    at = select(at, vec2(1.0 - on_bc.x, on_bc.x), on_bc.y < min(on_ab.y, on_ac.y));
    at = select(at, inner * (1.0 / max(area, TINY)), is_inside);
    return vec4(1.0, at.x + at.y - 1.0, -at);
}
