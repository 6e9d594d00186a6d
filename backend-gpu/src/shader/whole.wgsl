// All substeps of a body of one tile, in one workgroup. Each thread keeps a few vertices to itself,
// and nothing is stored until the step has turned out finite. stages.rs writes `whole_substep`.

var<private> own: array<Vertex, TURNS>;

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
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            tile_points[slot] = point_of(own[turn]);
        }
    }
    workgroupBarrier();
    var cones = 0.0;
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            own[turn].push = doubled_area(body.surface, body.first_vertex, slot);
            cones += dot(own[turn].position, own[turn].push);
        }
    }
    let push = gas_push(body, sum_over_group(lane, cones));
    for (var turn = 0u; turn < TURNS; turn++) {
        own[turn].push *= push;
    }
}

fn whole_begin(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            own[turn] = begin_substep(body, slot, substep, own[turn]);
            tile_points[slot] = point_of(own[turn]);
        }
        // That frees its registers for the constraints.
        own[turn].push = vec3f();
    }
    share_points(body);
}

fn whole_constraints(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var iteration = 0u; iteration < body.iterations; iteration++) {
        solve_tile(body, tile, lane, substep, iteration);
    }
    for (var turn = 0u; turn < TURNS; turn++) {
        own[turn].position = tile_points[min(turn * THREADS + lane, tile.count - 1u)].xyz;
    }
}

fn whole_counter_rotation(body: Body, tile: Tile, lane: u32, substep: u32) {
    if body.pivot == NONE {
        return;
    }
    // Only the thread that has the pivot knows where that began.
    workgroupBarrier();
    for (var turn = 0u; turn < TURNS; turn++) {
        if turn * THREADS + lane == body.pivot {
            tile_points[0] = vec4(origin_of(body, own[turn]), 0.0);
        }
    }
    workgroupBarrier();
    let pivot = tile_points[0].xyz;
    var sums = Moments(vec4f(), vec4f(), vec4f());
    for (var turn = 0u; turn < TURNS; turn++) {
        if turn * THREADS + lane < tile.count {
            sums += moments_of(body, turn * THREADS + lane, own[turn], pivot);
        }
    }
    let counter_rotation = counter_rotation_of(body, moments_over_group(lane, sums), pivot);
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            own[turn].position = counter_rotated(body, slot, own[turn], counter_rotation);
            tile_points[slot] = point_of(own[turn]);
        }
    }
    workgroupBarrier();
}

fn whole_end(body: Body, tile: Tile, lane: u32, substep: u32) {
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            own[turn] = end_substep(body, slot, substep, own[turn]);
        }
    }
    share_points(body);
}

@compute @workgroup_size(THREADS)
fn step_whole(group: Group, @builtin(local_invocation_index) lane: u32) {
    if job_number(group) >= dispatch.job_count {
        return;
    }
    let body_index = dispatch.first_job + job_number(group);
    let body = bodies[body_index];
    let tile = tile_of(body, 0u);

    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count {
            own[turn] = open_step(body, slot, load_vertex(body, slot));
        }
    }

    for (var substep = 0u; substep < body.substeps; substep++) {
        whole_substep(body, tile, lane, substep);
    }

    var summary = EMPTY;
    for (var turn = 0u; turn < TURNS; turn++) {
        if turn * THREADS + lane < tile.count {
            let at = body.first_vertex + turn * THREADS + lane;
            own[turn] = close_step(body, turn * THREADS + lane, own[turn], array(points[at], velocities[at]));
            summary = merged(summary, summary_of(own[turn]));
        }
    }
    summary = summary_over_group(lane, summary);
    if HAS_ELEMENTS {
        storageBarrier();
    }
    if lane == 0u {
        report(body_index, summary);
    }
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = turn * THREADS + lane;
        if slot < tile.count && is_finite(summary) {
            store_vertex(body, slot, land_pin(body, slot, own[turn]));
        }
    }
    if HAS_ELEMENTS && !is_finite(summary) {
        restore_strains(body, lane, THREADS);
    }
}
