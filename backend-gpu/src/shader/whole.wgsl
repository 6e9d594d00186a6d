// The fused kernel: all substeps of a body of one tile, in one workgroup. Each thread keeps a few vertices in
// registers, and stores them only if the step ends finite. stages/mod.rs writes `whole_substep`.

var<private> vertices: array<Vertex, THREAD_VERTICES>;

fn surface_point(first_vertex: u32, slot: u32) -> vec3f {
    return tile_points[slot].xyz;
}

fn anchor_point(body: Body, slot: u32, substep: u32) -> vec4f {
    return tile_points[slot];
}

fn whole_pressure(body: Body, tile: Tile, lane: u32, substep: u32) {
    if body.pressure <= 0.0 {
        return;
    }
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            tile_points[slot] = point_of(vertices[i]);
        }
    }
    workgroupBarrier();
    var cones = 0.0;
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            vertices[i].push = doubled_area(body.surface, body.first_vertex, slot);
            cones += dot(vertices[i].position, vertices[i].push);
        }
    }
    let push = gas_push(body, sum_over_group(lane, cones));
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        vertices[i].push *= push;
    }
}

fn whole_begin(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            vertices[i] = begin_substep(body, slot, substep, vertices[i]);
            tile_points[slot] = point_of(vertices[i]);
        }
        // This frees its registers for the constraints.
        vertices[i].push = vec3f();
    }
    share_points(body);
}

fn whole_constraints(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var iteration = 0u; iteration < body.iterations; iteration++) {
        solve_tile(body, tile, lane, substep, iteration);
    }
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        vertices[i].position = tile_points[min(i * THREADS + lane, tile.count - 1u)].xyz;
    }
}

fn whole_counter_rotation(body: Body, tile: Tile, lane: u32, substep: u32) {
    if body.pivot == NONE {
        return;
    }
    // Only the thread that has the pivot knows where that began.
    workgroupBarrier();
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        if i * THREADS + lane == body.pivot {
            tile_points[0] = vec4(origin_of(body, vertices[i]), 0.0);
        }
    }
    workgroupBarrier();
    let pivot = tile_points[0].xyz;
    var sums = Moments(vec4f(), vec4f(), vec4f());
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        if i * THREADS + lane < tile.count {
            sums += moments_of(body, i * THREADS + lane, vertices[i], pivot);
        }
    }
    let counter_rotation = counter_rotation_of(body, moments_over_group(lane, sums), pivot);
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            vertices[i].position = counter_rotated(body, slot, vertices[i], counter_rotation);
            tile_points[slot] = point_of(vertices[i]);
        }
    }
    workgroupBarrier();
}

fn whole_end(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            vertices[i] = end_substep(body, slot, substep, vertices[i]);
        }
    }
    share_points(body);
}

fn step_whole(job_index: u32, lane: u32) {
    let body_index = dispatch.first_job + job_index;
    let body = bodies[body_index];
    let tile = tile_of(body, 0u);

    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count {
            vertices[i] = open_step(body, slot, load_vertex(body, slot));
        }
    }

    for (var substep = 0u; substep < body.substeps; substep++) {
        whole_substep(body, tile, lane, substep);
    }

    var summary = EMPTY;
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        if i * THREADS + lane < tile.count {
            let at = body.first_vertex + i * THREADS + lane;
            vertices[i] = close_step(body, i * THREADS + lane, vertices[i], array(points[at], velocities[at]));
            summary = merged(summary, summary_of(vertices[i]));
        }
    }
    summary = summary_over_group(lane, summary);
    if HAS_ELEMENTS {
        storageBarrier();
    }
    if lane == 0u {
        report(body_index, summary);
    }
    for (var i = 0u; i < THREAD_VERTICES; i++) {
        let slot = i * THREADS + lane;
        if slot < tile.count && is_finite(summary) {
            store_vertex(body, slot, snap_pin(body, slot, vertices[i]));
        }
    }
    if HAS_ELEMENTS && !is_finite(summary) {
        restore_strains(body, lane, THREADS);
    }
}
