// The vertices of an island's attendees, in one list and one frame. plan/body_pairs.rs packs the tables.

// An island's.
struct SoftIsland {
    // In `words`.
    pairs: u32,
    pair_room: u32,
    counters: u32,
    rounds: u32,
    // In `scratch`.
    contacts: u32,
    // Where all halls' vertices are, in `scratch` and in `words`.
    vectors: u32,
    words: u32,
}

// Its counters. Three are the stamps of the last round that had hot vertices, new tubes, and only new tubes.
const PAIR_COUNT = 0u;
const CONTACT_COUNT = 1u;
const DIRTY_ROUND = 2u;
const ESCAPE_ROUND = 3u;
const FRESH_ROUND = 4u;
const FIRST_PAIRS = 5u;
const MAX_CONTACTS = 6u;
// It has a bit for each cause.
const OVERFLOW = 7u;
const WALK_IS_TOO_LONG = 2u;

// One attendee.
struct BodyRange {
    body: u32,
    merged: u32,
    first_vertex: u32,
    // In `surfaces`.
    topology: u32,
    // From its own origin to the hall's.
    offset: vec3f,
    // The least and the most.
    thickness: vec2f,
    // Its meetings, in `lists`.
    links: Span,
    // In `scratch`: over its vertices, edges and faces, and then its reports.
    trees: vec3u,
    impulses: u32,
}

struct BodyPair {
    thickness: f32,
    filter_distance: f32,
    friction: vec2f,
    flags: u32,
    pair_filters: Span,
    // In `words`.
    totals: u32,
}

const HAS_ROPES = 1u;
const ARE_CLOSED = 2u;
const IS_ALONE = 4u;

// The vectors of a vertex, as in the CPU's hall. The plane is its collider's, and `DISPLACEMENT` ends with its budget.
const START = 0u;
const END = 1u;
const ANCHOR = 2u;
const WAY = 3u;
const REST = 4u;
const SUPPORT_PLANE = 5u;
const DISPLACEMENT = 6u;

// Its words. Two are sums of three parts: of what moves it, and of what only changes its velocity.
const CORRECTION = 0u;
const RELAXATION = 6u;
// Two sums, for even and odd iterations.
const CLAIMS = 12u;
// 0 if it is in no contact. Otherwise it grows as their least gap narrows.
const MIN_GAP = 16u;
// The stamps of the rounds for which it was last hot, and last got a tube.
const DIRTY = 17u;
const ESCAPED = 18u;
const INTERSECTING = 19u;

fn soft_island_at(at: u32) -> SoftIsland {
    let a = lists[at];
    let b = lists[at + 1u];
    return SoftIsland(a.x, a.y, a.z, a.w, b.x, b.y, b.z);
}

fn body_range_at(at: u32) -> BodyRange {
    let a = lists[at];
    let b = list_floats(at + 1u);
    let c = lists[at + 2u];
    return BodyRange(a.x, a.y, a.z, a.w, b.xyz, vec2(b.w, bitcast<f32>(c.x)), Span(c.y, c.z), lists[at + 3u].xyz, lists[at + 3u].w);
}

fn body_pair_at(at: u32) -> BodyPair {
    let a = list_floats(at);
    let b = lists[at + 1u];
    return BodyPair(a.x, a.y, a.zw, b.x, Span(b.y, b.z), b.w);
}

fn vector_of(merged: SoftIsland, vertex: u32, part: u32) -> vec4f {
    return scratch[merged.vectors + VERTEX_VECTORS * vertex + part];
}

fn set_vector(merged: SoftIsland, vertex: u32, part: u32, value: vec4f) {
    scratch[merged.vectors + VERTEX_VECTORS * vertex + part] = value;
}

fn word_address(merged: SoftIsland, vertex: u32, part: u32) -> u32 {
    return merged.words + VERTEX_WORDS * vertex + part;
}

fn word_of(merged: SoftIsland, vertex: u32, part: u32) -> u32 {
    return atomicLoad(&words[word_address(merged, vertex, part)]);
}

// The highest of four vertices.
fn highest_word(merged: SoftIsland, four: vec4u, part: u32) -> u32 {
    return max(
        max(word_of(merged, four.x, part), word_of(merged, four.y, part)), max(word_of(merged, four.z, part), word_of(merged, four.w, part)),
    );
}

fn counter(merged: SoftIsland, which: u32) -> u32 {
    return atomicLoad(&words[merged.counters + which]);
}

// Stamps grow through a step, so nothing that is marked with one needs clearing. Rounds count from 1.
fn epoch(substep: u32, round: u32) -> u32 {
    return 32u * substep + round;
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

// A job is a table, the first of its items, its substeps, and a number that each kernel explains.
fn soft_job(group: Group) -> vec4u {
    return lists[dispatch.first_job + min(job_number(group), dispatch.job_count - 1u)];
}

// Of a kernel with a thread for each slot below the job's last number. `NONE` if it has nothing to do.
fn soft_slot(group: Group, lane: u32) -> u32 {
    let job = soft_job(group);
    return select(NONE, job.y + lane, job_number(group) < dispatch.job_count && job.y + lane < job.w);
}

@compute @workgroup_size(ITEM_THREADS)
fn open_soft_island(group: Group, @builtin(local_invocation_index) lane: u32) {
    let slot = soft_slot(group, lane);
    if slot == NONE {
        return;
    }
    let body_range = body_range_at(soft_job(group).x);
    let merged = soft_island_at(body_range.merged);
    let body = bodies[body_range.body];
    let own = load_vertex(body, slot);
    var contact_material = 1.0;
    if body.friction_scales != NONE {
        contact_material = bitcast<f32>(shapes[body.friction_scales + slot]);
    }
    let at = list_address(body_range, 3u) + 3u * slot;
    let vertex = body_range.first_vertex + slot;
    set_vector(merged, vertex, START, vec4(own.position + body_range.offset - own.velocity * body.h, contact_material));
    set_vector(merged, vertex, END, vec4(own.position + body_range.offset, own.inv_mass));
    set_vector(merged, vertex, REST, vec4(bitcast<vec3f>(vec3(surfaces[at], surfaces[at + 1u], surfaces[at + 2u])), 0.0));
    if body_range.impulses != NONE {
        scratch[body_range.impulses + slot] = vec4f();
    }
}

@compute @workgroup_size(ITEM_THREADS)
fn begin_body_pairs(group: Group, @builtin(local_invocation_index) lane: u32) {
    let slot = soft_slot(group, lane);
    if slot == NONE {
        return;
    }
    let body_range = body_range_at(soft_job(group).x);
    let merged = soft_island_at(body_range.merged);
    let body = bodies[body_range.body];
    let vertex = body_range.first_vertex + slot;
    let before = vector_of(merged, vertex, START);
    let start = vector_of(merged, vertex, END).xyz;
    set_vector(merged, vertex, DISPLACEMENT, vec4(start - before.xyz, BUDGET * body_range.thickness.x));
    set_vector(merged, vertex, START, vec4(start, before.w));

    let own = load_with_plane(body, slot);
    var plane = vec4f();
    if own.gap < HUGE {
        plane = vec4(own.plane.xyz, plane_depth(body, dispatch.substep, own) + dot(own.plane.xyz, own.position + body_range.offset));
    }
    set_vector(merged, vertex, SUPPORT_PLANE, plane);
    place(merged, body_range, body, vertex, vec4(own.position + body_range.offset, own.inv_mass), this_round());

    // The pairs of old tubes stay in the list, until it is nearly full and all are searched for anew.
    if counter(merged, PAIR_COUNT) > merged.pair_room / 4u * 3u {
        mark_escaped(merged, vertex, this_round());
        atomicStore(&words[merged.counters + FRESH_ROUND], this_round());
    }
}

fn mark_escaped(merged: SoftIsland, vertex: u32, round: u32) {
    atomicStore(&words[word_address(merged, vertex, ESCAPED)], round);
    atomicStore(&words[merged.counters + ESCAPE_ROUND], round);
}

// Notes where a vertex has got to. If it has strayed, it gets a new tube for `round`.
fn place(merged: SoftIsland, body_range: BodyRange, body: Body, vertex: u32, end: vec4f, round: u32) {
    set_vector(merged, vertex, END, end);
    let is_first = round == epoch(0u, 1u);
    let anchor = vector_of(merged, vertex, ANCHOR);
    let off = end.xyz - (anchor.xyz + vector_of(merged, vertex, WAY).xyz * f32(dispatch.substep + 1u));
    let most = anchor.w + LEEWAY * body_range.thickness.x;
    if !is_first && dot(off, off) <= most * most {
        return;
    }
    let start = vector_of(merged, vertex, START).xyz;
    let displacement = vector_of(merged, vertex, DISPLACEMENT).xyz;
    let pad = select(PADS.y, PADS.x, is_first) * body_range.thickness.x + distance(end.xyz, start + displacement);
    let way = displacement * f32(body.substeps - dispatch.substep);
    if length(way) < SHORT_SWEPT_BOUND * body_range.thickness.x {
        set_vector(merged, vertex, ANCHOR, vec4(start + way / 2.0, pad + length(way) / 2.0));
        set_vector(merged, vertex, WAY, vec4f());
    } else {
        set_vector(merged, vertex, ANCHOR, vec4(start - displacement * f32(dispatch.substep), pad + PAD_PER_LENGTH * length(way)));
        set_vector(merged, vertex, WAY, vec4(displacement, 0.0));
    }
    mark_escaped(merged, vertex, round);
}
