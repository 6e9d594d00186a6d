// The end of a vertex's substep, for the kernels that solve constraints.

// Tethers, velocity and contact.
fn end_substep(body: Body, slot: u32, substep: u32, solved: Vertex) -> Vertex {
    var vertex = solved;
    if body.tethers != NONE {
        vertex.position = solve_tethers(body, slot, substep, point_of(vertex));
    }
    // Adding the correction, and not dividing the whole move by `h`, keeps what f32 rounds off a
    // small move out of the velocity.
    vertex.velocity += (vertex.position - vertex.predicted) * body.frequency;
    return resolve_plane(body, slot, substep, vertex, solved.velocity);
}
