// Solves all soft contacts by Jacobi iteration, with friction. In each iteration, contacts claim parts of
// their vertices' masses, and then push.
//
// Any split conserves momentum and never overshoots: see Tonge, Benevolenski and Voroshilov, "Mass splitting
// for jitter-free parallel rigid body simulation", 2012. This one goes by how far each contact needs to move,
// so that one deep contact is not slowed by many shallow ones.

struct SoftContact {
    pair: vec4u,
    flags: u32,
    weights: vec4f,
    normal: vec3f,
    // The gap that it is to end the substep with.
    thickness: f32,
    // The vector between the closest points, at the start of the substep, less the shear.
    start: vec3f,
    friction: vec2f,
    // The accumulated impulse, in kg m.
    impulse: vec3f,
}

// A contact's vectors are the weights, the normal and thickness, the start, the impulse, the wanted move and
// claim, and then the frictions with the pair's index, in two halves that f32 holds exactly. The grip comes last.
fn contact_at(island: SoftIsland, at: u32) -> SoftContact {
    let last = scratch[at + 5u];
    let pair = island.pairs + PAIR_WORDS * ((u32(last.z) << 16u) | u32(last.w));
    let plane = scratch[at + 1u];
    return SoftContact(
        pair_at(pair), atomicLoad(&words[pair + 4u]), scratch[at], plane.xyz, plane.w, scratch[at + 2u].xyz, last.xy, scratch[at + 3u].xyz,
    );
}

fn open_contact(island: SoftIsland, pair: u32, closest: Closest, starts: mat4x4f, end: mat3x3f) {
    let index = atomicAdd(&words[island.counters + CONTACT_COUNT], 1u);
    if index >= island.pair_capacity / PAIRS_PER_CONTACT {
        atomicOr(&words[island.counters + OVERFLOW], LIST_IS_FULL);
        return;
    }
    let body_pair = body_pair_in(atomicLoad(&words[island.pairs + PAIR_WORDS * pair + 4u]));
    let start = shape_of(starts) * closest.weights.yzw;
    let friction_scale = dot(fourths(starts), max(closest.weights, vec4f())) * dot(fourths(starts), max(-closest.weights, vec4f()));
    let at = island.contacts + CONTACT_VECTORS * index;
    scratch[at] = closest.weights;
    let moved = end * closest.weights.yzw - start;
    let gap = dot(closest.normal, start);
    let firsts = gather_four(island, pair_at(island.pairs + PAIR_WORDS * pair), FIRST);
    let first = shape_of(firsts) * closest.weights.yzw;
    let lost = max(dot(closest.normal, first - start), 0.0);
    let separation = min(body_pair.thickness - gap, body_pair.recovery_speed * island.h + lost);
    let drift = rejected(start - first, closest.normal);
    let limit = body_pair.friction.y * max(separation, 0.0) * SHEAR_PER_SQUEEZE + MIN_SHEAR;
    let size = max(length(drift), TINY);
    let shear = drift * select(select(0.0, limit / size, dot(drift, moved) > 0.0), 1.0, size < limit);
    scratch[at + 1u] = vec4(closest.normal, gap + separation);
    scratch[at + 2u] = vec4(start - shear, 0.0);
    scratch[at + 3u] = vec4f();
    scratch[at + 5u] = vec4(body_pair.friction * friction_scale, f32(pair >> 16u), f32(pair & 0xffffu));
    scratch[at + 6u] = vec4(vec3f(), signed_grip(closest.weights, fourths(firsts)));
    claim_mass(island, at, 0.0);
}

// As on the CPU, a resting island has a relax pass only in a step's first substep.
fn is_last_pass(island: SoftIsland) -> bool {
    return (dispatch.flags & RELAXES) != 0u || (island.is_resting && dispatch.substep > 0u && dispatch.jacobi_iteration + 1u == RESTING_ITERATIONS);
}

// A resting island sits out the further passes of others, which would change its bits.
fn contact_count(island: SoftIsland) -> u32 {
    let is_wanted = select(dispatch.jacobi_iteration < RESTING_ITERATIONS, dispatch.substep == 0u, (dispatch.flags & RELAXES) != 0u);
    let is_idle = island.is_resting && !is_wanted;
    return select(min(counter(island, CONTACT_COUNT), island.pair_capacity / PAIRS_PER_CONTACT), 0u, is_idle);
}

// A vertex sums displacements, which fixed point holds at any mass. A pin sums impulses.
fn sum_scale(inv_mass: f32) -> f32 {
    return select(1.0, inv_mass, inv_mass > 0.0);
}

// The cached plane of a vertex, and its further ones.
fn planes_of(island: SoftIsland, vertex: u32) -> mat3x4f {
    return mat3x4(vector_of(island, vertex, CACHED_PLANE), vector_of(island, vertex, FURTHER_PLANES), vector_of(island, vertex, FURTHER_PLANES + 1u));
}

// How far each plane pushes a point back, by projected Gauss-Seidel.
fn lifts(planes: mat3x4f, point: vec3f) -> vec3f {
    let depths = vec4(-point, 1.0) * planes;
    let cosines = vec3(dot(planes[1].xyz, planes[2].xyz), dot(planes[2].xyz, planes[0].xyz), dot(planes[0].xyz, planes[1].xyz));
    var lift = max(depths, vec3f());
    for (var iteration = 0u; iteration < 4u && any(cosines != vec3f()); iteration++) {
        lift.x = max(depths.x - cosines.z * lift.y - cosines.y * lift.z, 0.0);
        lift.y = max(depths.y - cosines.z * lift.x - cosines.x * lift.z, 0.0);
        lift.z = max(depths.z - cosines.y * lift.x - cosines.x * lift.y, 0.0);
    }
    return lift;
}

// Where the pushes so far and its colliders' planes put a vertex, and its inverse mass.
fn pushed_point(island: SoftIsland, vertex: u32) -> vec4f {
    let end = vector_of(island, vertex, END);
    let planes = planes_of(island, vertex);
    let moved = end.xyz + select(vec3f(), fixed_vector_at(word_address(island, vertex, CORRECTION)), end.w > 0.0);
    return vec4(moved + (planes * lifts(planes, moved)).xyz, end.w);
}

fn claims_address(island: SoftIsland, vertex: u32, iteration: u32) -> u32 {
    return word_address(island, vertex, CLAIMS + 2u * (iteration & 1u));
}

fn claim_mass(island: SoftIsland, at: u32, h: f32) {
    let contact = contact_at(island, at);
    let now = mat4x4(
        pushed_point(island, contact.pair.x), pushed_point(island, contact.pair.y), pushed_point(island, contact.pair.z), pushed_point(island, contact.pair.w),
    );
    let mobility = dot(fourths(now), contact.weights * contact.weights);
    let apart = shape_of(now) * contact.weights.yzw;
    let pushed = dot(contact.normal, contact.impulse) * mobility;
    let rise = dot(contact.normal, apart - contact.start);
    let depth = contact.thickness - dot(contact.normal, apart);
    let slip = apart - contact.start - contact.normal * rise;
    renew_grip(island, at, contact, now, slip);
    var wanted_move = vec4(contact.normal * depth - slip, max(depth, min(-depth, pushed)) + min(length(slip), contact.friction.y * max(depth, pushed)));
    if (dispatch.flags & RELAXES) != 0u {
        let excess = rise - RELAX_SPEED * h;
        wanted_move = vec4(contact.normal * -excess, min(excess, pushed));
    }
    if is_last_pass(island) {
        let gap = gap_along(shape_of(now), contact.normal, (contact.flags & ARE_EDGES) != 0u) / body_pair_in(contact.flags).thickness;
        let min_gap = bitcast<u32>(select(0.0, WIDE_GAP - clamp(gap, 0.0, WIDE_GAP), mobility > 0.0)) + 1u;
        for (var corner = 0u; corner < 4u; corner++) {
            atomicMax(&words[word_address(island, contact.pair[corner], MIN_GAP)], min_gap);
        }
    }
    // Much less would vanish in the sums.
    wanted_move.w = select(0.0, wanted_move.w, wanted_move.w > 1e-10 && mobility > 0.0);
    scratch[at + 4u] = wanted_move;
    for (var corner = 0u; corner < 4u; corner++) {
        if wanted_move.w > 0.0 && contact.weights[corner] != 0.0 {
            add_fixed(claims_address(island, contact.pair[corner], dispatch.jacobi_iteration), wanted_move.w * max(abs(contact.weights[corner]), MIN_SHARE));
        }
    }
}

// It runs on the jobs of `sweep_pairs`, which makes the first iteration's claims itself.
fn claim_masses(job: vec4u, lane: u32) {
    let island = read_soft_island(job.x, 0u);
    for (var index = job.y + lane; index < contact_count(island); index += job.w) {
        claim_mass(island, island.contacts + CONTACT_VECTORS * index, island.h);
    }
}

fn push_apart(job: vec4u, lane: u32) {
    let island = read_soft_island(job.x, 0u);
    let relaxes = (dispatch.flags & RELAXES) != 0u;
    for (var index = job.y + lane; index < contact_count(island); index += job.w) {
        let at = island.contacts + CONTACT_VECTORS * index;
        let contact = contact_at(island, at);
        let wanted_move = scratch[at + 4u];
        let inv_masses = fourths(gather_four(island, contact.pair, END));
        var mobilities = vec4f();
        for (var corner = 0u; corner < 4u; corner++) {
            mobilities[corner] = fixed_at(claims_address(island, contact.pair[corner], dispatch.jacobi_iteration)) * inv_masses[corner] * abs(contact.weights[corner]);
            clear_fixed(claims_address(island, contact.pair[corner], dispatch.jacobi_iteration + 1u));
        }
        let mobility = dot(mobilities, vec4(1.0));
        var impulse = contact.impulse;
        if wanted_move.w > 0.0 {
            let wanted = contact.impulse + wanted_move.xyz * (wanted_move.w / max(mobility, TINY));
            let push = max(dot(contact.normal, wanted), 0.0);
            let across = raise_friction(at, contact, mobilities, wanted_move.w, rejected(wanted, contact.normal), push);
            let size = max(length(across), TINY);
            impulse = contact.normal * push + across * select(contact.friction.x * push / size, 1.0, relaxes || size < contact.friction.y * push);
            scratch[at + 3u] = vec4(impulse, 0.0);
            for (var corner = 0u; corner < 4u; corner++) {
                let change = (impulse - contact.impulse) * (contact.weights[corner] * sum_scale(inv_masses[corner]));
                add_fixed_vector(word_address(island, contact.pair[corner], select(CORRECTION, RELAXATION, relaxes)), change);
            }
        }
        let body_pair = body_pair_in(contact.flags);
        if is_last_pass(island) && any(impulse != vec3f()) {
            atomicStore(&words[body_pair.totals + 6u], 1u);
            if !body_pair.is_alone {
                add_fixed_vector(body_pair.totals, select(impulse, -impulse, (contact.flags & IS_REVERSED) != 0u));
            }
        }
    }
}

// Ends a round by applying the summed corrections, with a thread for each slot below the job's `w`.
fn move_touched(job: vec4u, lane: u32) {
    let slot = job.y + lane;
    if slot >= job.w {
        return;
    }
    let body_range = read_body_range(job.x, 0u);
    let island = read_soft_island(body_range.island, 0u);
    if lane == 0u {
        atomicMax(&words[island.counters + PEAK_CONTACTS], atomicExchange(&words[island.counters + CONTACT_COUNT], 0u));
        if this_round() == epoch(0u, 1u) {
            atomicStore(&words[island.counters + FIRST_PAIRS], counter(island, PAIR_COUNT));
        }
    }
    let vertex = body_range.first_vertex + slot;
    let min_gap = word_of(island, vertex, MIN_GAP);
    if min_gap == 0u {
        return;
    }
    let correction = fixed_vector_at(word_address(island, vertex, CORRECTION));
    let load = correction + fixed_vector_at(word_address(island, vertex, RELAXATION));
    for (var part = CORRECTION; part <= MIN_GAP; part++) {
        atomicStore(&words[word_address(island, vertex, part)], 0u);
    }

    let body = bodies[body_range.body];
    var particle = load_with_plane(body, slot);
    let before = particle.position;
    let is_last = dispatch.iteration == island.rounds;
    let next = select(this_round() + 1u, epoch(dispatch.substep + 1u, 1u), is_last);
    if body_range.impulses != NONE {
        scratch[body_range.impulses + slot] += vec4(load * (body.inv_h / sum_scale(particle.inv_mass)), 0.0);
    }
    if particle.inv_mass > 0.0 && any(correction != vec3f()) {
        particle.position += correction;
        particle.velocity += load * body.inv_h;
        let planes = planes_of(island, vertex);
        let lift = lifts(planes, particle.position + body_range.offset);
        if any(lift.yz > vec2f()) {
            particle.position += (planes * vec3(0.0, lift.yz)).xyz;
            particle.velocity += (planes * lift).xyz * body.inv_h;
            particle = rest_on_further_plane(body, slot, 0u, lift.y, particle);
            particle = rest_on_further_plane(body, slot, 1u, lift.z, particle);
            // The cached plane redoes its own lift.
            particle.velocity -= planes[0].xyz * (lift.x * body.inv_h);
        }
        particle = resolve_plane(body, slot, dispatch.substep, particle, vec3f(), true);
        store_vertex(body, slot, particle);
        track_vertex(island, body_range, body, vertex, vec4(particle.position + body_range.offset, particle.inv_mass), next);
    }

    let displacement = vector_of(island, vertex, DISPLACEMENT);
    let gap = WIDE_GAP - bitcast<f32>(min_gap - 1u);
    var budget = min(displacement.w - distance(particle.position, before), BUDGET_PER_GAP * gap * body_range.thickness.x);
    let is_dirty = budget < 0.0 || gap < DOUBTFUL_GAP;
    if is_dirty {
        atomicStore(&words[island.counters + RESTLESS], 1u);
    }
    if is_last && is_dirty {
        atomicStore(&words[island.counters + UNRESOLVED], 1u);
    }
    if !is_last && (is_dirty || word_of(island, vertex, ESCAPED) == next) {
        budget = BUDGET * body_range.thickness.x;
        atomicStore(&words[word_address(island, vertex, DIRTY)], next);
        atomicStore(&words[island.counters + DIRTY_ROUND], next);
    }
    set_vector(island, vertex, DISPLACEMENT, vec4(displacement.xyz, budget));
}
