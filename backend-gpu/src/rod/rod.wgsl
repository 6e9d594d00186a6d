// Cosserat rods, as on the CPU: a thread for each segment or joint of one colour. A body's rotations
// follow its points, and its spins its velocities.

// The vectors of a segment in `scratch`.
const SAVED = 0u;
const PREDICTED = 1u;
const SPIN = 2u;
const MULTIPLIER = 3u;
const SEGMENT_VECTORS = 4u;

// A job is a body, its first segment or joint, its substeps, and how many there are.
struct Item {
    body_index: u32,
    index: u32,
    exists: bool,
}

fn item_of(group: Group, lane: u32) -> Item {
    let job = lists[dispatch.first_job + min(job_number(group), dispatch.job_count - 1u)];
    let exists = job_number(group) < dispatch.job_count && lane < job.w;
    return Item(job.x, job.y + lane, exists && dispatch.iteration < bodies[job.x].iterations);
}

fn shape_float(at: u32) -> f32 {
    return bitcast<f32>(shapes[at]);
}

fn rod_address(body: Body, rod: u32) -> u32 {
    return body.first_vertex + body.vertex_count + rod;
}

fn conjugate(q: vec4f) -> vec4f {
    return vec4(-q.xyz, q.w);
}

fn shortening(q: vec4f) -> f32 {
    return 1.0 / sqrt(max(dot(q, q), TINY));
}

fn mass_of(weight: f32) -> f32 {
    return select(0.0, 1.0 / weight, weight > TINY);
}

fn softness_of(body: Body, compliance: f32) -> f32 {
    return min(compliance * (body.frequency * body.frequency), 1e37);
}

fn spin_of(body: Body, own: u32, rotation: vec4f) -> vec3f {
    let correction = product(rotation, conjugate(scratch[own + PREDICTED]));
    return scratch[own + SPIN].xyz + correction.xyz * (2.0 * body.frequency);
}

@compute @workgroup_size(ITEM_THREADS)
fn solve_segments(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    if !item.exists {
        return;
    }
    let body = bodies[item.body_index];
    let at = body.rods + 1u + 6u * item.index;
    let own = body.rod_scratch + SEGMENT_VECTORS * item.index;
    let rod = rod_address(body, shapes[at]);
    var q = points[rod];
    if dispatch.iteration == 0u {
        var spin = velocities[rod].xyz;
        if dispatch.substep == 0u {
            scratch[own + SAVED] = q;
        } else {
            spin = spin_of(body, own, q);
        }
        spin *= body.velocity_kept;
        q += product(vec4(spin * (0.5 * body.h), 0.0), q);
        scratch[own + SPIN] = vec4(spin * shortening(q), 0.0);
        q *= shortening(q);
        scratch[own + PREDICTED] = q;
    }

    let ends = body.first_vertex + vec2(shapes[at + 1u], shapes[at + 2u]);
    let a = points[ends.x];
    let b = points[ends.y];
    let rest = shape_float(at + 3u);
    let lever = 2.0 * shape_float(at + 4u) * rest;
    let softness = softness_of(body, shape_float(at + 5u));
    let mass = mass_of(a.w + b.w + 2.0 * lever * rest + softness);
    let z_axis = vec3(
        2.0 * (q.x * q.z + q.w * q.y), 2.0 * (q.y * q.z - q.w * q.x), dot(q.wz, q.wz) - dot(q.xy, q.xy),
    );
    var step = ((b.xyz - a.xyz) - z_axis * rest) * mass;
    if body.iterations > 1u {
        let before = select(vec3f(), scratch[own + MULTIPLIER].xyz, dispatch.iteration > 0u);
        step -= before * (softness * mass);
        scratch[own + MULTIPLIER] = vec4(before + step, 0.0);
    }
    points[ends.x] = vec4(a.xyz + step * a.w, a.w);
    points[ends.y] = vec4(b.xyz - step * b.w, b.w);
    q += product(vec4(step * lever, 0.0), vec4(-q.y, q.x, -q.w, q.z));
    points[rod] = q * shortening(q);
}

@compute @workgroup_size(ITEM_THREADS)
fn solve_joints(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    if !item.exists {
        return;
    }
    let body = bodies[item.body_index];
    let at = body.rods + 1u + 6u * shapes[body.rods] + 10u * item.index;
    let rods = vec2(rod_address(body, shapes[at]), rod_address(body, shapes[at + 1u]));
    let rest = bitcast<vec4f>(vec4(shapes[at + 2u], shapes[at + 3u], shapes[at + 4u], shapes[at + 5u]));
    let inv_masses = vec2(shape_float(at + 6u), shape_float(at + 7u));
    let softness = softness_of(body, shape_float(at + 9u));
    let first = points[rods.x];
    let second = points[rods.y];

    // Both signs of a quaternion are one rotation, so the nearer counts.
    let between = product(conjugate(first), second);
    let mass = mass_of(inv_masses.x + inv_masses.y + softness);
    var step = (between - select(rest, -rest, dot(between, rest) < 0.0)) * mass;
    step.w *= shape_float(at + 8u);
    if body.iterations > 1u {
        let own = body.rod_scratch + SEGMENT_VECTORS * shapes[body.rods] + item.index;
        let before = select(vec4f(), scratch[own], dispatch.iteration > 0u);
        step -= before * (softness * mass);
        scratch[own] = before + step;
    }
    let new_first = first - product(second, conjugate(step)) * inv_masses.x;
    let new_second = second - product(first, step) * inv_masses.y;
    points[rods.x] = new_first * shortening(new_first);
    points[rods.y] = new_second * shortening(new_second);
}

// Keeps the spins that the step ended with, or undoes the step if the body's report says so.
@compute @workgroup_size(ITEM_THREADS)
fn close_rods(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    if !item.exists {
        return;
    }
    let body = bodies[item.body_index];
    let own = body.rod_scratch + SEGMENT_VECTORS * item.index;
    let rod = rod_address(body, shapes[body.rods + 1u + 6u * item.index]);
    if scratch[2u * item.body_index + 1u].w > 0.0 {
        velocities[rod] = vec4(spin_of(body, own, points[rod]), 0.0);
    } else {
        points[rod] = scratch[own + SAVED];
    }
}
