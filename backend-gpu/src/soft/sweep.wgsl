// The narrow phase: CCD of each pair by conservative advancement. It makes a contact where a pair first comes
// close.

// A job's `w` is how many threads its island has.
fn sweep_pairs(job: vec4u, lane: u32) {
    let island = read_soft_island(job.x, 0u);
    let is_first = dispatch.iteration == 1u;
    if !(is_first || counter(island, DIRTY_ROUND) == this_round()) {
        return;
    }
    let count = min(counter(island, PAIR_COUNT), island.pair_capacity);
    for (var index = job.y + lane; index < count; index += job.w) {
        let at = island.pairs + PAIR_WORDS * index;
        let pair = pair_at(at);
        let is_wanted = is_first || highest_word(island, pair, DIRTY) == this_round();
        if is_wanted && highest_word(island, pair, ESCAPED) <= atomicLoad(&words[at + 5u]) {
            sweep_pair(island, index, pair, atomicLoad(&words[at + 4u]));
        }
    }
}

fn pair_at(at: u32) -> vec4u {
    return vec4(atomicLoad(&words[at]), atomicLoad(&words[at + 1u]), atomicLoad(&words[at + 2u]), atomicLoad(&words[at + 3u]));
}

fn body_pair_in(flags: u32) -> BodyPair {
    return read_body_pair(flags & ~(ARE_EDGES | IS_REVERSED), 0u);
}

fn sweep_pair(island: SoftIsland, index: u32, pair: vec4u, flags: u32) {
    let body_pair = body_pair_in(flags);
    let are_edges = (flags & ARE_EDGES) != 0u;
    let starts = gather_four(island, pair, START);
    let ends = gather_four(island, pair, END);
    let start = shape_of(starts);
    let end = shape_of(ends);
    let moves = ends - starts;
    let travels = vec4(length(moves[0].xyz), length(moves[1].xyz), length(moves[2].xyz), length(moves[3].xyz));
    let noise = max(1e-3 * body_pair.thickness, 1e-6);
    let range = CONTACT_RANGE * body_pair.thickness;

    var closest = closest_of(end, are_edges);
    var touches = closest.distance < range;
    var may_have_crossed = false;
    if !(1.5 * margin_of(travels, are_edges) + noise < closest.distance) {
        closest = closest_of(start, are_edges);
        let is_sided = closest.distance > noise;
        let has_front = !are_edges && body_pair.are_closed;
        if has_front && !is_sided {
            closest.normal = direction_or(cross(start[1] - start[0], start[2] - start[0]), vec3f());
        }
        let scale = min(closest.distance, body_pair.thickness);
        let level = 0.2 * scale;
        let farthest = farthest_of(end - start);
        var gap = gap_along(end, closest.normal, are_edges);
        var time = 0.0;
        var is_going = is_sided && farthest > 0.0025 * scale * scale && gap < range;
        for (var advance = 0u; advance < MAX_ADVANCES && is_going; advance++) {
            let share = (closest.distance - level) / max(closest.distance - gap, TINY);
            time = select(1.0, time + (1.0 - time) * share, gap < level);
            closest = closest_of(start + (end - start) * time, are_edges);
            gap = gap_along(end, closest.normal, are_edges);
            is_going = time < 1.0 && closest.distance > 2.0 * level && gap < range;
        }
        // Tests for under 1e4 by bit pattern, as in reduce.wgsl.
        let is_sane = (bitcast<u32>(farthest) & 0x7fffffffu) < 0x461c4000u;
        touches = is_sane && (is_sided || has_front) && dot(closest.normal, end * closest.weights.yzw) < range;
        may_have_crossed = gap < level;
    }
    let is_within_edges = all(closest.weights != vec4f());
    if touches && (!are_edges || body_pair.has_ropes || is_within_edges || may_have_crossed) {
        open_contact(island, index, closest, starts, end);
    }
}
