// The stages of a step for large bodies and islands: a workgroup for each tile, and a dispatch
// wherever tiles must wait for each other. plan/stages.rs gives their order.

struct Job {
    body_index: u32,
    tile_number: u32,
}

fn surface_point(first_vertex: u32, slot: u32) -> vec3f {
    return points[first_vertex + slot].xyz;
}

// Each vertex has a thread, and no loop, so that it is saved and checked even if the driver cuts loops short.
fn open_tiles(body: Body, slot: u32) {
    store_vertex(body, slot, nan_if_cut_short(open_stored(body, slot)));
}

// Saves a vertex, so that the step can be undone, and prepares it for the step.
fn open_stored(body: Body, slot: u32) -> Vertex {
    let stored = load_vertex(body, slot);
    scratch[body.saved + 2u * slot] = point_of(stored);
    scratch[body.saved + 2u * slot + 1u] = vec4(stored.velocity, 0.0);
    let vertex = open_step(body, slot, stored);
    store_plane(body, slot, vertex);
    for (var i = 0u; i < MAX_RECORDS && body.records != NONE; i++) {
        scratch[record_address(body, slot, i)] = vec4f();
    }
    return vertex;
}

// Runs a substep's last local stages, for the bodies that cannot defer them.
fn end_tiles(job: Job, body: Body, tile: Tile, lane: u32) {
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        let vertex = load_and_end(body, slot, dispatch.substep);
        store_vertex(body, slot, vertex);
        keep_ended(body, slot, 0u, vertex);
    }
}

// Finds each vertex's area, and the tile's part of the enclosed volume.
fn measure_tiles(job: Job, body: Body, tile: Tile, lane: u32) {
    var cones = 0.0;
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        let area = doubled_area(body.surface, body.first_vertex, slot);
        scratch[body.areas + slot] = vec4(area, 0.0);
        cones += dot(surface_point(body.first_vertex, slot), area);
    }
    cones = sum_over_group(lane, cones);
    if lane == 0u {
        scratch[body.tile_sums + 2u * job.tile_number] = vec4(cones);
    }
}

// Solves one phase of one iteration. A substep's first also runs the vertex pass.
fn solve_tiles(job: Job, body: Body, tile: Tile, lane: u32) {
    if dispatch.iteration >= body.iterations {
        return;
    }
    if dispatch.phase == 0u && dispatch.iteration == 0u {
        begin_tile(body, tile, lane, dispatch.substep);
    } else {
        for (var index = lane; index < tile.count; index += THREADS) {
            tile_points[index] = points[body.first_vertex + slot_in(body, tile, index)];
        }
    }
    share_points(body);
    solve_tile(body, tile, lane, dispatch.substep, dispatch.iteration);
    for (var index = lane; index < tile.count; index += THREADS) {
        points[body.first_vertex + slot_in(body, tile, index)] = tile_points[index];
    }
}

fn begin_tile(body: Body, tile: Tile, lane: u32, substep: u32) {
    let has_gas = body.pressure > 0.0;
    var push = 0.0;
    if has_gas {
        var cones = 0.0;
        for (var other = lane; other < tile_count(body); other += THREADS) {
            cones += scratch[body.tile_sums + 2u * other].x;
        }
        push = gas_push(body, sum_over_group(lane, cones));
    }
    for (var index = lane; index < tile.count; index += THREADS) {
        let slot = tile.first_slot + index;
        var vertex: Vertex;
        if substep > 0u && (body.flags & DEFERS_TO_SOLVE) != 0u {
            vertex = load_and_end(body, slot, substep - 1u);
        } else if substep == 0u && (body.flags & OPENS_IN_SOLVE) != 0u {
            vertex = open_stored(body, slot);
        } else {
            vertex = load_vertex(body, slot);
        }
        if has_gas {
            vertex.push = scratch[body.areas + slot].xyz * push;
        }
        vertex = begin_substep(body, slot, substep, vertex);
        tile_points[index] = point_of(vertex);
        let load_cell = find_load_cell(body.first_vertex + slot);
        if load_cell != NONE {
            let bend = list_floats(load_cell + min(substep, 1u)).xyz;
            vertex.velocity += bend * body.inv_h;
            vertex.predicted += bend;
            tile_points[index] = vec4(vertex.predicted, list_floats(load_cell + 1u).w);
        }
        scratch[body.predicted + parity_offset(body, substep) + slot] = vec4(vertex.predicted, vertex.inv_mass);
        velocities[body.first_vertex + slot] = vec4(vertex.velocity, f32(vertex.obstacle));
    }
}

// Ends the body's last substep, and reduces the tile to a `Summary`.
fn close_tiles(job: Job, body: Body, tile: Tile, lane: u32) {
    var summary = EMPTY;
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        var vertex = load_vertex(body, slot);
        if (body.flags & DEFERS_TO_SOLVE) != 0u {
            vertex = load_and_end(body, slot, body.substeps - 1u);
        }
        let saved = body.saved + 2u * slot;
        vertex = close_step(body, slot, vertex, array(scratch[saved], scratch[saved + 1u]));
        summary = merged(summary, summary_of(vertex));
        store_vertex(body, slot, snap_pin(body, slot, vertex));
    }
    summary = summary_over_group(lane, summary);
    if tile_count(body) == 1u {
        finalize_tile(job, body, tile, lane, summary);
    } else if lane == 0u {
        scratch[body.tile_sums + 2u * job.tile_number] = summary.low;
        scratch[body.tile_sums + 2u * job.tile_number + 1u] = summary.high;
    }
}

// Merges the summaries of a body that has several tiles, and finalizes it.
fn report_tiles(job: Job, body: Body, tile: Tile, lane: u32) {
    var summary = EMPTY;
    for (var other = lane; other < tile_count(body); other += THREADS) {
        let sums = body.tile_sums + 2u * other;
        summary = merged(summary, Summary(scratch[sums], scratch[sums + 1u]));
    }
    finalize_tile(job, body, tile, lane, summary_over_group(lane, summary));
}

// Reports on the body, and undoes the tile's step if the body's `summary` is not finite.
fn finalize_tile(job: Job, body: Body, tile: Tile, lane: u32, summary: Summary) {
    if lane == 0u && job.tile_number == 0u {
        report(job.body_index, summary);
    }
    if is_finite(summary) {
        return;
    }
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        points[body.first_vertex + slot] = scratch[body.saved + 2u * slot];
        velocities[body.first_vertex + slot] = scratch[body.saved + 2u * slot + 1u];
    }
    restore_strains(body, job.tile_number * THREADS + lane, tile_count(body) * THREADS);
}
