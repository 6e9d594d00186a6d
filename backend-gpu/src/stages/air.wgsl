// Adds drag, lift and the inertial forces of a moving parent to velocities before a substep, as on the CPU.
// plan/air.rs packs the inputs.

fn with_drag_and_lift(body: Body, slot: u32, vertex: Vertex) -> vec3f {
    let air = read_air(body.air, 0u);
    let give = vertex.inv_mass * body.h;
    let area = doubled_area(body.surface, body.first_vertex, slot);
    let flow = air.velocity - vertex.velocity;
    let flux = dot(area, flow);
    let speed_squared = max(dot(flow, flow), TINY);
    // The part of the area that is across the flow, times the squared speed.
    let across = area * speed_squared - flow * flux;
    let squared = dot(area, area) * speed_squared;
    let drag = air.drag * abs(flux);
    // Light cloth would overshoot the wind in a substep, so it only catches up.
    let rate = drag + air.lift * sqrt(max(squared - flux * flux, 0.0));
    let force = flow * drag + across * (air.lift * flux / sqrt(max(squared, TINY)));
    let gain = force * (give / max(1.0, give * rate));
    // Lift turns the flow, and must not add to it. This share is a step of Heron's method for the root.
    let left = flow - gain;
    let longer = max(dot(left, left), speed_squared);
    return vertex.velocity + gain + left * ((longer - speed_squared) / (longer + speed_squared));
}

// Only the air that crosses a segment drags it.
fn with_rope_drag(body: Body, slot: u32, vertex: Vertex) -> vec3f {
    let air = read_air(body.air, 0u);
    let patches = air.ropes;
    if patches == NONE {
        return vertex.velocity;
    }
    let flow = air.velocity - vertex.velocity;
    var sum = vec4f();
    for (var at = patches + surfaces[patches + slot]; at < patches + surfaces[patches + slot + 1u]; at += 4u) {
        if surfaces[at + 1u] == surfaces[at + 2u] {
            let along = surface_point(body.first_vertex, surfaces[at + 1u]) - surface_point(body.first_vertex, surfaces[at]);
            let squared = dot(along, along);
            let across = flow - along * (dot(flow, along) / max(squared, TINY));
            sum += vec4(across, 1.0) * sqrt(squared * dot(across, across));
        }
    }
    let give = air.rope_drag * vertex.inv_mass * body.h;
    return vertex.velocity + sum.xyz * (give / max(give * sum.w, 1.0));
}

fn with_frame_forces(body: Body, vertex: Vertex) -> vec3f {
    let motion = read_frame_motion(body.frame_motion, 0u);
    let linear = motion.velocity[0];
    let spin = motion.velocity[1] * motion.share;
    let lever = vertex.position - (motion.pivot + linear * (body.h * f32(dispatch.substep)));
    var velocity = vertex.velocity;
    if dispatch.substep == 0u {
        velocity += motion.kick[0] + cross(motion.kick[1], lever);
    }
    let frame = linear * motion.share + cross(spin, lever);
    let inwards = cross(spin, frame - linear) * body.h;
    let turn = spin * body.h;
    let once = cross(turn, velocity - frame + inwards * 0.5);
    let coriolis = (once + cross(turn, once)) * (2.0 / (1.0 + dot(turn, turn)));
    let lost = select(0.0, 1.0 / body.velocity_kept - 1.0, body.velocity_kept > 0.0);
    return velocity + inwards + coriolis + frame * lost;
}

fn apply_air(body: Body, slot: u32) {
    if points[body.first_vertex + slot].w == 0.0 {
        return;
    }
    var vertex = load_vertex(body, slot);
    if body.frame_motion != NONE {
        vertex.velocity = with_frame_forces(body, vertex);
    }
    if (body.flags & MARKS_VELOCITIES) != 0u && slot >= shapes[body.embedding] {
        scratch[followed_address(body, slot) + 1u] = vec4(vertex.velocity, 0.0);
    }
    if body.air != NONE {
        vertex.velocity = with_drag_and_lift(body, slot, vertex);
        vertex.velocity = with_rope_drag(body, slot, vertex);
    }
    // Other threads are reading the position, so the velocity takes the NaN if the driver cut a loop short.
    vertex.position = vertex.velocity;
    velocities[body.first_vertex + slot] = vec4(nan_if_cut_short(vertex).position, f32(vertex.obstacle));
}
