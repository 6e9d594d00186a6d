// Swept Cosserat rods, as on the CPU: a thread for each segment or joint of one colour. A body's rotations
// follow its points, and its spins its velocities.

// The vectors of a segment in `scratch`.
const SEGMENT_SAVED = 0u;
const SEGMENT_PREDICTED = 1u;
const SEGMENT_SPIN = 2u;
const SEGMENT_MULTIPLIER = 3u;

// The words of a body's header, after the number of its segments. See `pack` in mod.rs.
const JOINT_RECORDS = 1u;
const TREE_RECORDS = 2u;
const NODE_RECORDS = 3u;
const NODE_SCRATCH = 4u;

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
    let correction = product(rotation, conjugate(scratch[own + SEGMENT_PREDICTED]));
    return scratch[own + SEGMENT_SPIN].xyz + correction.xyz * (2.0 * body.frequency);
}

@compute @workgroup_size(ITEM_THREADS)
fn solve_segments(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = item_of(group, lane);
    if !item.exists {
        return;
    }
    let body = bodies[item.body_index];
    let at = body.rods + ROD_HEADER_WORDS + 6u * item.index;
    let own = body.rod_scratch + SEGMENT_VECTORS * item.index;
    let rod = rod_address(body, shapes[at]);
    var q = points[rod];
    if dispatch.iteration == 0u {
        var spin = velocities[rod].xyz;
        if dispatch.substep == 0u {
            scratch[own + SEGMENT_SAVED] = q;
        } else {
            spin = spin_of(body, own, q);
        }
        spin *= body.velocity_kept;
        q += product(vec4(spin * (0.5 * body.h), 0.0), q);
        scratch[own + SEGMENT_SPIN] = vec4(spin * shortening(q), 0.0);
        q *= shortening(q);
        scratch[own + SEGMENT_PREDICTED] = q;
    }

    let ends = body.first_vertex + vec2(shapes[at + 1u], shapes[at + 2u]);
    let a = points[ends.x];
    let b = points[ends.y];
    let rest = shape_float(at + 3u);
    let lever = 2.0 * shape_float(at + 4u) * rest;
    let softness = softness_of(body, shape_float(at + 5u));
    let mass = mass_of(a.w + b.w + 2.0 * lever * rest + softness);
    var step = ((b.xyz - a.xyz) - z_axis_of(q) * rest) * mass;
    if body.iterations > 1u {
        let before = select(vec3f(), scratch[own + SEGMENT_MULTIPLIER].xyz, dispatch.iteration > 0u);
        step -= before * (softness * mass);
        scratch[own + SEGMENT_MULTIPLIER] = vec4(before + step, 0.0);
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
    let at = rod_section(body, JOINT_RECORDS) + 10u * item.index;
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
    // Each branch finds the rod's rotation and spin from before the step, and its spin after it.
    var rod: u32;
    var before: array<vec4f, 2>;
    var spin: vec4f;
    if item.index < shapes[body.rods] {
        let own = body.rod_scratch + SEGMENT_VECTORS * item.index;
        rod = rod_address(body, shapes[body.rods + ROD_HEADER_WORDS + 6u * item.index]);
        before = array(scratch[own + SEGMENT_SAVED], velocities[rod]);
        spin = vec4(spin_of(body, own, points[rod]), 0.0);
    } else {
        let index = item.index - shapes[body.rods];
        let record = rod_section(body, NODE_RECORDS) + NODE_RECORD_WORDS * index;
        // A root has no rod, and so no length.
        if shape_float(record + 4u) == 0.0 {
            return;
        }
        let own = node_scratch(body, index);
        rod = rod_address(body, shapes[record + 1u]);
        before = array(scratch[own + NODE_SAVED], scratch[own + NODE_SAVED_SPIN]);
        spin = velocities[rod];
    }
    let is_good = scratch[2u * item.body_index + 1u].w > 0.0;
    var rotation = points[rod];
    if body.fraction < 1.0 {
        rotation *= select(1.0, -1.0, dot(rotation, before[0]) < 0.0);
        rotation = normalize(mix(before[0], rotation, body.fraction));
        spin = mix(before[1], spin, body.fraction);
    }
    points[rod] = select(before[0], rotation, is_good);
    velocities[rod] = select(before[1], spin, is_good);
}
