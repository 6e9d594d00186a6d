// Solves a tile's constraints in workgroup memory, with a bundle in each thread. packing.rs packs what
// it reads, and patterns.rs writes `solve_bundle` from the functions here.

var<workgroup> tile_points: array<vec4f, TILE_VERTICES>;

// Positions and inverse masses. A kind with fewer than four vertices ignores the last ones.
alias Corners = array<vec4f, 4>;

// A constraint's error and gradients at the current positions.
struct Linear {
    error: f32,
    // Each vertex's gradient, times `scale`. The one division in `xpbd_step` takes the scale out.
    directions: array<vec3f, 4>,
    scale: f32,
    // The sum of inverse mass times squared gradient.
    weight: f32,
}

fn from_gradients(error: f32, gradients: array<vec3f, 4>, corners: Corners) -> Linear {
    let weight = corners[0].w * dot(gradients[0], gradients[0])
        + corners[1].w * dot(gradients[1], gradients[1])
        + corners[2].w * dot(gradients[2], gradients[2])
        + corners[3].w * dot(gradients[3], gradients[3]);
    return Linear(error, gradients, 1.0, weight);
}

// Adds a dashpot beside a spring that is solved last. `rate` is the damping over the substep's length,
// and `growth` the error's exact change in this substep.
fn damped(spring: Linear, rate: f32, growth: f32) -> Linear {
    var linear = spring;
    linear.error += rate * growth;
    linear.weight += rate * linear.weight;
    return linear;
}

// Each vertex moves by minus this, times its inverse mass and direction. `softness` is the
// compliance over the squared substep. Zero where nothing can move.
fn xpbd_step(linear: Linear, softness: f32) -> f32 {
    let denominator = (linear.weight + softness) * linear.scale;
    return select(0.0, linear.error / denominator, denominator > TINY);
}

// Bundles of one pattern that share no vertex: one for each of the first `count` threads.
struct Wave {
    address: u32,
    count: u32,
    // For each bundle.
    vertex_words: u32,
    members: u32,
    pattern: u32,
    flags: u32,
    // Unless `flags` say that the constraints have their own.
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

// Where one thread is in the solve.
struct Sweep {
    lane: u32,
    substep: u32,
    iteration: u32,
    // In `words`: that of its bundle's first member.
    error_address: u32,
}

// The share of the substep that lies within the step, as the core's `Input::progress` gives it.
fn progress_of(body: Body, sweep: Sweep) -> f32 {
    let is_cut = sweep.substep + 1u == body.substeps && body.iterations == 1u;
    return select(1.0, max(1.0 - (1.0 - body.fraction) * f32(body.substeps), 0.0), is_cut);
}

fn has_history(body: Body, sweep: Sweep) -> bool {
    return sweep.substep > 0u || (body.flags & HAS_HISTORY) != 0u;
}

// Lets every thread see what the others wrote to the tile, and to the starts and remainders of a
// body whose constraints use those.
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
fn prefetch(body: Body, wave: Wave, thread: u32) -> vec4u {
    let lane = min(thread, wave.count - 1u);
    return vec4(
        wave_word(body, wave, lane, 0u), wave_word(body, wave, lane, 1u),
        wave_word(body, wave, lane, min(2u, wave.vertex_words)), wave_word(body, wave, lane, wave.vertex_words),
    );
}

// A wave can take less time to solve than to fetch, so its header and first words are asked for ahead.
fn solve_tile(body: Body, tile: Tile, lane: u32, substep: u32, iteration: u32) {
    if tile.wave_count == 0u {
        return;
    }
    var error_address = body.first_error + tile.first_error + lane;
    let headers = body.shape + tile.waves;
    var wave = wave_at(headers);
    var next = wave_at(headers + HEADER_WORDS * min(1u, tile.wave_count - 1u));
    var fetched = prefetch(body, wave, lane);
    for (var i = 0u; i < tile.wave_count; i++) {
        let next_fetched = prefetch(body, next, lane);
        let after = wave_at(headers + HEADER_WORDS * min(i + 2u, tile.wave_count - 1u));
        if lane < wave.count {
            solve_bundle(body, tile, wave, fetched, Sweep(lane, substep, iteration, error_address));
        }
        error_address += wave.count * wave.members;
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
struct Member {
    rest: f32,
    // The compliance over the squared substep.
    softness: f32,
    damping: f32,
    // What is left of that softness beside a dashpot.
    share: f32,
    // The error that the constraint's force stands for. Further iterations start from it.
    balanced: f32,
}

fn load_member(body: Body, wave: Wave, fetched: vec4u, sweep: Sweep, index: u32) -> Member {
    var member = Member(bitcast<f32>(fetched.w), wave.compliance, wave.damping, 1.0, 0.0);
    var column = wave.vertex_words + index;
    if index > 0u {
        member.rest = bitcast<f32>(wave_word(body, wave, sweep.lane, column));
    }
    if (wave.flags & OWN_COMPLIANCE) != 0u {
        column += wave.members;
        member.softness = bitcast<f32>(wave_word(body, wave, sweep.lane, column));
    }
    member.softness = min(member.softness * (body.frequency * body.frequency), HUGE);
    if IS_PLAIN {
        return member;
    }
    if (wave.flags & OWN_DAMPING) != 0u {
        member.damping = bitcast<f32>(wave_word(body, wave, sweep.lane, column + wave.members));
    }
    let is_damped = member.damping > 0.0 && has_history(body, sweep);
    if sweep.iteration > 0u || is_damped {
        member.balanced = bitcast<f32>(atomicLoad(&words[sweep.error_address + index * wave.count]));
    }
    // With a dashpot beside it, a spring is stiffer, and pulls towards a share of its last error.
    member.share = select(1.0, 1.0 / (1.0 + min(member.damping * body.frequency, 1e37)), is_damped);
    member.balanced *= select(1.0, 1.0 - member.share, sweep.iteration == 0u);
    return member;
}

// Returns the constraint's `xpbd_step`.
fn solve_member(body: Body, linearized: Linear, member: ptr<function, Member>) -> f32 {
    var linear = linearized;
    if IS_PLAIN {
        return xpbd_step(linear, (*member).softness);
    }
    let softness = max((*member).softness - linear.weight * body.relaxation.y, 0.0) * (*member).share;
    linear.weight *= body.relaxation.x;
    linear.error -= (*member).balanced;
    let amount = xpbd_step(linear, softness);
    (*member).balanced += softness * (amount * linear.scale);
    return amount;
}

fn store_member(body: Body, wave: Wave, sweep: Sweep, index: u32, member: Member) {
    if !IS_PLAIN && (sweep.iteration + 1u < body.iterations || member.damping > 0.0) {
        let address = sweep.error_address + index * wave.count;
        var balanced = member.balanced;
        if progress_of(body, sweep) < 1.0 && has_history(body, sweep) {
            balanced = mix(bitcast<f32>(atomicLoad(&words[address])), balanced, progress_of(body, sweep));
        }
        atomicStore(&words[address], bitcast<u32>(balanced));
    }
}

struct BundleVertex {
    point: vec4f,
    // The sum of its corrections, which f32 rounds far less than the position.
    correction: vec3f,
}

// Within the tile.
fn bundle_index(fetched: vec4u, vertex: u32) -> u32 {
    return (fetched[vertex / 3u] >> (VERTEX_BITS * (vertex % 3u))) & ((1u << VERTEX_BITS) - 1u);
}

fn load_bundle_vertex(fetched: vec4u, vertex: u32) -> BundleVertex {
    return BundleVertex(tile_points[bundle_index(fetched, vertex)], vec3f());
}

fn move_vertex_by(vertex: ptr<function, BundleVertex>, direction: vec3f, amount: f32) {
    let point = (*vertex).point;
    let back = direction * (point.w * amount);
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
