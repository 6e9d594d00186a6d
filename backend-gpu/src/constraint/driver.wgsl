// Solves a tile's constraints in workgroup memory, by Gauss-Seidel. Each thread takes a bundle: a few
// constraints that share vertices. packing.rs packs them, and patterns.rs writes `solve_bundle`.
//
// The method is that of Macklin, Müller and Chentanez, "XPBD: position-based simulation of compliant
// constrained dynamics", 2016. `alpha_tilde` is its compliance over the squared substep.

var<workgroup> tile_points: array<vec4f, TILE_VERTICES>;

// Positions and inverse masses. A kind with fewer than four vertices ignores the last ones.
alias Corners = array<vec4f, 4>;

// A constraint's value C and its gradients at the current positions.
struct Linearized {
    constraint: f32,
    // Each vertex's gradient, times `scale`. The one division in `delta_lambda` takes the scale out.
    gradients: array<vec3f, 4>,
    scale: f32,
    // The generalised inverse mass: the sum of inverse mass times squared gradient.
    weight: f32,
}

fn from_gradients(constraint: f32, gradients: array<vec3f, 4>, corners: Corners) -> Linearized {
    let weight = corners[0].w * dot(gradients[0], gradients[0])
        + corners[1].w * dot(gradients[1], gradients[1])
        + corners[2].w * dot(gradients[2], gradients[2])
        + corners[3].w * dot(gradients[3], gradients[3]);
    return Linearized(constraint, gradients, 1.0, weight);
}

// Adds a dashpot beside a spring that is solved last. `rate` is the damping over the substep's length, and
// `growth` is the exact change of C in this substep.
fn damped(spring: Linearized, rate: f32, growth: f32) -> Linearized {
    let constraint = spring.constraint + rate * growth;
    return Linearized(constraint, spring.gradients, spring.scale, spring.weight + rate * spring.weight);
}

// The change of the Lagrange multiplier, negated and divided by `scale`. A vertex moves by minus this, times
// its inverse mass and its entry of `gradients`. It is zero where nothing can move.
fn delta_lambda(linearized: Linearized, alpha_tilde: f32) -> f32 {
    let denominator = (linearized.weight + alpha_tilde) * linearized.scale;
    return select(0.0, linearized.constraint / denominator, denominator > TINY);
}

// Bundles of one pattern that share no vertex: one for each of the first `count` threads.
struct Wave {
    address: u32,
    count: u32,
    // How many words of vertices, and how many constraints, each bundle has.
    vertex_words: u32,
    members: u32,
    pattern: u32,
    flags: u32,
    // These two hold for the whole wave, unless `flags` say that each constraint has its own.
    compliance: f32,
    damping: f32,
}

fn wave_at(at: u32) -> Wave {
    let bits = shapes[at + 1u];
    return Wave(
        shapes[at], bits & 0xfffu, (bits >> 12u) & 0xfu, (bits >> 16u) & 0xfu, (bits >> 20u) & 0xffu, bits >> 28u,
        bitcast<f32>(shapes[at + 2u]), bitcast<f32>(shapes[at + 3u]),
    );
}

// A thread's place in the solve.
struct Thread {
    lane: u32,
    substep: u32,
    iteration: u32,
    // Where in `words` the `alpha_lambda` of its bundle's first constraint is.
    lambda_address: u32,
}

// The fraction of the substep that lies within the step, as the core's `Input::progress` gives it.
fn progress_of(body: Body, thread: Thread) -> f32 {
    let is_cut = thread.substep + 1u == body.substeps && body.iterations == 1u;
    return select(1.0, max(1.0 - (1.0 - body.fraction) * f32(body.substeps), 0.0), is_cut);
}

fn has_history(body: Body, thread: Thread) -> bool {
    return thread.substep > 0u || (body.flags & HAS_HISTORY) != 0u;
}

// Lets every thread see what the others wrote to the tile, and to the body's `starts` and `remainders`.
fn share_points(body: Body) {
    if body.starts != NONE || body.remainders != NONE {
        storageBarrier();
    }
    workgroupBarrier();
}

// A thread's word in one of a wave's arrays. Neighbouring threads read neighbouring words.
fn wave_word(body: Body, wave: Wave, lane: u32, column: u32) -> u32 {
    return shapes[body.shape + wave.address + column * wave.count + lane];
}

// What a bundle needs first: its vertices, and its first rest value.
fn prefetch(body: Body, wave: Wave, invocation: u32) -> vec4u {
    let lane = min(invocation, wave.count - 1u);
    return vec4(
        wave_word(body, wave, lane, 0u), wave_word(body, wave, lane, 1u),
        wave_word(body, wave, lane, min(2u, wave.vertex_words)), wave_word(body, wave, lane, wave.vertex_words),
    );
}

// A wave can take less time to solve than to fetch, so its header and first words are prefetched.
fn solve_tile(body: Body, tile: Tile, lane: u32, substep: u32, iteration: u32) {
    if tile.wave_count == 0u {
        return;
    }
    var lambda_address = body.first_lambda + tile.first_lambda + lane;
    let headers = body.shape + tile.waves;
    var wave = wave_at(headers);
    var next = wave_at(headers + HEADER_WORDS * min(1u, tile.wave_count - 1u));
    var fetched = prefetch(body, wave, lane);
    for (var i = 0u; i < tile.wave_count; i++) {
        let next_fetched = prefetch(body, next, lane);
        let after = wave_at(headers + HEADER_WORDS * min(i + 2u, tile.wave_count - 1u));
        if lane < wave.count {
            solve_bundle(body, tile, wave, fetched, Thread(lane, substep, iteration, lambda_address));
        }
        lambda_address += wave.count * wave.members;
        if !IS_PLAIN && body.remainders != NONE {
            storageBarrier();
        }
        workgroupBarrier();
        wave = next;
        next = after;
        fetched = next_fetched;
    }
}

// One constraint of a bundle.
struct ConstraintState {
    rest: f32,
    alpha_tilde: f32,
    damping: f32,
    // A dashpot beside the spring scales `alpha_tilde` by this.
    share: f32,
    // `alpha_tilde` times the Lagrange multiplier, negated: the value of C that the force so far balances.
    alpha_lambda: f32,
}

fn load_member(body: Body, wave: Wave, fetched: vec4u, thread: Thread, index: u32) -> ConstraintState {
    var member = ConstraintState(bitcast<f32>(fetched.w), wave.compliance, wave.damping, 1.0, 0.0);
    var column = wave.vertex_words + index;
    if index > 0u {
        member.rest = bitcast<f32>(wave_word(body, wave, thread.lane, column));
    }
    if (wave.flags & OWN_COMPLIANCE) != 0u {
        column += wave.members;
        member.alpha_tilde = bitcast<f32>(wave_word(body, wave, thread.lane, column));
    }
    member.alpha_tilde = min(member.alpha_tilde * (body.inv_h * body.inv_h), HUGE);
    if IS_PLAIN {
        return member;
    }
    if (wave.flags & OWN_DAMPING) != 0u {
        member.damping = bitcast<f32>(wave_word(body, wave, thread.lane, column + wave.members));
    }
    let is_damped = member.damping > 0.0 && has_history(body, thread);
    if thread.iteration > 0u || is_damped {
        member.alpha_lambda = bitcast<f32>(atomicLoad(&words[thread.lambda_address + index * wave.count]));
    }
    // With a dashpot beside it, a spring is stiffer, and pulls towards a fraction of its last value of C.
    member.share = select(1.0, 1.0 / (1.0 + min(member.damping * body.inv_h, 1e37)), is_damped);
    member.alpha_lambda *= select(1.0, 1.0 - member.share, thread.iteration == 0u);
    return member;
}

// Updates the constraint's Lagrange multiplier, and returns its `delta_lambda`.
fn solve_member(relaxation: vec2f, given: Linearized, member: ptr<function, ConstraintState>) -> f32 {
    var linearized = given;
    if IS_PLAIN {
        return delta_lambda(linearized, (*member).alpha_tilde);
    }
    let alpha_tilde = max((*member).alpha_tilde - linearized.weight * relaxation.y, 0.0) * (*member).share;
    linearized.weight *= relaxation.x;
    linearized.constraint -= (*member).alpha_lambda;
    let multiplier = delta_lambda(linearized, alpha_tilde);
    (*member).alpha_lambda += alpha_tilde * (multiplier * linearized.scale);
    return multiplier;
}

fn store_member(body: Body, wave: Wave, thread: Thread, index: u32, member: ConstraintState) {
    if !IS_PLAIN && (thread.iteration + 1u < body.iterations || member.damping > 0.0) {
        let address = thread.lambda_address + index * wave.count;
        var alpha_lambda = member.alpha_lambda;
        if progress_of(body, thread) < 1.0 && has_history(body, thread) {
            alpha_lambda = mix(bitcast<f32>(atomicLoad(&words[address])), alpha_lambda, progress_of(body, thread));
        }
        atomicStore(&words[address], bitcast<u32>(alpha_lambda));
    }
}

struct BundleVertex {
    point: vec4f,
    // The sum of its corrections, which f32 rounds far less than the position.
    correction: vec3f,
}

// A bundle vertex's index within the tile.
fn bundle_index(fetched: vec4u, vertex: u32) -> u32 {
    return (fetched[vertex / 3u] >> (VERTEX_BITS * (vertex % 3u))) & ((1u << VERTEX_BITS) - 1u);
}

fn load_bundle_vertex(fetched: vec4u, vertex: u32) -> BundleVertex {
    return BundleVertex(tile_points[bundle_index(fetched, vertex)], vec3f());
}

fn move_vertex_by(vertex: ptr<function, BundleVertex>, gradient: vec3f, multiplier: f32) {
    let point = (*vertex).point;
    let back = gradient * (point.w * multiplier);
    *vertex = BundleVertex(vec4(point.xyz - back, point.w), (*vertex).correction - back);
}

fn store_bundle_vertex(body: Body, tile: Tile, fetched: vec4u, vertex: u32, solved: BundleVertex) {
    let index = bundle_index(fetched, vertex);
    if !IS_PLAIN && body.remainders != NONE {
        let moved = opaque(opaque(solved.point.xyz) - tile_points[index].xyz);
        scratch[body.remainders + 2u * slot_in(body, tile, index)] += vec4(solved.correction - moved, 0.0);
    }
    tile_points[index] = solved.point;
}
