// Each vertex's cached contact plane, which is found once a step and enforced in every substep.

const NO_PLANE = vec4f(0.0, 0.0, 0.0, -HUGE);

fn with_nearest_plane(body: Body, slot: u32, loose: Vertex) -> Vertex {
    var vertex = loose;
    for (var i = 0u; i < body.obstacles.count; i++) {
        let obstacle = obstacle_at(body, i);
        if !obstacle.is_cacheable || vertex.inv_mass == 0.0 || slot < body.hidden {
            continue;
        }
        let local = (vertex.position - obstacle.centre) * obstacle.axes;
        let surface = nearest_on_obstacle(obstacle, local, obstacle.reach);
        let gap = surface.distance - obstacle.clearance;
        if surface.distance < obstacle.reach && gap < vertex.gap {
            let normal = obstacle.axes * surface.normal;
            vertex.plane = vec4(normal, dot(normal, vertex.position) - gap);
            vertex.contact_material = contact_material_on(body, slot, obstacle, surface.material);
            vertex.gap = gap;
            vertex.obstacle = i;
        }
    }
    return vertex;
}

// How far a vertex must move along its plane's normal at the end of a substep.
fn plane_depth(body: Body, substep: u32, vertex: Vertex) -> f32 {
    let deferred_depth = max(-vertex.gap - body.depenetration * f32(substep + 1u), 0.0);
    return vertex.plane.w - dot(vertex.plane.xyz, vertex.position) - deferred_depth;
}

// Where a vertex's plane meets the obstacle.
fn plane_point(body: Body, vertex: Vertex) -> vec3f {
    let level = vertex.plane.w - obstacle_at(body, vertex.obstacle).clearance;
    return vertex.position + vertex.plane.xyz * (level - dot(vertex.plane.xyz, vertex.position));
}

// The shift and the new velocity of a vertex that is `push.w` deep in a plane of normal `push.xyz`. With
// `is_load`, soft contacts have pushed it there.
fn plane_response(body: Body, push: vec4f, friction: vec2f, velocity: vec3f, is_load: bool) -> mat2x3f {
    let sliding = rejected(velocity, push.xyz);
    let speed = max(length(sliding), TINY);
    // An overlap that it began with is no load, and does not stop it from leaving.
    let closing = -dot(push.xyz, velocity);
    let is_old = !is_load && max(closing, 0.0) * body.h + SLOP < push.w;
    let normal_impulse = select(push.w * body.inv_h, max(closing, 0.0), is_old);
    let sticks = speed < friction.y * normal_impulse;
    let kept = select(1.0 - friction.x * normal_impulse / speed, 0.0, sticks);
    // A vertex that sticks also goes back by what it slid, or it would creep down slopes.
    let time = select(0.0, body.h * (1.0 - kept), sticks || is_load || (body.flags & HAS_ROD_TREES) != 0u);
    return mat2x3(push.xyz * push.w - sliding * time, sliding * kept + push.xyz * select(0.0, max(-closing, 0.0), is_old));
}

// Pushes a vertex out of its plane. `approach` is its velocity from before the constraints.
fn resolve_plane(body: Body, slot: u32, substep: u32, unresolved: Vertex, approach: vec3f, is_load: bool) -> Vertex {
    var vertex = unresolved;
    let normal = vertex.plane.xyz;
    let depth = plane_depth(body, substep, vertex);
    if depth > 0.0 {
        let response = plane_response(body, vec4(normal, depth), vertex.contact_material.xy, vertex.velocity, is_load);
        let impact = -dot(normal, approach);
        vertex.position += response[0];
        let bounce = select(0.0, vertex.contact_material.z * impact, impact > body.bounce_speed);
        vertex.velocity = response[1] + normal * select(0.0, max(bounce - dot(normal, response[1]), 0.0), bounce > 0.0);
        mark_touched(body, vertex.obstacle);
        if IS_TILED && body.records != NONE {
            let impulse = (vertex.velocity - unresolved.velocity) / vertex.inv_mass;
            record_contact(body, slot, vertex.obstacle, plane_point(body, vertex), normal, impulse);
        }
    }
    return vertex;
}

fn mark_touched(body: Body, obstacle: u32) {
    atomicStore(&words[body.touched + obstacle], 1u);
}

// A contact record is three vectors: the point with its obstacle's index plus one, the normal and the impulse.
fn record_address(body: Body, slot: u32, index: u32) -> u32 {
    return body.records + 3u * (MAX_RECORDS * slot + index);
}

// When the records are full, the obstacles with the lowest indices are kept. Sensors have the highest.
fn record_contact(body: Body, slot: u32, obstacle: u32, point: vec3f, normal: vec3f, impulse: vec3f) {
    let key = f32(obstacle + 1u);
    var at = NONE;
    var highest = key;
    var total = impulse;
    for (var i = 0u; i < MAX_RECORDS; i++) {
        let record = record_address(body, slot, i);
        let owner = select(scratch[record].w, HUGE, scratch[record].w == 0.0);
        if owner == key {
            at = record;
            total += scratch[record + 2u].xyz;
            break;
        }
        at = select(at, record, owner > highest);
        highest = max(highest, owner);
    }
    if at != NONE {
        scratch[at] = vec4(point, key);
        scratch[at + 1u] = vec4(normal, 0.0);
        scratch[at + 2u] = vec4(total, 0.0);
    }
}
