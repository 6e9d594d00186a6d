// Cosserat rods by coloured Gauss-Seidel, with a thread for each segment or joint of one colour. See
// Kugelstadt and Schömer, "Position and orientation based Cosserat rods", 2016. A body's rotations follow its
// vertices in `points`, and its angular velocities follow them in `velocities`.

// The offsets of a segment's state, in vectors of `scratch`.
const SEGMENT_SAVED = 0u;
const SEGMENT_PREDICTED = 1u;
const SEGMENT_SPIN = 2u;
const SEGMENT_MULTIPLIER = 3u;

// The words of a body's header, after the number of its segments. See `pack` in mod.rs.
const JOINT_RECORDS = 1u;
const TREE_RECORDS = 2u;
const NODE_RECORDS = 3u;
const NODE_SCRATCH = 4u;

fn shape_float(at: u32) -> f32 {
    return bitcast<f32>(shapes[at]);
}

fn rod_address(body: Body, rod: u32) -> u32 {
    return body.first_vertex + body.vertex_count + rod;
}

fn rod_section(body: Body, section: u32) -> u32 {
    return body.rods + shapes[body.rods + section];
}

fn node_scratch(body: Body, node: u32) -> u32 {
    return body.rod_scratch + shapes[body.rods + NODE_SCRATCH] + NODE_VECTORS * node;
}

fn z_axis_of(q: vec4f) -> vec3f {
    return vec3(2.0 * (q.x * q.z + q.w * q.y), 2.0 * (q.y * q.z - q.w * q.x), dot(q.wz, q.wz) - dot(q.xy, q.xy));
}

fn conjugate(q: vec4f) -> vec4f {
    return vec4(-q.xyz, q.w);
}

fn inv_length(q: vec4f) -> f32 {
    return 1.0 / sqrt(max(dot(q, q), TINY));
}

fn mass_of(weight: f32) -> f32 {
    return select(0.0, 1.0 / weight, weight > TINY);
}

fn alpha_tilde_of(body: Body, compliance: f32) -> f32 {
    return min(compliance * (body.inv_h * body.inv_h), 1e37);
}

fn spin_of(body: Body, state: u32, rotation: vec4f) -> vec3f {
    let correction = product(rotation, conjugate(scratch[state + SEGMENT_PREDICTED]));
    return scratch[state + SEGMENT_SPIN].xyz + correction.xyz * (2.0 * body.inv_h);
}

// The stretch-shear constraint, C = b - a - rest length * the rod's z axis. Its gradients are -1 at a and 1 at b.
fn solve_segments(body_index: u32, index: u32) {
    let body = bodies[body_index];
    if dispatch.iteration >= body.iterations {
        return;
    }
    let at = body.rods + ROD_HEADER_WORDS + 6u * index;
    let state = body.rod_scratch + SEGMENT_VECTORS * index;
    let rod = rod_address(body, shapes[at]);
    var q = points[rod];
    if dispatch.iteration == 0u {
        var spin = velocities[rod].xyz;
        if dispatch.substep == 0u {
            scratch[state + SEGMENT_SAVED] = q;
        } else {
            spin = spin_of(body, state, q);
        }
        spin *= body.velocity_kept;
        q += product(vec4(spin * (0.5 * body.h), 0.0), q);
        scratch[state + SEGMENT_SPIN] = vec4(spin * inv_length(q), 0.0);
        q *= inv_length(q);
        scratch[state + SEGMENT_PREDICTED] = q;
    }

    let ends = body.first_vertex + vec2(shapes[at + 1u], shapes[at + 2u]);
    let a = points[ends.x];
    let b = points[ends.y];
    let rest = shape_float(at + 3u);
    let lever = 2.0 * shape_float(at + 4u) * rest;
    let alpha_tilde = alpha_tilde_of(body, shape_float(at + 5u));
    let mass = mass_of(a.w + b.w + 2.0 * lever * rest + alpha_tilde);
    let constraint = (b.xyz - a.xyz) - z_axis_of(q) * rest;
    var d_lambda = constraint * mass;
    if body.iterations > 1u {
        let multiplier = select(vec3f(), scratch[state + SEGMENT_MULTIPLIER].xyz, dispatch.iteration > 0u);
        d_lambda -= multiplier * (alpha_tilde * mass);
        scratch[state + SEGMENT_MULTIPLIER] = vec4(multiplier + d_lambda, 0.0);
    }
    points[ends.x] = vec4(a.xyz + d_lambda * a.w, a.w);
    points[ends.y] = vec4(b.xyz - d_lambda * b.w, b.w);
    let gradient = vec4(-q.y, q.x, -q.w, q.z);
    q += product(vec4(d_lambda * lever, 0.0), gradient);
    points[rod] = q * inv_length(q);
}

// The bend-twist constraint, C = Darboux vector - rest value. Each rod's gradient is the other's rotation.
fn solve_joints(body_index: u32, index: u32) {
    let body = bodies[body_index];
    if dispatch.iteration >= body.iterations {
        return;
    }
    let at = rod_section(body, JOINT_RECORDS) + 10u * index;
    let rods = vec2(rod_address(body, shapes[at]), rod_address(body, shapes[at + 1u]));
    let rest = bitcast<vec4f>(vec4(shapes[at + 2u], shapes[at + 3u], shapes[at + 4u], shapes[at + 5u]));
    let inv_masses = vec2(shape_float(at + 6u), shape_float(at + 7u));
    let alpha_tilde = alpha_tilde_of(body, shape_float(at + 9u));
    let first = points[rods.x];
    let second = points[rods.y];

    // Both signs of a quaternion are one rotation, so the nearer counts.
    let darboux = product(conjugate(first), second);
    let mass = mass_of(inv_masses.x + inv_masses.y + alpha_tilde);
    let constraint = darboux - select(rest, -rest, dot(darboux, rest) < 0.0);
    var d_lambda = constraint * mass;
    d_lambda.w *= shape_float(at + 8u);
    if body.iterations > 1u {
        let state = body.rod_scratch + SEGMENT_VECTORS * shapes[body.rods] + index;
        let multiplier = select(vec4f(), scratch[state], dispatch.iteration > 0u);
        d_lambda -= multiplier * (alpha_tilde * mass);
        scratch[state] = multiplier + d_lambda;
    }
    let new_first = first - product(second, conjugate(d_lambda)) * inv_masses.x;
    let new_second = second - product(first, d_lambda) * inv_masses.y;
    points[rods.x] = new_first * inv_length(new_first);
    points[rods.y] = new_second * inv_length(new_second);
}

// Stores the step's final angular velocities, or undoes the step if the body diverged.
fn close_rods(body_index: u32, index: u32) {
    let body = bodies[body_index];
    // Each branch finds the rod's rotation and spin from before the step, and its spin after it.
    var rod: u32;
    var before: array<vec4f, 2>;
    var spin: vec4f;
    if index < shapes[body.rods] {
        let state = body.rod_scratch + SEGMENT_VECTORS * index;
        rod = rod_address(body, shapes[body.rods + ROD_HEADER_WORDS + 6u * index]);
        before = array(scratch[state + SEGMENT_SAVED], velocities[rod]);
        spin = vec4(spin_of(body, state, points[rod]), 0.0);
    } else {
        let node = index - shapes[body.rods];
        let record = rod_section(body, NODE_RECORDS) + NODE_RECORD_WORDS * node;
        // A root has no rod, and so no length.
        if shape_float(record + 4u) == 0.0 {
            return;
        }
        let state = node_scratch(body, node);
        rod = rod_address(body, shapes[record + 1u]);
        before = array(scratch[state + NODE_SAVED], scratch[state + NODE_SAVED_SPIN]);
        spin = velocities[rod];
    }
    let is_good = scratch[2u * body_index + 1u].w > 0.0;
    var rotation = points[rod];
    if body.fraction < 1.0 {
        rotation *= select(1.0, -1.0, dot(rotation, before[0]) < 0.0);
        rotation = normalize(mix(before[0], rotation, body.fraction));
        spin = mix(before[1], spin, body.fraction);
    }
    points[rod] = select(before[0], rotation, is_good);
    velocities[rod] = select(before[1], spin, is_good);
}
