// Attachments, as plan/coupling.rs packs them. Each is a ball joint, with C = point - anchor. See Müller,
// Macklin, Chentanez, Jeschke and Kim, "Detailed rigid body simulation with extended position based dynamics",
// 2020. In the projections that end a step, `dispatch.substep` is `NONE`.

// The offsets of a ball joint's state, among its vectors in `scratch`.
const DELTA_LAMBDA = 0u;
const LEVER = 1u;
const MULTIPLIER = 2u;

fn is_projection() -> bool {
    return dispatch.substep == NONE;
}

fn is_first_round() -> bool {
    return dispatch.substep == 0u && dispatch.iteration == 0u;
}

// Its offset is the one for this substep.
fn ball_joint_at(index: u32) -> BallJoint {
    var joint = read_ball_joint(dispatch.tables.ball_joints, index);
    joint.offset += joint.closing * f32(min(dispatch.substep, joint.substeps - 1u) + 1u);
    return joint;
}

fn is_due(joint: BallJoint) -> bool {
    let is_in_substep = dispatch.substep < joint.substeps && dispatch.iteration < joint.iterations;
    return is_in_substep || (is_projection() && dispatch.iteration < joint.projections);
}

fn is_last_iteration(joint: BallJoint) -> bool {
    return dispatch.iteration + 1u == joint.iterations;
}

fn joint_state_address(joint: u32, part: u32) -> u32 {
    return dispatch.tables.joint_states + 3u * joint + part;
}

fn weighted_point(end: WeightedPoint) -> vec3f {
    let corners = end.vertices;
    return (mat4x4(points[corners.x], points[corners.y], points[corners.z], points[corners.w]) * end.weights).xyz;
}

// How far the joint's rigid body has moved, and the anchor's lever arm.
fn anchor_of(joint: BallJoint) -> Spatial {
    if joint.rigid == NONE {
        return Spatial(vec3f(), joint.lever);
    }
    let motion = load_motion(joint.rigid, NOW);
    return Spatial(motion.moved, rotated(motion.rotation, joint.lever));
}

fn gap_of(joint: BallJoint, anchor: Spatial) -> vec3f {
    return (weighted_point(joint.first) + weighted_point(joint.second) + joint.offset) - (anchor[0] + anchor[1]);
}

// The impulse that a load cell's tethers are about to put on its pin, in kg m.
fn tether_pull(joint: BallJoint) -> vec3f {
    let body = bodies[joint.body];
    let pin = scratch[body.predicted + parity_offset(body, dispatch.substep) + joint.slot].xyz;
    var sum = vec3f();
    for (var i = 0u; i < joint.tethers.count; i++) {
        let tether = read_load_cell_tether(joint.tethers.first, i);
        let point = points[body.first_vertex + tether.slot];
        let span = distance(point.xyz, pin);
        if span > tether.max_length && point.w > 0.0 {
            sum += (point.xyz - pin) * ((span - tether.max_length) / (span * (point.w + tether.alpha_tilde)));
        }
    }
    return sum;
}

// Finds each joint's delta lambda as if its rigid body were static, and adds that to the body's sums.
fn prepare_ball_joints(index: u32) {
    if !is_due(ball_joint_at(index)) {
        return;
    }
    let joint = ball_joint_at(index);
    var lever = anchor_of(joint)[1];
    let constraint = gap_of(joint, anchor_of(joint));
    if dispatch.iteration == 0u {
        scratch[joint_state_address(index, MULTIPLIER)] = vec4f();
    }
    let alpha_lambda = scratch[joint_state_address(index, MULTIPLIER)].xyz * joint.alpha_tilde;
    var d_lambda = (constraint - direction_or(constraint, vec3f()) * joint.length - alpha_lambda) * joint.mass;
    if joint.load_cell > 0.0 && is_last_iteration(joint) {
        d_lambda = tether_pull(joint);
    }
    if joint.rigid != NONE && rigid_at(joint.rigid).mass > 0.0 {
        lever = select(lever, joint.lever, rigid_at(joint.rigid).is_linear && !is_projection());
        let moment = lever * joint.mass;
        let products = moment * lever.yzx;
        add_to_sums(joint.rigid, 0u, mat4x4(
            vec4(d_lambda, products.x), vec4(cross(lever, d_lambda), products.y),
            vec4(moment * lever, products.z), vec4(moment, joint.mass),
        ));
    }
    scratch[joint_state_address(index, DELTA_LAMBDA)] = vec4(d_lambda, 0.0);
    scratch[joint_state_address(index, LEVER)] = vec4(lever, 0.0);
}

// Moves each rigid body together with the masses that are attached to it.
fn solve_rigids(index: u32) {
    if rigid_at(index).mass == 0.0 {
        return;
    }
    let rigid = rigid_at(index);
    let sums = take_sums(index, 0u);
    if sums[3].w == 0.0 {
        store_spatial(state_address(index, JOINT_RESPONSE), zero_spatial());
        return;
    }
    let squares = sums[2].xyz;
    let products = -vec3(sums[0].w, sums[1].w, sums[2].w);
    let moments = squares.yzx + squares.zxy;
    let spread = mat3x3(moments.x, products.x, products.z, products.x, moments.y, products.y, products.z, products.y, moments.z);
    let is_frozen = rigid.is_linear && !is_projection();
    let rotation = select(load_motion(index, NOW).rotation, vec4(0.0, 0.0, 0.0, 1.0), is_frozen);
    let mobility = mobility_of(rigid, matrix_of(rotation), sums[3], spread);
    let response = response_to(mobility, Spatial(sums[0].xyz, sums[1].xyz), rigid.support_points, rigid.h * rigid.h);
    store_spatial(state_address(index, JOINT_RESPONSE), response);
    disturb(index, rigid, response, response * select(1.0 / rigid.h, 0.0, is_projection()));
    store_motion(index, SEEN, load_motion(index, NOW));
}

// Moves the attached vertices. An item is a body, one of its slots, and the span of that vertex's entries.
fn correct_attached(index: u32) {
    let item = lists[dispatch.first_job + index];
    let body = bodies[item.x];
    var point = points[body.first_vertex + item.y];
    var is_held = false;
    var load_cell = NONE;
    for (var at = item.z; at < item.z + item.w; at++) {
        // The ball joint, the vertex's weight in it, and flags.
        let entry = lists[at];
        let joint = ball_joint_at(entry.x);
        if !is_due(joint) {
            continue;
        }
        var d_lambda = scratch[joint_state_address(entry.x, DELTA_LAMBDA)].xyz;
        if joint.rigid != NONE {
            let response = load_spatial(state_address(joint.rigid, JOINT_RESPONSE));
            d_lambda -= at_point(response, scratch[joint_state_address(entry.x, LEVER)].xyz) * joint.mass;
        }
        if joint.load_cell == 0.0 {
            point = vec4(displaced(body, item.y, point.xyz, d_lambda * -(bitcast<f32>(entry.y) * point.w)), point.w);
        }
        load_cell = select(load_cell, entry.x, load_cell == NONE && joint.load_cell > 0.0);
        is_held |= (entry.z & IS_PIN) != 0u;
        if (entry.z & ACCUMULATES) != 0u && !is_projection() {
            scratch[joint_state_address(entry.x, MULTIPLIER)] += vec4(d_lambda, 0.0);
            let before = select(scratch[dispatch.tables.ball_joint_impulses + entry.x], vec4f(), is_first_round());
            scratch[dispatch.tables.ball_joint_impulses + entry.x] = before - vec4(d_lambda * body.inv_h, 0.0);
        }
    }
    let predicted = body.predicted + parity_offset(body, dispatch.substep) + item.y;
    if load_cell != NONE {
        let joint = ball_joint_at(load_cell);
        var moved = point.xyz - scratch[predicted].xyz;
        if body.remainders != NONE {
            moved += scratch[body.remainders + 2u * item.y].xyz;
            scratch[body.remainders + 2u * item.y] = vec4f();
        }
        scratch[dispatch.tables.ball_joint_impulses + load_cell] -= vec4(moved * (body.inv_h / joint.load_cell), 0.0);
        point = vec4(scratch[predicted].xyz, select(joint.load_cell, 0.0, is_last_iteration(joint)));
    }
    points[body.first_vertex + item.y] = point;
    if is_held && body.tethers != NONE && !is_projection() {
        // Tethers look for pins among the predicted points, so this one becomes its own prediction.
        velocities[body.first_vertex + item.y] += vec4((point.xyz - scratch[predicted].xyz) * body.inv_h, 0.0);
        scratch[predicted] = vec4(point.xyz, 0.0);
    }
}
