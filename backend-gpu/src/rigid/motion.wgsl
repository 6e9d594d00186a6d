// Integrates kinematic and dynamic colliders through a step, with a thread for each.

// The offsets of a rigid body's state, in vectors of `scratch`. A pose takes two, and a motion four. `SEEN` is
// the motion from before the body last took impulses.
const BEFORE = 0u;
const NOW = 2u;
const SEEN = 6u;
const GAINED = 10u;
const SHARES = 12u;
const JOINT_RESPONSE = 13u;
const CHAIN_WRENCH = 15u;
// The key and the impulses of each pinch, up to a key of 0.
const PINCH_IMPULSES = 17u;

// In a rigid body's outcome, after its pose and what it has gained.
const PINCH_NORMAL = 4u;

struct Motion {
    moved: vec3f,
    // 1 once a soft body has changed it.
    is_disturbed: f32,
    rotation: vec4f,
    velocity: Spatial,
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
    velocity: Spatial,
}

fn state_address(rigid: u32, part: u32) -> u32 {
    return dispatch.tables.motions + MOTION_VECTORS * rigid + part;
}

fn load_spatial(at: u32) -> Spatial {
    return Spatial(scratch[at].xyz, scratch[at + 1u].xyz);
}

fn store_spatial(at: u32, spatial: Spatial) {
    scratch[at] = vec4(spatial[0], 0.0);
    scratch[at + 1u] = vec4(spatial[1], 0.0);
}

fn load_motion(rigid: u32, part: u32) -> Motion {
    let at = state_address(rigid, part);
    return Motion(scratch[at].xyz, scratch[at].w, scratch[at + 1u], load_spatial(at + 2u));
}

fn store_pose(at: u32, motion: Motion) {
    scratch[at] = vec4(motion.moved, motion.is_disturbed);
    scratch[at + 1u] = motion.rotation;
}

fn store_motion(index: u32, part: u32, motion: Motion) {
    store_pose(state_address(index, part), motion);
    store_spatial(state_address(index, part + 2u), motion.velocity);
}

fn shares_of(rigid: u32) -> vec3f {
    return scratch[state_address(rigid, SHARES)].xyz;
}

fn moved_by(old: Motion, by: Spatial) -> Motion {
    // The series of tan(angle / 2), as on the CPU.
    let squared = dot(by[1], by[1]) / 4.0;
    let axis = by[1] * (0.5 * (1.0 + squared * (1.0 / 3.0 + squared * (2.0 / 15.0))));
    let q = old.rotation;
    let rotation = normalize(vec4(q.xyz + axis * q.w + cross(axis, q.xyz), q.w - dot(axis, q.xyz)));
    return Motion(old.moved + by[0], old.is_disturbed, rotation, old.velocity);
}

// Stores the motion as the current one, and as the result for the host.
fn publish(index: u32, rigid: Rigid, motion: Motion, gained: Spatial) {
    store_motion(index, NOW, motion);
    store_spatial(state_address(index, GAINED), gained);
    if rigid.outcome != NONE {
        store_pose(rigid.outcome, motion);
        store_spatial(rigid.outcome + 2u, gained);
    }
}

// Applies a position change and a velocity change from soft bodies.
fn disturb(index: u32, rigid: Rigid, shift: Spatial, kick: Spatial) {
    var motion = moved_by(load_motion(index, NOW), shift);
    motion.velocity += kick;
    motion.is_disturbed = 1.0;
    publish(index, rigid, motion, load_spatial(state_address(index, GAINED)) + kick);
}

fn frame_of(obstacle: Obstacle, motion: Motion) -> Frame {
    let turn = matrix_of(motion.rotation);
    return Frame(obstacle.pivot + motion.moved + turn * (obstacle.centre - obstacle.pivot), turn * obstacle.axes);
}

fn pose_obstacle(obstacle: Obstacle, is_current: bool) -> Placed {
    if obstacle.rigid == NONE {
        let frame = Frame(obstacle.centre, obstacle.axes);
        return Placed(frame, frame, obstacle.pivot, zero_spatial());
    }
    let now = load_motion(obstacle.rigid, select(SEEN, NOW, is_current));
    let before = frame_of(obstacle, load_motion(obstacle.rigid, BEFORE));
    return Placed(before, frame_of(obstacle, now), obstacle.pivot + now.moved, now.velocity);
}

// A surface point's velocity, along the chord that it has travelled in a substep of length `h`.
fn velocity_at(placed: Placed, point: vec3f, h: f32) -> vec3f {
    let tangent = cross(placed.velocity[1], point - placed.pivot);
    return placed.velocity[0] + tangent - cross(placed.velocity[1], tangent) * (0.5 * h);
}

fn begin_rigids(index: u32) {
    if dispatch.substep >= rigid_at(index).substeps {
        return;
    }
    let rigid = rigid_at(index);
    var motion = Motion(vec3f(), 0.0, vec4(0.0, 0.0, 0.0, 1.0), rigid.velocity);
    var gained: Spatial;
    if dispatch.substep > 0u {
        motion = load_motion(index, NOW);
        gained = load_spatial(state_address(index, GAINED));
    } else if rigid.outcome != NONE {
        scratch[rigid.outcome + PINCH_NORMAL] = vec4f();
    }
    store_pose(state_address(index, BEFORE), motion);
    motion.velocity += rigid.acceleration * rigid.h;
    motion = moved_by(motion, motion.velocity * rigid.h);
    publish(index, rigid, motion, gained);
    store_motion(index, SEEN, motion);
    store_spatial(state_address(index, JOINT_RESPONSE), zero_spatial());
}

// Applies the summed impulses of a contact pass, scaled by the fraction that leaves the least energy.
fn apply_impulses(index: u32) {
    if rigid_at(index).mass == 0.0 {
        return;
    }
    let rigid = rigid_at(index);
    let motion = load_motion(index, NOW);
    store_motion(index, SEEN, motion);
    var sums = take_sums(index, 0u);
    let friction = take_sums(index, 1u);
    var shares = vec3(1.0);
    if any(abs(sums[0]) + abs(sums[1]) + abs(sums[2]) + abs(sums[3]) + abs(friction[0]) != vec4f()) {
        let mobility = mobility_of(rigid, matrix_of(motion.rotation), vec4f(), mat3x3f());
        let of_position = Spatial(sums[0].xyz, sums[1].xyz);
        let of_velocity = Spatial(sums[2].xyz, sums[3].xyz);
        let of_friction = Spatial(friction[0].xyz, friction[1].xyz);
        // One loop finds every response, which keeps the kernel small. Its visits try the normal wrenches whole,
        // then friction without and with its own, and last apply the shares to velocities and to positions.
        var responses: array<Spatial, 6>;
        for (var visit = 0u; visit < 6u; visit++) {
            let is_position = visit == 0u || visit == 5u;
            var wrench = of_velocity * shares.y + of_friction * select(0.0, shares.z, visit > 2u);
            if is_position {
                wrench = of_position * shares.x + of_friction * select(0.0, shares.z * rigid.h, visit > 2u);
            }
            responses[visit] = response_to(mobility, wrench, rigid.support_points, rigid.h * select(1.0, rigid.h, is_position));
            if visit < 2u && power(responses[visit], wrench) > 0.0 {
                shares[visit] = sums[2u * visit].w / (sums[2u * visit].w + power(responses[visit], wrench));
            } else if visit == 3u && friction[2].x > 0.0 {
                let before = power(responses[2], of_friction);
                let recoil = max(power(responses[3], of_friction) - before, 0.0);
                let best = (friction[0].w - before) / max(friction[0].w + recoil, TINY);
                shares.z = clamp(min(best, shares.y * friction[2].y / friction[2].x), 0.0, 1.0);
            }
        }
        disturb(index, rigid, responses[5], responses[4]);
    }
    scratch[state_address(index, SHARES)] = vec4(shares, 0.0);
}

fn power(twist: Spatial, wrench: Spatial) -> f32 {
    return dot(twist[0], wrench[0]) + dot(twist[1], wrench[1]);
}
