// The vertices of all bodies that take part in an island's soft contacts, in one list and one frame.
// plan/body_pairs.rs packs the tables.

// The offsets of an island's counters. The three `_ROUND` ones are epochs: of the last round that had dirty
// vertices, that had new swept bounds, and that renewed all swept bounds.
const PAIR_COUNT = 0u;
const CONTACT_COUNT = 1u;
const DIRTY_ROUND = 2u;
const ESCAPE_ROUND = 3u;
const FRESH_ROUND = 4u;
const FIRST_PAIRS = 5u;
const PEAK_CONTACTS = 6u;
// A bit for each cause of an overflow.
const OVERFLOW = 7u;
const WALK_IS_TOO_LONG = 2u;
// 1 if a substep ran out of rounds.
const UNRESOLVED = 8u;
// 1 if the step needed a second search, or a substep a second round.
const RESTLESS = 9u;

// The offsets of a vertex's vectors, as on the CPU. `ANCHOR` and `DIRECTION` give its swept bound, and the
// planes are its colliders'. The `w` of `DISPLACEMENT` is how far it may still move before it is dirty, and that
// of `FIRST` is its static friction on a collider that it rests on.
const START = 0u;
const END = 1u;
const ANCHOR = 2u;
const DIRECTION = 3u;
const REST = 4u;
const CACHED_PLANE = 5u;
const FURTHER_PLANES = 6u;
const DISPLACEMENT = 8u;
const FIRST = 9u;

// The offsets of its words. The first two are fixed-point vectors: the sum of its position corrections, and
// that of the corrections which only change its velocity.
const CORRECTION = 0u;
const RELAXATION = 6u;
// The sums of its contacts' claims for mass splitting, in even and in odd iterations.
const CLAIMS = 12u;
// 0 if it is in no contact. Otherwise it grows as the smallest gap of its contacts narrows.
const MIN_GAP = 16u;
// The epochs in which it was last dirty, and last got a new swept bound.
const DIRTY = 17u;
const ESCAPED = 18u;

fn vector_of(island: SoftIsland, vertex: u32, part: u32) -> vec4f {
    return scratch[island.vectors + VERTEX_VECTORS * vertex + part];
}

fn set_vector(island: SoftIsland, vertex: u32, part: u32, value: vec4f) {
    scratch[island.vectors + VERTEX_VECTORS * vertex + part] = value;
}

fn word_address(island: SoftIsland, vertex: u32, part: u32) -> u32 {
    return island.words + VERTEX_WORDS * vertex + part;
}

fn word_of(island: SoftIsland, vertex: u32, part: u32) -> u32 {
    return atomicLoad(&words[word_address(island, vertex, part)]);
}

// The largest value of one word among four vertices.
fn highest_word(island: SoftIsland, four: vec4u, part: u32) -> u32 {
    return max(
        max(word_of(island, four.x, part), word_of(island, four.y, part)), max(word_of(island, four.z, part), word_of(island, four.w, part)),
    );
}

fn counter(island: SoftIsland, which: u32) -> u32 {
    return atomicLoad(&words[island.counters + which]);
}

// Epochs grow through a step, so nothing that is marked with one needs clearing. Rounds count from 1.
fn epoch(substep: u32, round_number: u32) -> u32 {
    return 32u * substep + round_number;
}

// A dispatch's `iteration` is its round.
fn this_round() -> u32 {
    return epoch(dispatch.substep, dispatch.iteration);
}

// Sums are 64-bit integers in units of 2^-40, so the order of the additions changes no bit.
fn add_fixed(at: u32, term: f32) {
    // Anything larger comes from a body that is blowing up. Its bits are tested, as in reduce.wgsl.
    if (bitcast<u32>(term) & 0x7fffffffu) >= 0x49800000u {
        return;
    }
    let high = abs(term) * 256.0;
    var limbs = vec2u(vec2((high - floor(high)) * 4294967296.0, high));
    if term < 0.0 {
        limbs = ~limbs + vec2(1u, u32(limbs.x == 0u));
    }
    let old = atomicAdd(&words[at], limbs.x);
    let carried = limbs.y + u32(old + limbs.x < old);
    if carried != 0u {
        atomicAdd(&words[at + 1u], carried);
    }
}

fn fixed_at(at: u32) -> f32 {
    let limbs = vec2(atomicLoad(&words[at]), atomicLoad(&words[at + 1u]));
    // With a signed low limb, a small negative sum is not the difference of two large numbers.
    let high = bitcast<i32>(limbs.y + (limbs.x >> 31u));
    return (f32(high) + f32(bitcast<i32>(limbs.x)) / 4294967296.0) / 256.0;
}

fn clear_fixed(at: u32) {
    atomicStore(&words[at], 0u);
    atomicStore(&words[at + 1u], 0u);
}

fn add_fixed_vector(at: u32, term: vec3f) {
    add_fixed(at, term.x);
    add_fixed(at + 2u, term.y);
    add_fixed(at + 4u, term.z);
}

fn fixed_vector_at(at: u32) -> vec3f {
    return vec3(fixed_at(at), fixed_at(at + 2u), fixed_at(at + 4u));
}

fn open_soft_island(range_address: u32, slot: u32) {
    let body_range = read_body_range(range_address, 0u);
    let island = read_soft_island(body_range.island, 0u);
    let body = bodies[body_range.body];
    let particle = load_vertex(body, slot);
    let friction_scale = friction_scale_of(body, slot);
    let at = list_address(body_range, 3u) + 3u * slot;
    let vertex = body_range.first_vertex + slot;
    set_vector(island, vertex, START, vec4(particle.position + body_range.offset - particle.velocity * body.h, friction_scale));
    set_vector(island, vertex, END, vec4(particle.position + body_range.offset, particle.inv_mass));
    set_vector(island, vertex, FIRST, vec4(particle.position + body_range.offset, 0.0));
    set_vector(island, vertex, REST, vec4(surface_vector(at), 0.0));
    clear_further_planes(body, slot);
    if body_range.impulses != NONE {
        scratch[body_range.impulses + slot] = vec4f();
    }
}

fn begin_body_pairs(range_address: u32, slot: u32) {
    let body_range = read_body_range(range_address, 0u);
    let island = read_soft_island(body_range.island, 0u);
    let body = bodies[body_range.body];
    let vertex = body_range.first_vertex + slot;
    let before = vector_of(island, vertex, START);
    let start = vector_of(island, vertex, END).xyz;
    set_vector(island, vertex, DISPLACEMENT, vec4(start - before.xyz, BUDGET * body_range.thickness.x));
    set_vector(island, vertex, START, vec4(start, before.w));

    let particle = load_with_plane(body, slot);
    var plane = vec4f();
    if particle.gap < HUGE {
        plane = vec4(particle.plane.xyz, plane_depth(body, dispatch.substep, particle) + dot(particle.plane.xyz, particle.position + body_range.offset));
    }
    set_vector(island, vertex, CACHED_PLANE, plane);
    let moved = start - before.xyz;
    var grip = resting_friction(plane, particle.contact_material.y, particle.position + body_range.offset, moved, body.h);
    for (var index = 0u; index < 2u; index++) {
        let further = further_plane(body, slot, index, particle.position);
        set_vector(island, vertex, FURTHER_PLANES + index, vec4(further.xyz, further.w + dot(further.xyz, body_range.offset)));
        if any(further.xyz != vec3f()) {
            let at = further_plane_address(body, slot, index);
            grip = max(grip, resting_friction(further, scratch[at + 2u].y, particle.position, moved - scratch[at + 1u].xyz * body.h, body.h));
        }
    }
    set_vector(island, vertex, FIRST, vec4(vector_of(island, vertex, FIRST).xyz, grip));
    track_vertex(island, body_range, body, vertex, vec4(particle.position + body_range.offset, particle.inv_mass), this_round());

    // The pairs of outdated swept bounds stay in the list until it is nearly full. Then it is rebuilt.
    if !island.is_resting && counter(island, PAIR_COUNT) > island.pair_capacity / 4u * 3u {
        mark_escaped(island, vertex, this_round());
        atomicStore(&words[island.counters + FRESH_ROUND], this_round());
    }
}

fn mark_escaped(island: SoftIsland, vertex: u32, round_epoch: u32) {
    atomicStore(&words[word_address(island, vertex, ESCAPED)], round_epoch);
    atomicStore(&words[island.counters + ESCAPE_ROUND], round_epoch);
}

// Stores a vertex's new position. If that has left its swept bound, it gets a new one for `round_epoch`.
fn track_vertex(island: SoftIsland, body_range: BodyRange, body: Body, vertex: u32, end: vec4f, round_epoch: u32) {
    set_vector(island, vertex, END, end);
    let is_first = round_epoch == epoch(0u, 1u);
    let anchor = vector_of(island, vertex, ANCHOR);
    let off = end.xyz - (anchor.xyz + vector_of(island, vertex, DIRECTION).xyz * f32(dispatch.substep + 1u));
    let limit = anchor.w + ESCAPE_MARGIN * body_range.thickness.x;
    if !is_first && dot(off, off) <= limit * limit {
        return;
    }
    if !is_first {
        atomicStore(&words[island.counters + RESTLESS], 1u);
        // No search will follow, so it keeps its pairs.
        if island.is_resting {
            return;
        }
    }
    let start = vector_of(island, vertex, START).xyz;
    let displacement = vector_of(island, vertex, DISPLACEMENT).xyz;
    let pad = select(PADS.y, PADS.x, is_first) * body_range.thickness.x + distance(end.xyz, start + displacement);
    let path = displacement * f32(body.substeps - dispatch.substep);
    if length(path) < SHORT_SWEPT_BOUND * body_range.thickness.x {
        set_vector(island, vertex, ANCHOR, vec4(start + path / 2.0, pad + length(path) / 2.0));
        set_vector(island, vertex, DIRECTION, vec4f());
    } else {
        set_vector(island, vertex, ANCHOR, vec4(start - displacement * f32(dispatch.substep), pad + PAD_PER_LENGTH * length(path)));
        set_vector(island, vertex, DIRECTION, vec4(displacement, 0.0));
    }
    mark_escaped(island, vertex, round_epoch);
}
