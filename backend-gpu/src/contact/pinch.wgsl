// A light vertex between two obstacles. The CPU's contact/pinch.rs gives the reasons.

// The direction from the second obstacle to the first.
fn pinch_normal(a: Contact, b: Contact) -> vec3f {
    return normalize(b.normal - a.normal);
}

// Tells a rigid body's pinches apart, as the CPU's `PinchSums::key` does.
fn pinch_key(normal: vec3f, partner: Obstacle) -> u32 {
    let size = abs(normal);
    let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
    let other = select(2u * (partner.rigid + 1u) + u32(responds(partner)), 0u, partner.rigid == NONE);
    return 8u * other + 1u + 2u * axis + u32(normal[axis] < 0.0);
}

fn yielding_mass(obstacle: Obstacle) -> f32 {
    if responds(obstacle) {
        return rigid_at(obstacle.rigid).mass;
    }
    return HUGE;
}

// The opposed contacts that overlap most, or `NONE`. The one on the lighter dynamic obstacle comes first.
fn find_pinch(body: Body, inv_mass: f32) -> vec2u {
    var found = vec2(NONE);
    var deepest = -2.0 * SLOP;
    for (var j = 1u; j < contact_count; j++) {
        for (var i = 0u; i < j; i++) {
            let a = contacts[i];
            let b = contacts[j];
            if dot(a.normal, b.normal) > -PINCH || a.bias.x + b.bias.x <= deepest || a.is_sensor || b.is_sensor {
                continue;
            }
            let first = obstacle_at(body, a.obstacle);
            let second = obstacle_at(body, b.obstacle);
            let masses = vec2(yielding_mass(first), yielding_mass(second));
            let is_in_order = select(masses.x < masses.y, first.rigid <= second.rigid, masses.x == masses.y);
            var holds = length(a.normal + b.normal) < PINCH_WEDGE + 2.0 * min(a.contact_material.y, b.contact_material.y);
            if responds(first) || responds(second) {
                holds = first.rigid != second.rigid && min(masses.x, masses.y) * PINCHED_SHARE * inv_mass > 1.0;
            }
            if holds {
                deepest = a.bias.x + b.bias.x;
                found = select(vec2(j, i), vec2(i, j), is_in_order);
            }
        }
    }
    return found;
}

// How much nearer the two obstacles are than the soft body is thick.
fn pinch_overlap(body: Body, contacts: array<Contact, 2>) -> f32 {
    var pair = contacts;
    if min(pair[0].vertex_depth, pair[1].vertex_depth) > NO_DEPTH {
        return pair[0].vertex_depth + pair[1].vertex_depth;
    }
    var gap = HUGE;
    var thickness = 0.0;
    for (var side = 0u; side < 2u; side++) {
        let obstacle = obstacle_at(body, pair[side].obstacle);
        let point = pair[1u - side].point;
        thickness += obstacle.clearance;
        let height = dot(pair[side].normal, point - pair[side].point);
        if pair[side].vertex_depth > NO_DEPTH {
            gap = min(gap, height);
        } else {
            let frame = pose_obstacle(obstacle, true).now;
            let apart = nearest_on_obstacle(obstacle, (point - frame.centre) * frame.axes, obstacle.reach).distance;
            gap = min(gap, select(min(apart, height), apart, apart > SLOP));
        }
    }
    return thickness - gap;
}

// Adds a pinched vertex to the sums of its dynamic obstacle. `take_pinch` names them.
fn add_pinch(body: Body, slot: u32, vertex: Vertex, a: Contact, b: Contact) {
    let first = obstacle_at(body, a.obstacle);
    let second = obstacle_at(body, b.obstacle);
    if !responds(first) {
        return;
    }
    let normal = pinch_normal(a, b);
    let lever = a.point - pose_obstacle(first, true).pivot;
    let at = parity_offset(body, dispatch.substep) + slot;
    let predicted = (scratch[body.predicted + at].xyz - scratch[body.starts + at].xyz) * body.inv_h;
    let gained = vertex.velocity - predicted + body.acceleration * body.h;
    let up = dot(vertex.velocity - a.surface, normal);
    let down = dot(vertex.velocity - b.surface, normal);
    let impact = max(min(up, down), 0.0) + min(max(up, down), 0.0);
    let along = dot(gained, normal);
    let push = select(impact, along, responds(second) && abs(along) > abs(impact));
    let momentum = (gained + normal * (push - along)) / vertex.inv_mass;
    let depth = pinch_overlap(body, array(a, b));
    if depth <= -2.0 * SLOP {
        return;
    }
    let place = claim_pinch(first.rigid, pinch_key(normal, second));
    if place == PINCHES {
        return;
    }
    let bank = PINCH_BANKS + 2u * place;
    add_to_sums(first.rigid, bank, mat4x4(
        vec4(lever, 1.0), vec4(lever * lever, depth), vec4(lever * lever.yzx, 1.0 / vertex.inv_mass), vec4(normal, a.contact_material.x),
    ));
    add_to_sums(first.rigid, bank + 1u, mat4x4(
        vec4(lever * depth, a.contact_material.y), vec4(a.point - pose_obstacle(second, true).pivot, b.contact_material.x),
        vec4(momentum, b.contact_material.y), vec4f(),
    ));
}

// A contact's depth, and its surface's velocity in `xyz`, once its obstacle has reacted.
fn after_reaction(body: Body, contact: Contact) -> vec4f {
    let obstacle = obstacle_at(body, contact.obstacle);
    let seen = pose_obstacle(obstacle, false).now;
    let placed = pose_obstacle(obstacle, true);
    let moved = (placed.now.centre - seen.centre) + (placed.now.axes - seen.axes) * ((contact.point - seen.centre) * seen.axes);
    return vec4(select(contact.surface, velocity_at(placed, contact.point, body.h), responds(obstacle)), contact.bias.x + dot(contact.normal, moved));
}

// Where there is no room, it takes `low`, or the middle if both obstacles yield alike.
fn between(value: f32, low: f32, high: f32, is_level: bool) -> f32 {
    return select(select(low, (low + high) / 2.0, is_level), min(max(value, low), high), low <= high);
}

// Whether a vertex sticks to one surface while the other drags it. The limits are for sliding and static friction.
fn sticks_to(slip: vec3f, other_slip: vec3f, limits: vec2f, other_limits: vec2f) -> bool {
    let apart = distance(slip, other_slip);
    let drag = (slip - other_slip) * (other_limits.x / max(apart, PINCH_SLIP));
    return length(slip + drag) <= limits.y + max(1.0 - apart / PINCH_SLIP, 0.0) * other_limits.y;
}

// The change of velocity. `w` is the surface that the vertex sticks to, or -1.
fn pinched_friction(slips: mat2x3f, first: vec2f, second: vec2f) -> vec4f {
    let sticks = vec2(sticks_to(slips[0], slips[1], first, second), sticks_to(slips[1], slips[0], second, first));
    if any(sticks) {
        return select(vec4(-slips[0], 0.0), vec4(-slips[1], 1.0), sticks.y && (!sticks.x || second.y > first.y));
    }
    var frictions = mat2x3(vec3f(), direction_or(slips[0] - slips[1], vec3f()) * second.x);
    for (var i = 0u; i < 2u; i++) {
        frictions[0] = -clamp_length(slips[0] + frictions[1], first.x);
        frictions[1] = -clamp_length(slips[1] + frictions[0], second.x);
    }
    return vec4(frictions[0] + frictions[1], -1.0);
}

// The changes of a pinched vertex's position and velocity.
fn resolve_pinch(body: Body, slot: u32, vertex: Vertex, pair: vec2u) -> mat2x3f {
    let a = contacts[pair.x];
    let b = contacts[pair.y];
    let first = obstacle_at(body, a.obstacle);
    let second = obstacle_at(body, b.obstacle);
    let normal = pinch_normal(a, b);
    // The first obstacle's friction on the vertex, and in `w` the speed that the pinch would give it in a substep.
    var pressure = vec4(vec3f(), max(a.bias.x + b.bias.x, 0.0) * PINCH_STIFFNESS * body.h);
    if responds(first) {
        pressure = pinch_impulses(first.rigid, pinch_key(normal, second)) * vec4(vec3(-1.0), 1.0) * vertex.inv_mass;
    }
    let above = after_reaction(body, a);
    let below = after_reaction(body, b);
    let is_level = responds(first) == responds(second) && (first.rigid == NONE) == (second.rigid == NONE);
    let along = dot(vertex.velocity, normal);
    let speed = between(along, dot(below.xyz, normal), dot(above.xyz, normal), is_level) - along;
    let slips = mat2x3(rejected(vertex.velocity - above.xyz, normal), rejected(vertex.velocity - below.xyz, normal));
    let load = select(pressure.w, 0.0, (body.flags & IS_CHAIN) != 0u);
    let grip = pinched_friction(slips, a.contact_material.xy * load, b.contact_material.xy * load);
    let friction = grip.xyz;
    let moved = vertex.position - scratch[body.starts + parity_offset(body, dispatch.substep) + slot].xyz;
    let carried = rejected(select(above.xyz, below.xyz, grip.w > 0.0) * body.h - moved, normal);

    let shear = select(friction / 2.0, pressure.xyz, responds(first));
    set_solution(pair.x, pressure.w + max(-speed, 0.0), shear);
    set_solution(pair.y, pressure.w + max(speed, 0.0), friction - shear);
    face_surface = vec4f();
    return mat2x3(normal * between(0.0, below.w, -above.w, is_level) + select(carried, friction * body.h, grip.w < 0.0), normal * speed + friction);
}

// For the report.
fn set_solution(index: u32, normal: f32, friction: vec3f) {
    contacts[index].normal_change.y = normal;
    contacts[index].friction = friction;
    contacts[index].impulse_scale = 1.0;
    contacts[index].bias.x = 0.0;
}
