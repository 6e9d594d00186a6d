// The two dispatches of `torque.wgsl` for a tiled body. They follow its last iteration.

fn load_solved(body: Body, slot: u32) -> Vertex {
    var vertex = load_vertex(body, slot);
    vertex.predicted = scratch[body.predicted + parity_offset(body, dispatch.substep) + slot].xyz;
    return vertex;
}

// Where the pivot began the substep. Its position is not read, since other tiles may be moving it.
fn pivot_origin(body: Body) -> vec3f {
    let predicted = scratch[body.predicted + parity_offset(body, dispatch.substep) + body.pivot].xyz;
    return predicted - velocities[body.first_vertex + body.pivot].xyz * body.h;
}

fn measure_torque(job: Job, body: Body, tile: Tile, lane: u32) {
    if dispatch.iteration + 1u != body.iterations {
        return;
    }
    let pivot = pivot_origin(body);
    var sums: Moments;
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        sums += moments_of(body, slot, load_solved(body, slot), pivot);
    }
    sums = moments_over_group(lane, sums);
    if lane == 0u {
        let at = body.moments + 3u * job.tile_number;
        scratch[at] = sums[0];
        scratch[at + 1u] = sums[1];
        scratch[at + 2u] = sums[2];
    }
}

fn remove_torque(job: Job, body: Body, tile: Tile, lane: u32) {
    if dispatch.iteration + 1u != body.iterations {
        return;
    }
    var sums = Moments(scratch[body.moments], scratch[body.moments + 1u], scratch[body.moments + 2u]);
    if tile_count(body) > 1u {
        sums = Moments(vec4f(), vec4f(), vec4f());
        for (var other = lane; other < tile_count(body); other += THREADS) {
            let at = body.moments + 3u * other;
            sums += Moments(scratch[at], scratch[at + 1u], scratch[at + 2u]);
        }
        sums = moments_over_group(lane, sums);
    }
    let counter_rotation = counter_rotation_of(body, sums, pivot_origin(body));
    for (var slot = tile.first_slot + lane; slot < tile.first_slot + tile.count; slot += THREADS) {
        let vertex = load_solved(body, slot);
        points[body.first_vertex + slot] = vec4(counter_rotated(body, slot, vertex, counter_rotation), vertex.inv_mass);
    }
}
