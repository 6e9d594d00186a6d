// Writes positions and normals into the user's vertex buffer, as plan/outputs.rs asks.

@group(0) @binding(3) var<storage, read_write> output: array<f32>;

// Where an embedded mesh's tetrahedron corners are, or `NONE`. Its vertices then take the place of slots.
var<private> mesh: u32;

fn surface_point(first_vertex: u32, slot: u32) -> vec3f {
    if mesh == NONE {
        return points[first_vertex + slot].xyz;
    }
    let at = mesh + 7u * slot;
    let base = points[first_vertex + surfaces[at]].xyz;
    let edges = mat3x3(
        points[first_vertex + surfaces[at + 1u]].xyz - base,
        points[first_vertex + surfaces[at + 2u]].xyz - base,
        points[first_vertex + surfaces[at + 3u]].xyz - base,
    );
    return base + edges * bitcast<vec3f>(vec3(surfaces[at + 4u], surfaces[at + 5u], surfaces[at + 6u]));
}

fn put(at: u32, vector: vec3f) {
    output[at] = vector.x;
    output[at + 1u] = vector.y;
    output[at + 2u] = vector.z;
}

fn write_output(job_index: u32, lane: u32) {
    // The description's place in `lists`, and the run of the user's vertices.
    let job = lists[dispatch.first_job + job_index];
    let wanted = read_output(job.x, 0u);
    mesh = wanted.mesh;
    var origin = wanted.origins[0];
    if wanted.report != NONE && scratch[2u * wanted.report + 1u].w > 0.0 {
        origin = wanted.origins[1];
    }
    for (var vertex = job.y + lane; vertex < job.z; vertex += THREADS) {
        let slot = surfaces[wanted.slots + vertex];
        put(wanted.first_position + vertex * wanted.stride, surface_point(wanted.first_vertex, slot) + origin);
        if wanted.first_normal != NONE {
            let area = doubled_area(wanted.surface, wanted.first_vertex, slot);
            let scale = largest_component(area);
            put(wanted.first_normal + vertex * wanted.stride, select(vec3f(), normalize(area / scale), scale > TINY));
        }
    }
}
