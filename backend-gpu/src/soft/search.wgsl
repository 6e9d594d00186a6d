// The mid phase: lists the vertex-face and edge-edge pairs that may touch.
// Each vertex or edge has a thread.

// After its four vertices, a pair has the address of its body pair with these flags, and the epoch of its
// search.
const ARE_EDGES = 0x80000000u;
const IS_REVERSED = 0x40000000u;

// The most BVH nodes that a thread visits, which keeps it within the limit of plan/budget.rs.
const MAX_VISITS = 20000u;

// The state of a stackless BVH traversal.
struct Walk {
    tree: u32,
    count: u32,
    top: u32,
    level: u32,
    index: u32,
}

var<private> visits: u32;

fn walk_of(body_range: BodyRange, kind: u32) -> Walk {
    let count = surfaces[body_range.topology + kind];
    return Walk(body_range.trees[kind], count, top_level(count), top_level(count), 0u);
}

// The next leaf from `first` on that `region` may overlap, and whose epoch is at least `oldest`.
fn next_overlap(walk: ptr<function, Walk>, region: mat4x4f, first: u32, oldest: f32) -> u32 {
    var found = NONE;
    while found == NONE && (*walk).count > 0u && visits < MAX_VISITS {
        let current = *walk;
        if current.index >= level_size(current.count, current.level) {
            break;
        }
        visits++;
        let box = box_at(current.tree, level_start(current.count, current.level) + current.index);
        let is_in = current.index >= (first >> (4u * current.level)) && box[0].w >= oldest && may_overlap(box, region);
        if is_in && current.level > 0u {
            (*walk).level--;
            (*walk).index *= 16u;
        } else {
            found = select(NONE, current.index, is_in);
            let rise = min(countTrailingZeros(current.index + 1u) / 4u, current.top - current.level);
            (*walk).level += rise;
            (*walk).index = (current.index + 1u) >> (4u * rise);
        }
    }
    return found;
}

fn shares_a_vertex(corners: vec3u, other: vec3u) -> bool {
    return any(other == vec3(corners.x)) || any(other == vec3(corners.y));
}

// A job's `w` is the BVH's kind. A link is a body pair, the other body's range, and whether this body is the
// second.
fn search_pairs(job: vec4u, lane: u32) {
    let body_range = read_body_range(job.x, 0u);
    let island = read_soft_island(body_range.island, 0u);
    let index = job.y + lane;
    if index >= surfaces[body_range.topology + job.w] || counter(island, ESCAPE_ROUND) != this_round() {
        return;
    }
    let are_edges = job.w == EDGES;
    let corners = corners_of(body_range, job.w, index);
    let region = box_at(body_range.trees[job.w], index);
    let oldest = select(f32(this_round()), 0.0, region[0].w == f32(this_round()));
    for (var at = body_range.links.first; at < body_range.links.first + body_range.links.count; at++) {
        let link = lists[at];
        let body_pair = read_body_pair(link.x, 0u);
        let other = read_body_range(link.y, 0u);
        let is_alone = body_pair.is_alone;
        let kind = select(FACES, EDGES, are_edges);
        var walk = walk_of(other, kind);
        // Of two bodies, the first looks for the pairs of edges.
        walk.count = select(walk.count, 0u, are_edges && link.z == 1u);
        for (var neighbours = 0u; ; neighbours++) {
            let found = next_overlap(&walk, region, select(0u, index, are_edges && is_alone), oldest);
            if found == NONE {
                break;
            }
            visits = select(visits + 2u, MAX_VISITS, neighbours == MAX_NEIGHBOURS);
            let theirs = corners_of(other, kind, found);
            let pair = select(vec4(corners.x, theirs), vec4(corners.xy, theirs.xy), are_edges);
            if shares_a_vertex(corners, theirs) || !may_touch(island, body_pair, pair, are_edges, f32(bodies[body_range.body].substeps)) {
                continue;
            }
            if body_pair.pair_filters.count > 0u {
                let mine = 2u * (corners - body_range.first_vertex) + link.z;
                if is_filtered(body_pair.pair_filters, mine.xy, 2u * (theirs - other.first_vertex) + 1u - link.z) {
                    continue;
                }
            }
            add_pair(island, pair, link.x | select(0u, ARE_EDGES, are_edges) | (link.z * IS_REVERSED));
        }
    }
    if visits >= MAX_VISITS {
        atomicOr(&words[island.counters + OVERFLOW], WALK_IS_TOO_LONG);
    }
}

fn may_touch(island: SoftIsland, body_pair: BodyPair, pair: vec4u, are_edges: bool, substeps: f32) -> bool {
    let anchors = gather_four(island, pair, ANCHOR);
    let start = shape_of(anchors);
    let paths = shape_of(gather_four(island, pair, DIRECTION)) * substeps;
    let pads = margin_of(fourths(anchors), are_edges);
    let closest = closest_of(start, are_edges);
    var is_near = min(closest.distance, gap_along(start + paths, closest.normal, are_edges)) < pads + body_pair.thickness;
    if are_edges && !body_pair.has_ropes {
        let room = pads + 2.0 * sqrt(farthest_of(paths)) + EDGE_ROOM * body_pair.thickness;
        let edges = mat2x3(start[0], start[2] - start[1]);
        let along = (closest.normal * closest.distance) * edges;
        is_near = is_near && all(along * along < room * room * vec2(dot(edges[0], edges[0]), dot(edges[1], edges[1])));
    }
    if is_near && body_pair.filter_distance > 0.0 {
        is_near = closest_of(shape_of(gather_four(island, pair, REST)), are_edges).distance >= body_pair.filter_distance;
    }
    return is_near;
}

// The address of the first filter entry that is not below this key and group.
fn pair_filter_from(pair_filters: Span, key: u32, group: u32) -> u32 {
    var low = pair_filters.first;
    var high = pair_filters.first + pair_filters.count;
    while low < high {
        visits++;
        let middle = (low + high) / 2u;
        let is_below = lists[middle].x < key || (lists[middle].x == key && lists[middle].y < group);
        low = select(low, middle + 1u, is_below);
        high = select(middle, high, is_below);
    }
    return low;
}

// Whether a key of each side is in the same group.
fn is_filtered(pair_filters: Span, first: vec2u, second: vec3u) -> bool {
    let end = pair_filters.first + pair_filters.count;
    for (var both = 0u; both < 6u; both++) {
        let keys = vec2(first[both / 3u], second[both % 3u]);
        for (var at = pair_filter_from(pair_filters, keys.x, 0u); at < end && lists[at].x == keys.x; at++) {
            let other = pair_filter_from(pair_filters, keys.y, lists[at].y);
            if other < end && all(lists[other].xy == vec2(keys.y, lists[at].y)) {
                return true;
            }
        }
    }
    return false;
}

fn add_pair(island: SoftIsland, pair: vec4u, body_pair: u32) {
    let index = atomicAdd(&words[island.counters + PAIR_COUNT], 1u);
    if index >= island.pair_capacity {
        atomicOr(&words[island.counters + OVERFLOW], LIST_IS_FULL);
        return;
    }
    let at = island.pairs + PAIR_WORDS * index;
    atomicStore(&words[at], pair.x);
    atomicStore(&words[at + 1u], pair.y);
    atomicStore(&words[at + 2u], pair.z);
    atomicStore(&words[at + 3u], pair.w);
    atomicStore(&words[at + 4u], body_pair);
    atomicStore(&words[at + 5u], this_round());
}
