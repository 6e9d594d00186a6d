// What a tiled body keeps in `scratch` about a vertex, from one dispatch to the next.

fn load_with_plane(body: Body, slot: u32) -> Vertex {
    var vertex = load_vertex(body, slot);
    if body.planes != NONE {
        vertex.plane = scratch[body.planes + 2u * slot];
        vertex.contact_material = scratch[body.planes + 2u * slot + 1u].xyz;
        vertex.gap = scratch[body.planes + 2u * slot + 1u].w;
    }
    return vertex;
}

fn store_plane(body: Body, slot: u32, vertex: Vertex) {
    if body.planes != NONE {
        scratch[body.planes + 2u * slot] = vertex.plane;
        scratch[body.planes + 2u * slot + 1u] = vec4(vertex.contact_material, vertex.gap);
    }
}

// The anchor's tile may already have moved on. But anchors are pins, which constraints leave at their
// predicted positions.
fn anchor_point(body: Body, slot: u32, substep: u32) -> vec4f {
    return scratch[body.predicted + parity_offset(body, substep) + slot];
}

fn load_and_end(body: Body, slot: u32, substep: u32) -> Vertex {
    var vertex = load_with_plane(body, slot);
    vertex.predicted = scratch[body.predicted + parity_offset(body, substep) + slot].xyz;
    return end_substep(body, slot, substep, vertex);
}

// Each contact pass reads one copy, and writes the other for the next.
fn ended_address(body: Body, slot: u32, pass_number: u32) -> u32 {
    return body.ended + 2u * ((pass_number & 1u) * body.vertex_count + slot);
}

fn keep_ended(body: Body, slot: u32, pass_number: u32, vertex: Vertex) {
    if body.ended != NONE {
        scratch[ended_address(body, slot, pass_number)] = point_of(vertex);
        scratch[ended_address(body, slot, pass_number) + 1u] = vec4(vertex.velocity, 0.0);
    }
}

// Mesa 22 silently ends a thread's loops after too many iterations, and plan/budget.rs cannot bound a BVH
// traversal. If that has happened, this loop ends early too, and a NaN has the step undone.
fn nan_if_cut_short(finished: Vertex) -> Vertex {
    var vertex = finished;
    var proof = 0u;
    for (var i = 0u; i < dispatch.two; i++) {
        proof = 3u * proof + 1u;
    }
    vertex.position.x = select(bitcast<f32>(0x7fc00000u | proof), vertex.position.x, proof == 4u);
    return vertex;
}

// Where a collision vertex's position and velocity from before the contacts are.
fn followed_address(body: Body, slot: u32) -> u32 {
    return body.followed + 2u * (slot - shapes[body.embedding]);
}
