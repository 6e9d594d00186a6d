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
fn contact_at(hall: Hall, at: u32) -> SoftContact {
    let last = scratch[at + 5u];
    let pair = hall.pairs + PAIR_WORDS * ((u32(last.z) << 16u) | u32(last.w));
    let plane = scratch[at + 1u];
    return SoftContact(
        pair_at(pair), atomicLoad(&words[pair + 4u]), scratch[at], plane.xyz, plane.w, scratch[at + 2u].xyz, last.xy, scratch[at + 3u].xyz,
    );
}

fn open_contact(hall: Hall, pair: u32, closest: Closest, starts: mat4x4f) {
    let index = atomicAdd(&words[hall.counters + CONTACT_COUNT], 1u);
    if index >= hall.pair_room / PAIRS_PER_CONTACT {
        atomicOr(&words[hall.counters + OVERFLOW], LIST_IS_FULL);
        return;
    }
    let meeting = meeting_in(atomicLoad(&words[hall.pairs + PAIR_WORDS * pair + 4u]));
    let start = shape_of(starts) * closest.weights.yzw;
    var thickness = meeting.thickness;
    if highest_word(hall, pair_at(hall.pairs + PAIR_WORDS * pair), TANGLED) != 0u {
        thickness = min(thickness, dot(closest.normal, start));
    }
    let grip = dot(fourths(starts), max(closest.weights, vec4f())) * dot(fourths(starts), max(-closest.weights, vec4f()));
    let at = hall.contacts + CONTACT_VECTORS * index;
    scratch[at] = closest.weights;
    scratch[at + 1u] = vec4(closest.normal, thickness);
    scratch[at + 2u] = vec4(start, 0.0);
    scratch[at + 3u] = vec4f();
    scratch[at + 5u] = vec4(meeting.friction * grip, f32(pair >> 16u), f32(pair & 0xffffu));
    claim_mass(hall, at, 0.0);
}

fn contact_count(hall: Hall, group: Group) -> u32 {
    return select(0u, min(counter(hall, CONTACT_COUNT), hall.pair_room / PAIRS_PER_CONTACT), job_number(group) < dispatch.job_count);
}

// A vertex's sums are of moves, which fixed point holds at any mass. A pin's are of impulses.
fn sum_scale(inv_mass: f32) -> f32 {
    return select(1.0, inv_mass, inv_mass > 0.0);
}

// Where the pushes so far and its collider's plane put a vertex, and its inverse mass.
fn pushed_point(hall: Hall, vertex: u32) -> vec4f {
    let end = vector_of(hall, vertex, END);
    let plane = vector_of(hall, vertex, FOOTING);
    let moved = end.xyz + select(vec3f(), fixed_vector_at(word_address(hall, vertex, SHOVE)), end.w > 0.0);
    return vec4(moved + plane.xyz * max(plane.w - dot(plane.xyz, moved), 0.0), end.w);
}

fn claims_address(hall: Hall, vertex: u32, iteration: u32) -> u32 {
    return word_address(hall, vertex, CLAIMS + 2u * (iteration & 1u));
}

fn claim_mass(hall: Hall, at: u32, h: f32) {
    let own = contact_at(hall, at);
    let now = mat4x4(
        pushed_point(hall, own.pair.x), pushed_point(hall, own.pair.y), pushed_point(hall, own.pair.z), pushed_point(hall, own.pair.w),
    );
    let mobility = dot(fourths(now), own.weights * own.weights);
    let apart = shape_of(now) * own.weights.yzw;
    let pushed = dot(own.normal, own.impulse) * mobility;
    let rise = dot(own.normal, apart - own.start);
    let depth = own.thickness - dot(own.normal, apart);
    let slip = apart - own.start - own.normal * rise;
    var wish = vec4(own.normal * depth - slip, max(depth, min(-depth, pushed)) + min(length(slip), own.friction.y * max(depth, pushed)));
    if (dispatch.phase & CALMS) != 0u {
        let excess = rise - CALM_SPEED * h;
        wish = vec4(own.normal * -excess, min(excess, pushed));
        let gap = gap_along(shape_of(now), own.normal, (own.flags & ARE_EDGES) != 0u) / max(own.thickness, TINY);
        let narrowness = bitcast<u32>(select(0.0, WIDE_GAP - clamp(gap, 0.0, WIDE_GAP), mobility > 0.0)) + 1u;
        for (var corner = 0u; corner < 4u; corner++) {
            atomicMax(&words[word_address(hall, own.pair[corner], NARROWNESS)], narrowness);
        }
    }
    // Much less would vanish in the sums.
    wish.w = select(0.0, wish.w, wish.w > 1e-10 && mobility > 0.0);
    scratch[at + 4u] = wish;
    for (var corner = 0u; corner < 4u; corner++) {
        if wish.w > 0.0 && own.weights[corner] != 0.0 {
            add_fixed(claims_address(hall, own.pair[corner], dispatch.phase), wish.w * max(abs(own.weights[corner]), LEAST_SHARE));
        }
    }
}

// On the jobs of the sweep, which makes the first claims itself.
@compute @workgroup_size(ITEM_THREADS)
fn claim_masses(group: Group, @builtin(local_invocation_index) lane: u32) {
    let job = soft_job(group);
    let hall = hall_at(job.x);
    for (var index = job.y + lane; index < contact_count(hall, group); index += job.w) {
        claim_mass(hall, hall.contacts + CONTACT_VECTORS * index, list_floats(job.x + 1u).w);
    }
}

@compute @workgroup_size(ITEM_THREADS)
fn push_apart(group: Group, @builtin(local_invocation_index) lane: u32) {
    let job = soft_job(group);
    let hall = hall_at(job.x);
    let calms = (dispatch.phase & CALMS) != 0u;
    for (var index = job.y + lane; index < contact_count(hall, group); index += job.w) {
        let at = hall.contacts + CONTACT_VECTORS * index;
        let own = contact_at(hall, at);
        let wish = scratch[at + 4u];
        let inv_masses = fourths(gather_four(hall, own.pair, END));
        var mobility = 0.0;
        for (var corner = 0u; corner < 4u; corner++) {
            mobility += fixed_at(claims_address(hall, own.pair[corner], dispatch.phase)) * inv_masses[corner] * abs(own.weights[corner]);
            clear_fixed(claims_address(hall, own.pair[corner], dispatch.phase + 1u));
        }
        var impulse = own.impulse;
        if wish.w > 0.0 {
            let wanted = own.impulse + wish.xyz * (wish.w / max(mobility, TINY));
            let push = max(dot(own.normal, wanted), 0.0);
            let across = wanted - own.normal * dot(own.normal, wanted);
            let size = max(length(across), TINY);
            impulse = own.normal * push + across * select(own.friction.x * push / size, 1.0, calms || size < own.friction.y * push);
            scratch[at + 3u] = vec4(impulse, 0.0);
            for (var corner = 0u; corner < 4u; corner++) {
                let change = (impulse - own.impulse) * (own.weights[corner] * sum_scale(inv_masses[corner]));
                add_fixed_vector(word_address(hall, own.pair[corner], select(SHOVE, CALMING, calms)), change);
            }
        }
        let meeting = meeting_in(own.flags);
        if calms && any(impulse != vec3f()) {
            atomicStore(&words[meeting.totals + 6u], 1u);
            if (meeting.flags & IS_ALONE) == 0u {
                add_fixed_vector(meeting.totals, select(impulse, -impulse, (own.flags & IS_REVERSED) != 0u));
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
    let seat = seat_at(soft_job(group).x);
    let hall = hall_at(seat.hall);
    if lane == 0u {
        atomicMax(&words[hall.counters + MOST_CONTACTS], atomicExchange(&words[hall.counters + CONTACT_COUNT], 0u));
        if this_round() == stamp(0u, 1u) {
            atomicStore(&words[hall.counters + FIRST_PAIRS], counter(hall, PAIR_COUNT));
        }
    }
    let vertex = seat.first_vertex + slot;
    let narrowness = word_of(hall, vertex, NARROWNESS);
    if narrowness == 0u {
        return;
    }
    let shove = fixed_vector_at(word_address(hall, vertex, SHOVE));
    let load = shove + fixed_vector_at(word_address(hall, vertex, CALMING));
    for (var part = SHOVE; part <= NARROWNESS; part++) {
        atomicStore(&words[word_address(hall, vertex, part)], 0u);
    }

    let body = bodies[seat.body];
    var own = load_with_plane(body, slot);
    let before = own.position;
    let is_last = dispatch.iteration == hall.rounds;
    let next = select(this_round() + 1u, stamp(dispatch.substep + 1u, 1u), is_last);
    if seat.impulses != NONE {
        scratch[seat.impulses + slot] += vec4(load * (body.frequency / sum_scale(own.inv_mass)), 0.0);
    }
    if own.inv_mass > 0.0 && any(shove != vec3f()) {
        own.position += shove;
        own.velocity += load * body.frequency;
        own = resolve_plane(body, slot, dispatch.substep, own, vec3f());
        store_vertex(body, slot, own);
        place(hall, seat, body, vertex, vec4(own.position + seat.offset, own.inv_mass), next);
    }

    let pace = vector_of(hall, vertex, PACE);
    let gap = WIDE_GAP - bitcast<f32>(narrowness - 1u);
    var budget = min(pace.w - distance(own.position, before), BUDGET_PER_GAP * gap * seat.thickness.x);
    if !is_last && (budget < 0.0 || gap < DOUBTFUL_GAP || word_of(hall, vertex, STRAYED) == next) {
        budget = BUDGET * seat.thickness.x;
        atomicStore(&words[word_address(hall, vertex, HOT)], next);
        atomicStore(&words[hall.counters + HOT_ROUND], next);
    }
    set_vector(hall, vertex, PACE, vec4(pace.xyz, budget));
}
