// Collision vertices follow the tetrahedra that they are embedded in, and pass their contacts' corrections
// back. The core's `Embedding` gives the method, and embedding.rs packs it.

fn place_embedded(body_index: u32, slot: u32) {
    let body = bodies[body_index];
    let at = body.embedding + 1u + 7u * (slot - shapes[body.embedding]);
    let base = points[body.first_vertex + shapes[at]].xyz;
    var offset = vec3f();
    for (var i = 1u; i < 4u; i++) {
        offset += (points[body.first_vertex + shapes[at + i]].xyz - base) * bitcast<f32>(shapes[at + 3u + i]);
    }
    var vertex = load_vertex(body, slot);
    vertex.position = base + offset;
    points[body.first_vertex + slot] = point_of(vertex);

    let followed = followed_address(body, slot);
    if (body.flags & MARKS_VELOCITIES) != 0u {
        vertex.velocity = (scratch[followed + 1u].xyz + body.acceleration * body.h) * body.velocity_kept;
    }
    let predicted = scratch[body.predicted + parity_offset(body, dispatch.substep) + slot].xyz;
    scratch[followed] = point_of(vertex);
    scratch[followed + 1u] = vec4(vertex.velocity + (vertex.position - predicted) * body.inv_h, 0.0);
}

fn push_tetrahedra(body_index: u32, slot: u32) {
    let body = bodies[body_index];
    let lists_at = body.embedding + 1u + 7u * (body.vertex_count - shapes[body.embedding]);
    var corner = load_vertex(body, slot);
    var shift = vec3f();
    var kick = vec3f();
    for (var at = lists_at + shapes[lists_at + slot]; at < lists_at + shapes[lists_at + slot + 1u]; at += 2u) {
        let embedded = load_vertex(body, shapes[at]);
        if embedded.inv_mass > 0.0 {
            let share = bitcast<f32>(shapes[at + 1u]) * corner.inv_mass / embedded.inv_mass;
            shift += (embedded.position - scratch[followed_address(body, shapes[at])].xyz) * share;
            kick += (embedded.velocity - scratch[followed_address(body, shapes[at]) + 1u].xyz) * share;
        }
    }
    corner.position += shift;
    corner.velocity += kick;
    store_vertex(body, slot, nan_if_cut_short(corner));
}
