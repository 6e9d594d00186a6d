// Solves all contacts at once, with friction. Each iteration claims shares of mass, and then pushes.
//
// Any shares keep momentum and never overshoot (Tonge and others, "Mass splitting for jitter-free parallel
// rigid body simulation"). These go by how far each contact wants to move, so that one deep contact is not
// slowed by many shallow ones.

// A dispatch's `phase` is its iteration, with this bit in the last, which takes back the speed from overlaps.

struct SoftContact {
    pair: vec4u,
    flags: u32,
    weights: vec4f,
    normal: vec3f,
    thickness: f32,
    // Between the closest points, when the substep began.
    start: vec3f,
    friction: vec2f,
    // In kg m.
    impulse: vec3f,
}

// Its vectors: the weights, the normal and thickness, the start, the impulse, the wish and claim, and then
// the frictions and which pair it is, in two halves that f32 holds exactly.
fn contact_at(merged: SoftIsland, at: u32) -> SoftContact {
    let last = scratch[at + 5u];
    let pair = merged.pairs + PAIR_WORDS * ((u32(last.z) << 16u) | u32(last.w));
    let plane = scratch[at + 1u];
    return SoftContact(
        pair_at(pair), atomicLoad(&words[pair + 4u]), scratch[at], plane.xyz, plane.w, scratch[at + 2u].xyz, last.xy, scratch[at + 3u].xyz,
    );
}

fn open_contact(merged: SoftIsland, pair: u32, closest: Closest, starts: mat4x4f) {
    let index = atomicAdd(&words[merged.counters + CONTACT_COUNT], 1u);
    if index >= merged.pair_room / PAIRS_PER_CONTACT {
        atomicOr(&words[merged.counters + OVERFLOW], LIST_IS_FULL);
        return;
    }
    let body_pair = body_pair_in(atomicLoad(&words[merged.pairs + PAIR_WORDS * pair + 4u]));
    let start = shape_of(starts) * closest.weights.yzw;
    var thickness = body_pair.thickness;
    if highest_word(merged, pair_at(merged.pairs + PAIR_WORDS * pair), INTERSECTING) != 0u {
        thickness = min(thickness, dot(closest.normal, start));
    }
    let contact_material = dot(fourths(starts), max(closest.weights, vec4f())) * dot(fourths(starts), max(-closest.weights, vec4f()));
    let at = merged.contacts + CONTACT_VECTORS * index;
    scratch[at] = closest.weights;
    scratch[at + 1u] = vec4(closest.normal, thickness);
    scratch[at + 2u] = vec4(start, 0.0);
    scratch[at + 3u] = vec4f();
    scratch[at + 5u] = vec4(body_pair.friction * contact_material, f32(pair >> 16u), f32(pair & 0xffffu));
    claim_mass(merged, at, 0.0);
}

fn contact_count(merged: SoftIsland, group: Group) -> u32 {
    return select(0u, min(counter(merged, CONTACT_COUNT), merged.pair_room / PAIRS_PER_CONTACT), job_number(group) < dispatch.job_count);
}

// A vertex's sums are of moves, which fixed point holds at any mass. A pin's are of impulses.
fn sum_scale(inv_mass: f32) -> f32 {
    return select(1.0, inv_mass, inv_mass > 0.0);
}

// Where the pushes so far and its collider's plane put a vertex, and its inverse mass.
fn pushed_point(merged: SoftIsland, vertex: u32) -> vec4f {
    let end = vector_of(merged, vertex, END);
    let plane = vector_of(merged, vertex, SUPPORT_PLANE);
    let moved = end.xyz + select(vec3f(), fixed_vector_at(word_address(merged, vertex, CORRECTION)), end.w > 0.0);
    return vec4(moved + plane.xyz * max(plane.w - dot(plane.xyz, moved), 0.0), end.w);
}

fn claims_address(merged: SoftIsland, vertex: u32, iteration: u32) -> u32 {
    return word_address(merged, vertex, CLAIMS + 2u * (iteration & 1u));
}

fn claim_mass(merged: SoftIsland, at: u32, h: f32) {
    let own = contact_at(merged, at);
    let now = mat4x4(
        pushed_point(merged, own.pair.x), pushed_point(merged, own.pair.y), pushed_point(merged, own.pair.z), pushed_point(merged, own.pair.w),
    );
    let mobility = dot(fourths(now), own.weights * own.weights);
    let apart = shape_of(now) * own.weights.yzw;
    let pushed = dot(own.normal, own.impulse) * mobility;
    let rise = dot(own.normal, apart - own.start);
    let depth = own.thickness - dot(own.normal, apart);
    let slip = apart - own.start - own.normal * rise;
    var wanted_move = vec4(own.normal * depth - slip, max(depth, min(-depth, pushed)) + min(length(slip), own.friction.y * max(depth, pushed)));
    if (dispatch.phase & RELAXES) != 0u {
        let excess = rise - RELAX_SPEED * h;
        wanted_move = vec4(own.normal * -excess, min(excess, pushed));
        let gap = gap_along(shape_of(now), own.normal, (own.flags & ARE_EDGES) != 0u) / max(own.thickness, TINY);
        let min_gap = bitcast<u32>(select(0.0, WIDE_GAP - clamp(gap, 0.0, WIDE_GAP), mobility > 0.0)) + 1u;
        for (var corner = 0u; corner < 4u; corner++) {
            atomicMax(&words[word_address(merged, own.pair[corner], MIN_GAP)], min_gap);
        }
    }
    // Much less would vanish in the sums.
    wanted_move.w = select(0.0, wanted_move.w, wanted_move.w > 1e-10 && mobility > 0.0);
    scratch[at + 4u] = wanted_move;
    for (var corner = 0u; corner < 4u; corner++) {
        if wanted_move.w > 0.0 && own.weights[corner] != 0.0 {
            add_fixed(claims_address(merged, own.pair[corner], dispatch.phase), wanted_move.w * max(abs(own.weights[corner]), MIN_SHARE));
        }
    }
}

// On the jobs of the sweep, which makes the first claims itself.
@compute @workgroup_size(ITEM_THREADS)
fn claim_masses(group: Group, @builtin(local_invocation_index) lane: u32) {
    let job = soft_job(group);
    let merged = soft_island_at(job.x);
    for (var index = job.y + lane; index < contact_count(merged, group); index += job.w) {
        claim_mass(merged, merged.contacts + CONTACT_VECTORS * index, list_floats(job.x + 1u).w);
    }
}

@compute @workgroup_size(ITEM_THREADS)
fn push_apart(group: Group, @builtin(local_invocation_index) lane: u32) {
    let job = soft_job(group);
    let merged = soft_island_at(job.x);
    let calms = (dispatch.phase & RELAXES) != 0u;
    for (var index = job.y + lane; index < contact_count(merged, group); index += job.w) {
        let at = merged.contacts + CONTACT_VECTORS * index;
        let own = contact_at(merged, at);
        let wanted_move = scratch[at + 4u];
        let inv_masses = fourths(gather_four(merged, own.pair, END));
        var mobility = 0.0;
        for (var corner = 0u; corner < 4u; corner++) {
            mobility += fixed_at(claims_address(merged, own.pair[corner], dispatch.phase)) * inv_masses[corner] * abs(own.weights[corner]);
            clear_fixed(claims_address(merged, own.pair[corner], dispatch.phase + 1u));
        }
        var impulse = own.impulse;
        if wanted_move.w > 0.0 {
            let wanted = own.impulse + wanted_move.xyz * (wanted_move.w / max(mobility, TINY));
            let push = max(dot(own.normal, wanted), 0.0);
            let across = wanted - own.normal * dot(own.normal, wanted);
            let size = max(length(across), TINY);
            impulse = own.normal * push + across * select(own.friction.x * push / size, 1.0, calms || size < own.friction.y * push);
            scratch[at + 3u] = vec4(impulse, 0.0);
            for (var corner = 0u; corner < 4u; corner++) {
                let change = (impulse - own.impulse) * (own.weights[corner] * sum_scale(inv_masses[corner]));
                add_fixed_vector(word_address(merged, own.pair[corner], select(CORRECTION, RELAXATION, calms)), change);
            }
        }
        let body_pair = body_pair_in(own.flags);
        if calms && any(impulse != vec3f()) {
            atomicStore(&words[body_pair.totals + 6u], 1u);
            if (body_pair.flags & IS_ALONE) == 0u {
                add_fixed_vector(body_pair.totals, select(impulse, -impulse, (own.flags & IS_REVERSED) != 0u));
            }
        }
    }
}

// Ends a round: a thread for each slot.
@compute @workgroup_size(ITEM_THREADS)
fn move_touched(group: Group, @builtin(local_invocation_index) lane: u32) {
    let slot = soft_slot(group, lane);
    if slot == NONE {
        return;
    }
    let body_range = body_range_at(soft_job(group).x);
    let merged = soft_island_at(body_range.merged);
    if lane == 0u {
        atomicMax(&words[merged.counters + MAX_CONTACTS], atomicExchange(&words[merged.counters + CONTACT_COUNT], 0u));
        if this_round() == epoch(0u, 1u) {
            atomicStore(&words[merged.counters + FIRST_PAIRS], counter(merged, PAIR_COUNT));
        }
    }
    let vertex = body_range.first_vertex + slot;
    let min_gap = word_of(merged, vertex, MIN_GAP);
    if min_gap == 0u {
        return;
    }
    let correction = fixed_vector_at(word_address(merged, vertex, CORRECTION));
    let load = correction + fixed_vector_at(word_address(merged, vertex, RELAXATION));
    for (var part = CORRECTION; part <= MIN_GAP; part++) {
        atomicStore(&words[word_address(merged, vertex, part)], 0u);
    }

    let body = bodies[body_range.body];
    var own = load_with_plane(body, slot);
    let before = own.position;
    let is_last = dispatch.iteration == merged.rounds;
    let next = select(this_round() + 1u, epoch(dispatch.substep + 1u, 1u), is_last);
    if body_range.impulses != NONE {
        scratch[body_range.impulses + slot] += vec4(load * (body.frequency / sum_scale(own.inv_mass)), 0.0);
    }
    if own.inv_mass > 0.0 && any(correction != vec3f()) {
        own.position += correction;
        own.velocity += load * body.frequency;
        own = resolve_plane(body, slot, dispatch.substep, own, vec3f());
        store_vertex(body, slot, own);
        place(merged, body_range, body, vertex, vec4(own.position + body_range.offset, own.inv_mass), next);
    }

    let displacement = vector_of(merged, vertex, DISPLACEMENT);
    let gap = WIDE_GAP - bitcast<f32>(min_gap - 1u);
    var budget = min(displacement.w - distance(own.position, before), BUDGET_PER_GAP * gap * body_range.thickness.x);
    if !is_last && (budget < 0.0 || gap < DOUBTFUL_GAP || word_of(merged, vertex, ESCAPED) == next) {
        budget = BUDGET * body_range.thickness.x;
        atomicStore(&words[word_address(merged, vertex, DIRTY)], next);
        atomicStore(&words[merged.counters + DIRTY_ROUND], next);
    }
    set_vector(merged, vertex, DISPLACEMENT, vec4(displacement.xyz, budget));
}
