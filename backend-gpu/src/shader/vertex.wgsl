// The local stages: what a step does to one vertex, wherever that is stored. stages/mod.rs puts them in order.

// Atomics: touched obstacles, rigid bodies' sums, soft contacts, and the bits of constraints' multipliers.
@group(0) @binding(3) var<storage, read_write> words: array<atomic<u32>>;

struct Vertex {
    position: vec3f,
    inv_mass: f32,
    velocity: vec3f,
    // Which of the body's obstacles `plane` touches.
    obstacle: u32,
    // Its position before the constraints of this substep.
    predicted: vec3f,
    // The vertex is in contact when its position along `xyz` is below `w`.
    plane: vec4f,
    contact_material: vec3f,
    // Its height above the plane at the start of the step. `HUGE` if it has no plane.
    gap: f32,
    // The gas's impulse in this substep.
    push: vec3f,
}

fn load_vertex(body: Body, slot: u32) -> Vertex {
    let point = points[body.first_vertex + slot];
    let velocity = velocities[body.first_vertex + slot];
    return Vertex(point.xyz, point.w, velocity.xyz, u32(velocity.w), point.xyz, NO_PLANE, vec3f(), HUGE, vec3f());
}

fn store_vertex(body: Body, slot: u32, vertex: Vertex) {
    points[body.first_vertex + slot] = point_of(vertex);
    velocities[body.first_vertex + slot] = vec4(vertex.velocity, f32(vertex.obstacle));
}

fn point_of(vertex: Vertex) -> vec4f {
    return vec4(vertex.position, vertex.inv_mass);
}

fn limit_speed(body: Body, vertex: Vertex) -> vec3f {
    let limit = body.speed_limit;
    if vertex.inv_mass > 0.0 && dot(vertex.velocity, vertex.velocity) > limit * limit {
        // Scaling by the largest component first keeps the square from overflowing. Division by
        // more than 2^126 is undefined, hence the quarter.
        let quarter = vertex.velocity * 0.25;
        let direction = quarter / largest_component(quarter);
        return direction * (limit / length(direction));
    }
    return vertex.velocity;
}

// Moves a vertex to the new origin, gives a moving pin its velocity, and finds the vertex's plane.
fn open_step(body: Body, slot: u32, stored: Vertex) -> Vertex {
    var vertex = stored;
    vertex.velocity = limit_speed(body, vertex);
    vertex.position -= body.shift;
    let pin = find_entry(body.pin_targets, 1u, slot);
    if pin != NONE {
        let per_step = body.inv_h / (f32(body.substeps) * body.fraction);
        vertex.velocity = (list_floats(pin).xyz - vertex.position) * per_step;
    }
    return with_nearest_plane(body, slot, vertex);
}

fn apply_force(body: Body, slot: u32, substep: u32, before: Vertex) -> Vertex {
    var vertex = before;
    let force = find_entry(body.forces, 1u, slot);
    if force != NONE && vertex.inv_mass > 0.0 {
        vertex.velocity += list_floats(force).xyz * (vertex.inv_mass * body.h);
    }
    return vertex;
}

fn integrate(body: Body, slot: u32, substep: u32, before: Vertex) -> Vertex {
    var vertex = before;
    if body.starts != NONE {
        scratch[body.starts + parity_offset(body, substep) + slot] = point_of(vertex);
    }
    if vertex.inv_mass > 0.0 {
        let pushed = vertex.velocity + body.acceleration * body.h + vertex.push * vertex.inv_mass;
        vertex.velocity = pushed * body.velocity_kept;
    }
    var shift = vertex.velocity * body.h;
    vertex.position += shift;
    if body.remainders != NONE {
        // Compensated summation, or a slow vertex would never get past its last bit.
        let at = body.remainders + 2u * slot;
        shift = opaque(shift + select(vec3f(), scratch[at].xyz + scratch[at + 1u].xyz, substep > 0u));
        vertex.position = opaque(before.position + shift);
        scratch[at] = vec4f();
        scratch[at + 1u] = vec4(shift - opaque(vertex.position - before.position), 0.0);
    }
    vertex.predicted = vertex.position;
    return vertex;
}

// How far the constraints have moved a vertex in this substep.
fn correction_of(body: Body, slot: u32, vertex: Vertex) -> vec3f {
    var correction = vertex.position - vertex.predicted;
    if body.remainders != NONE {
        correction += scratch[body.remainders + 2u * slot].xyz;
    }
    return correction;
}

fn pull_tethers(body: Body, slot: u32, substep: u32, solved: Vertex) -> Vertex {
    var vertex = solved;
    vertex.position = solve_tethers(body, slot, substep, point_of(vertex));
    return vertex;
}

fn update_velocity(body: Body, slot: u32, substep: u32, solved: Vertex) -> Vertex {
    var vertex = solved;
    // Adding the correction, instead of dividing the whole displacement by `h`, keeps f32's rounding of a
    // small displacement out of the velocity.
    vertex.velocity += correction_of(body, slot, vertex) * body.inv_h;
    return resolve_plane(body, slot, substep, vertex, solved.velocity, false);
}

// Applies the skin constraint, interpolates from the last substep's end back to the step's end, and clamps the
// speed. `before` is the position and velocity at the start of the step.
fn close_step(body: Body, slot: u32, ended: Vertex, before: array<vec4f, 2>) -> Vertex {
    var vertex = ended;
    vertex.position = held_to_skin(body, slot, body.substeps - 1u, vertex.position);
    if body.fraction < 1.0 {
        let start = before[0].xyz - body.shift;
        vertex.position = start + (vertex.position - start) * body.fraction;
        vertex.velocity = before[1].xyz + (vertex.velocity - before[1].xyz) * body.fraction;
    }
    vertex.velocity = limit_speed(body, vertex);
    return vertex;
}

// Stops a moving pin exactly on its target.
fn snap_pin(body: Body, slot: u32, moving: Vertex) -> Vertex {
    var vertex = moving;
    let pin = find_entry(body.pin_targets, 1u, slot);
    if pin != NONE {
        vertex.position = list_floats(pin).xyz;
        vertex.velocity = vec3f();
    }
    return vertex;
}
