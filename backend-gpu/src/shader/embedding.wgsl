// Collision vertices follow their carriers, and hand back what contacts do to them: a thread for each
// slot. `Embedding` of the core gives the method, and embedding.rs packs it.

// The body of a thread's job, and its slot. That is `NONE` if the thread has nothing to do.
fn embedding_item(group: Group, lane: u32) -> vec2u {
    let job = lists[dispatch.first_job + min(job_number(group), dispatch.job_count - 1u)];
    let exists = job_number(group) < dispatch.job_count && job.y + lane < job.w;
    return vec2(job.x, select(NONE, job.y + lane, exists));
}

@compute @workgroup_size(ITEM_THREADS)
fn place_embedded(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = embedding_item(group, lane);
    if item.y == NONE {
        return;
    }
    let body = bodies[item.x];
    let at = body.embedding + 1u + 7u * (item.y - shapes[body.embedding]);
    let base = points[body.first_vertex + shapes[at]].xyz;
    var offset = vec3f();
    for (var i = 1u; i < 4u; i++) {
        offset += (points[body.first_vertex + shapes[at + i]].xyz - base) * bitcast<f32>(shapes[at + 3u + i]);
    }
    var vertex = load_vertex(body, item.y);
    vertex.position = base + offset;
    points[body.first_vertex + item.y] = point_of(vertex);

    let followed = followed_address(body, item.y);
    if (body.flags & MARKS_VELOCITIES) != 0u {
        vertex.velocity = (scratch[followed + 1u].xyz + body.acceleration * body.h) * body.velocity_kept;
    }
    let predicted = scratch[body.predicted + parity_offset(body, dispatch.substep) + item.y].xyz;
    scratch[followed] = point_of(vertex);
    scratch[followed + 1u] = vec4(vertex.velocity + (vertex.position - predicted) * body.frequency, 0.0);
}

@compute @workgroup_size(ITEM_THREADS)
fn push_tetrahedra(group: Group, @builtin(local_invocation_index) lane: u32) {
    let item = embedding_item(group, lane);
    if item.y == NONE {
        return;
    }
    let body = bodies[item.x];
    let embedded = body.embedding + 1u + 7u * (body.vertex_count - shapes[body.embedding]);
    var tet_corner = load_vertex(body, item.y);
    var shift = vec3f();
    var kick = vec3f();
    for (var at = embedded + shapes[embedded + item.y]; at < embedded + shapes[embedded + item.y + 1u]; at += 2u) {
        let embedded_vertex = load_vertex(body, shapes[at]);
        if embedded_vertex.inv_mass > 0.0 {
            let share = bitcast<f32>(shapes[at + 1u]) * tet_corner.inv_mass / embedded_vertex.inv_mass;
            shift += (embedded_vertex.position - scratch[followed_address(body, shapes[at])].xyz) * share;
            kick += (embedded_vertex.velocity - scratch[followed_address(body, shapes[at]) + 1u].xyz) * share;
        }
    }
    tet_corner.position += shift;
    tet_corner.velocity += kick;
    store_vertex(body, item.y, spoiled_if_cut_short(tet_corner));
}
