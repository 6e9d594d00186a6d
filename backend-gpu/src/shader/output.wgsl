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
    // The body's first vertex, its surface, the slot of each of the user's vertices, and its report.
    let source = lists[job.x];
    // The stride, where the first position and the first normal go, and the mesh.
    let places = lists[job.x + 1u];
    mesh = places.w;
    var origin = list_floats(job.x + 2u).xyz;
    if source.w != NONE && scratch[2u * source.w + 1u].w > 0.0 {
        origin = list_floats(job.x + 3u).xyz;
    }
    for (var vertex = job.y + lane; vertex < job.z; vertex += THREADS) {
        let slot = surfaces[source.z + vertex];
        put(places.y + vertex * places.x, surface_point(source.x, slot) + origin);
        if places.z != NONE {
            let area = doubled_area(source.y, source.x, slot);
            let scale = largest_component(area);
            put(places.z + vertex * places.x, select(vec3f(), normalize(area / scale), scale > TINY));
        }
    }
}
