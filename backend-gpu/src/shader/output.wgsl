// Writes positions and normals into the user's vertex buffer, as plan/outputs.rs asks.

@group(0) @binding(3) var<storage, read_write> output: array<f32>;

fn surface_point(first_vertex: u32, slot: u32) -> vec3f {
    return points[first_vertex + slot].xyz;
}

fn put(at: u32, vector: vec3f) {
    output[at] = vector.x;
    output[at + 1u] = vector.y;
    output[at + 2u] = vector.z;
}

@compute @workgroup_size(THREADS)
fn write_output(group: Group, @builtin(local_invocation_index) lane: u32) {
    if job_number(group) >= dispatch.job_count {
        return;
    }
    // The description's place in `lists`, and the run of the user's vertices.
    let job = lists[dispatch.first_job + job_number(group)];
    // The body's first vertex, its surface, the slot of each of the user's vertices, and its report.
    let source = lists[job.x];
    // The stride, and where the first position and the first normal go.
    let places = lists[job.x + 1u];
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
