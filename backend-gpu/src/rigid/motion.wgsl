// A kinematic or dynamic collider on its way through a step: a thread for each.

// Where the parts of a rigid's state are, among its vectors in `scratch`. A pose takes two, and a
// motion four. `SEEN` is the motion before the rigid last gave way.
const BEFORE = 0u;
const NOW = 2u;
const SEEN = 6u;
const GAINED = 10u;
const SHARES = 12u;
const SWING = 13u;

struct Motion {
    moved: vec3f,
    // 1 once a soft body has changed it.
    is_disturbed: f32,
    versor: vec4f,
    velocity: Screw,
}

struct Frame {
    centre: vec3f,
    axes: mat3x3f,
}

// An obstacle in one substep.
struct Placed {
    before: Frame,
    now: Frame,
    pivot: vec3f,
    velocity: Screw,
}

fn state_address(rigid: u32, part: u32) -> u32 {
    return dispatch.tables.motions + MOTION_VECTORS * rigid + part;
}

fn load_screw(at: u32) -> Screw {
    return Screw(scratch[at].xyz, scratch[at + 1u].xyz);
}

fn store_screw(at: u32, screw: Screw) {
    scratch[at] = vec4(screw[0], 0.0);
    scratch[at + 1u] = vec4(screw[1], 0.0);
}

fn load_motion(rigid: u32, part: u32) -> Motion {
    let at = state_address(rigid, part);
    return Motion(scratch[at].xyz, scratch[at].w, scratch[at + 1u], load_screw(at + 2u));
}

fn store_pose(at: u32, motion: Motion) {
    scratch[at] = vec4(motion.moved, motion.is_disturbed);
    scratch[at + 1u] = motion.versor;
}

fn store_motion(index: u32, part: u32, motion: Motion) {
    store_pose(state_address(index, part), motion);
    store_screw(state_address(index, part + 2u), motion.velocity);
}

fn shares_of(rigid: u32) -> vec2f {
    return scratch[state_address(rigid, SHARES)].xy;
}

fn turn_of(q: vec4f) -> mat3x3f {
    return mat3x3(turned(q, vec3(1.0, 0.0, 0.0)), turned(q, vec3(0.0, 1.0, 0.0)), turned(q, vec3(0.0, 0.0, 1.0)));
}

fn moved_by(old: Motion, by: Screw) -> Motion {
    // The series of tan(angle / 2), as on the CPU.
    let squared = dot(by[1], by[1]) / 4.0;
    let axis = by[1] * (0.5 * (1.0 + squared * (1.0 / 3.0 + squared * (2.0 / 15.0))));
    let q = old.versor;
    let versor = normalize(vec4(q.xyz + axis * q.w + cross(axis, q.xyz), q.w - dot(axis, q.xyz)));
    return Motion(old.moved + by[0], old.is_disturbed, versor, old.velocity);
}

// Stores the motion as the current one, and what the host needs of it.
fn publish(index: u32, rigid: Rigid, motion: Motion, gained: Screw) {
    store_motion(index, NOW, motion);
    store_screw(state_address(index, GAINED), gained);
    if rigid.outcome != NONE {
        store_pose(rigid.outcome, motion);
        store_screw(rigid.outcome + 2u, gained);
    }
}

// Takes a move and a change of velocity from soft bodies.
fn disturb(index: u32, rigid: Rigid, shift: Screw, kick: Screw) {
    var motion = moved_by(load_motion(index, NOW), shift);
    motion.velocity += kick;
    motion.is_disturbed = 1.0;
    publish(index, rigid, motion, load_screw(state_address(index, GAINED)) + kick);
}

fn frame_of(obstacle: Obstacle, motion: Motion) -> Frame {
    let turn = turn_of(motion.versor);
    return Frame(obstacle.pivot + motion.moved + turn * (obstacle.centre - obstacle.pivot), turn * obstacle.axes);
}

fn place(obstacle: Obstacle, is_current: bool) -> Placed {
    if obstacle.rigid == NONE {
        let frame = Frame(obstacle.centre, obstacle.axes);
        return Placed(frame, frame, obstacle.pivot, no_screw());
    }
    let now = load_motion(obstacle.rigid, select(SEEN, NOW, is_current));
    let before = frame_of(obstacle, load_motion(obstacle.rigid, BEFORE));
    return Placed(before, frame_of(obstacle, now), obstacle.pivot + now.moved, now.velocity);
}

// Along the chord that the point has come in a substep of length `h`.
fn velocity_at(placed: Placed, point: vec3f, h: f32) -> vec3f {
    let tangent = cross(placed.velocity[1], point - placed.pivot);
    return placed.velocity[0] + tangent - cross(placed.velocity[1], tangent) * (0.5 * h);
}

// Which of `dispatch.phase` items a thread has. `NONE` if there is none for it.
fn item_number(group: Group, lane: u32) -> u32 {
    let index = job_number(group) * ITEM_THREADS + lane;
    return select(NONE, index, index < dispatch.phase);
}

@compute @workgroup_size(ITEM_THREADS)
fn begin_rigids(group: Group, @builtin(local_invocation_index) lane: u32) {
    let index = item_number(group, lane);
    if index == NONE || dispatch.substep >= rigid_at(index).substeps {
        return;
    }
    let rigid = rigid_at(index);
    var motion = Motion(vec3f(), 0.0, vec4(0.0, 0.0, 0.0, 1.0), rigid.velocity);
    var gained: Screw;
    if dispatch.substep > 0u {
        motion = load_motion(index, NOW);
        gained = load_screw(state_address(index, GAINED));
    }
    store_pose(state_address(index, BEFORE), motion);
    motion.velocity += rigid.acceleration * rigid.h;
    motion = moved_by(motion, motion.velocity * rigid.h);
    publish(index, rigid, motion, gained);
    store_motion(index, SEEN, motion);
    store_screw(state_address(index, SWING), no_screw());
}

// Scales the contacts of a pass by the share that leaves the least energy, and takes them.
@compute @workgroup_size(ITEM_THREADS)
fn apply_impulses(group: Group, @builtin(local_invocation_index) lane: u32) {
    let index = item_number(group, lane);
    if index == NONE || rigid_at(index).mass == 0.0 {
        return;
    }
    let rigid = rigid_at(index);
    let motion = load_motion(index, NOW);
    store_motion(index, SEEN, motion);
    var sums = take_sums(index);
    var shares = vec2(1.0);
    if any(abs(sums[0]) + abs(sums[1]) + abs(sums[2]) + abs(sums[3]) != vec4f()) {
        let mobility = mobility_of(rigid, turn_of(motion.versor), vec4f(), mat3x3f());
        var answers: array<Screw, 2>;
        // For positions and then velocities: first the whole wrench, and then its share.
        for (var turn = 0u; turn < 4u; turn++) {
            let i = turn / 2u;
            let wrench = Screw(sums[2u * i].xyz, sums[2u * i + 1u].xyz);
            answers[i] = answer(mobility, wrench * shares[i], rigid.support_points, rigid.h * select(rigid.h, 1.0, i == 1u));
            let recoil = dot(answers[i][0], wrench[0]) + dot(answers[i][1], wrench[1]);
            if turn % 2u == 0u && recoil > 0.0 {
                shares[i] = sums[2u * i].w / (sums[2u * i].w + recoil);
            }
        }
        disturb(index, rigid, answers[0], answers[1]);
    }
    scratch[state_address(index, SHARES)] = vec4(shares, 0.0, 0.0);
}
