// Attachments, as plan/coupling.rs packs them. In a projection, `dispatch.substep` is `NONE`.

// Where the parts of a tie's state are, among its vectors in `scratch`.
const STEP = 0u;
const LEVER = 1u;
const MULTIPLIER = 2u;

// The flags of a vertex's entry for a tie.

struct BallJoint {
    // Of its record, which starts with the points and weights of both ends.
    address: u32,
    offset: vec3f,
    rigid: u32,
    lever: vec3f,
    length: f32,
    softness: f32,
    mass: f32,
    // The inverse mass of its pin, if it only measures the force on that.
    load_cell: f32,
    is_active: bool,
    // Whether this is its last position iteration.
    is_last: bool,
}

fn is_projection() -> bool {
    return dispatch.substep == NONE;
}

fn is_first_round() -> bool {
    return dispatch.substep == 0u && dispatch.iteration == 0u;
}

fn ball_joint_at(index: u32) -> BallJoint {
    let at = dispatch.tables.ball_joints + 9u * index;
    let lever = list_floats(at + 5u);
    let counts = lists[at + 6u].zw;
    var is_active = dispatch.substep < counts.x && dispatch.iteration < (counts.y & 0xffffu);
    is_active |= is_projection() && dispatch.iteration < (counts.y >> 16u);
    let stiffness = list_floats(at + 6u).xy;
    let closing = list_floats(at + 7u);
    let offset = list_floats(at + 4u).xyz + closing.xyz * f32(min(dispatch.substep, counts.x - 1u) + 1u);
    let is_last = dispatch.iteration + 1u == (counts.y & 0xffffu);
    return BallJoint(at, offset, lists[at + 4u].w, lever.xyz, lever.w, stiffness.x, stiffness.y, closing.w, is_active, is_last);
}

fn joint_state_address(ball_joint: u32, part: u32) -> u32 {
    return dispatch.tables.joint_states + 3u * ball_joint + part;
}

fn weighted_point(at: u32) -> vec3f {
    let corners = lists[at];
    return (mat4x4(points[corners.x], points[corners.y], points[corners.z], points[corners.w]) * list_floats(at + 1u)).xyz;
}

// How far the tie's rigid has moved, and the anchor's lever.
fn anchor_of(ball_joint: BallJoint) -> Screw {
    if ball_joint.rigid == NONE {
        return Screw(vec3f(), ball_joint.lever);
    }
    let motion = load_motion(ball_joint.rigid, NOW);
    return Screw(motion.moved, turned(motion.versor, ball_joint.lever));
}

fn gap_of(ball_joint: BallJoint, anchor: Screw) -> vec3f {
    return (weighted_point(ball_joint.address) + weighted_point(ball_joint.address + 2u) + ball_joint.offset) - (anchor[0] + anchor[1]);
}

// What the tethers of a gauge are about to pull its pin by, in kg m.
fn tether_pull(ball_joint: BallJoint) -> vec3f {
    // The body, the pin's slot, and where the tethers begin and end.
    let load_cell = lists[ball_joint.address + 8u];
    let body = bodies[load_cell.x];
    let place = scratch[body.predicted + parity_offset(body, dispatch.substep) + load_cell.y].xyz;
    var sum = vec3f();
    for (var at = load_cell.z; at < load_cell.w; at++) {
        // Its reach and its softness.
        let tether = list_floats(at).xy;
        let point = points[body.first_vertex + lists[at].w];
        let span = distance(point.xyz, place);
        if span > tether.x && point.w > 0.0 {
            sum += (point.xyz - place) * ((span - tether.x) / (span * (point.w + tether.y)));
        }
    }
    return sum;
}

// Finds each tie's step as if its rigid stood still, and asks that of the rigid.
@compute @workgroup_size(ITEM_THREADS)
fn prepare_ball_joints(group: Group, @builtin(local_invocation_index) lane: u32) {
    let index = item_number(group, lane);
    if index == NONE || !ball_joint_at(index).is_active {
        return;
    }
    let ball_joint = ball_joint_at(index);
    var lever = anchor_of(ball_joint)[1];
    let gap = gap_of(ball_joint, anchor_of(ball_joint));
    if dispatch.iteration == 0u {
        scratch[joint_state_address(index, MULTIPLIER)] = vec4f();
    }
    let slack = scratch[joint_state_address(index, MULTIPLIER)].xyz * ball_joint.softness;
    var step = (gap - direction_or(gap, vec3f()) * ball_joint.length - slack) * ball_joint.mass;
    if ball_joint.load_cell > 0.0 && ball_joint.is_last {
        step = tether_pull(ball_joint);
    }
    if ball_joint.rigid != NONE && rigid_at(ball_joint.rigid).mass > 0.0 {
        lever = select(lever, ball_joint.lever, rigid_at(ball_joint.rigid).is_linear && !is_projection());
        let moment = lever * ball_joint.mass;
        let products = moment * lever.yzx;
        add_to_sums(ball_joint.rigid, mat4x4(
            vec4(step, products.x), vec4(cross(lever, step), products.y),
            vec4(moment * lever, products.z), vec4(moment, ball_joint.mass),
        ));
    }
    scratch[joint_state_address(index, STEP)] = vec4(step, 0.0);
    scratch[joint_state_address(index, LEVER)] = vec4(lever, 0.0);
}

// Moves each rigid together with the masses that are tied to it.
@compute @workgroup_size(ITEM_THREADS)
fn solve_rigids(group: Group, @builtin(local_invocation_index) lane: u32) {
    let index = item_number(group, lane);
    if index == NONE || rigid_at(index).mass == 0.0 {
        return;
    }
    let rigid = rigid_at(index);
    let sums = take_sums(index);
    if sums[3].w == 0.0 {
        store_screw(state_address(index, SWING), no_screw());
        return;
    }
    let squares = sums[2].xyz;
    let products = -vec3(sums[0].w, sums[1].w, sums[2].w);
    let own = squares.yzx + squares.zxy;
    let spread = mat3x3(own.x, products.x, products.z, products.x, own.y, products.y, products.z, products.y, own.z);
    let is_frozen = rigid.is_linear && !is_projection();
    let versor = select(load_motion(index, NOW).versor, vec4(0.0, 0.0, 0.0, 1.0), is_frozen);
    let mobility = mobility_of(rigid, turn_of(versor), sums[3], spread);
    let swing = answer(mobility, Screw(sums[0].xyz, sums[1].xyz), rigid.support_points, rigid.h * rigid.h);
    store_screw(state_address(index, SWING), swing);
    disturb(index, rigid, swing, swing * select(1.0 / rigid.h, 0.0, is_projection()));
    store_motion(index, SEEN, load_motion(index, NOW));
}

// Each item is a body, one of its slots, and the span of that vertex's entries.
@compute @workgroup_size(ITEM_THREADS)
fn correct_attached(group: Group, @builtin(local_invocation_index) lane: u32) {
    if item_number(group, lane) == NONE {
        return;
    }
    let item = lists[dispatch.first_job + item_number(group, lane)];
    let body = bodies[item.x];
    var point = points[body.first_vertex + item.y];
    var is_held = false;
    var load_cell = NONE;
    for (var at = item.z; at < item.z + item.w; at++) {
        // The tie, the vertex's weight in it, and flags.
        let entry = lists[at];
        let ball_joint = ball_joint_at(entry.x);
        if !ball_joint.is_active {
            continue;
        }
        var step = scratch[joint_state_address(entry.x, STEP)].xyz;
        if ball_joint.rigid != NONE {
            let swing = load_screw(state_address(ball_joint.rigid, SWING));
            step -= at_point(swing, scratch[joint_state_address(entry.x, LEVER)].xyz) * ball_joint.mass;
        }
        if ball_joint.load_cell == 0.0 {
            point = vec4(displaced(body, item.y, point.xyz, step * -(bitcast<f32>(entry.y) * point.w)), point.w);
        }
        load_cell = select(load_cell, entry.x, load_cell == NONE && ball_joint.load_cell > 0.0);
        is_held |= (entry.z & IS_PIN) != 0u;
        if (entry.z & KEEPS_BOOKS) != 0u && !is_projection() {
            scratch[joint_state_address(entry.x, MULTIPLIER)] += vec4(step, 0.0);
            let before = select(scratch[dispatch.tables.ball_joint_impulses + entry.x], vec4f(), is_first_round());
            scratch[dispatch.tables.ball_joint_impulses + entry.x] = before - vec4(step * body.frequency, 0.0);
        }
    }
    let predicted = body.predicted + parity_offset(body, dispatch.substep) + item.y;
    if load_cell != NONE {
        let ball_joint = ball_joint_at(load_cell);
        var moved = point.xyz - scratch[predicted].xyz;
        if body.remainders != NONE {
            moved += scratch[body.remainders + 2u * item.y].xyz;
            scratch[body.remainders + 2u * item.y] = vec4f();
        }
        scratch[dispatch.tables.ball_joint_impulses + load_cell] -= vec4(moved * (body.frequency / ball_joint.load_cell), 0.0);
        point = vec4(scratch[predicted].xyz, select(ball_joint.load_cell, 0.0, ball_joint.is_last));
    }
    points[body.first_vertex + item.y] = point;
    if is_held && body.tethers != NONE && !is_projection() {
        // Tethers look for pins among the predicted points, so this one becomes its own prediction.
        velocities[body.first_vertex + item.y] += vec4((point.xyz - scratch[predicted].xyz) * body.frequency, 0.0);
        scratch[predicted] = vec4(point.xyz, 0.0);
    }
}
