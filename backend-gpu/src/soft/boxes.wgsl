// Implicit 16-way BVHs of moving boxes. Box `i` of a level encloses 16 of the level below, from `16 i` on.

const VERTICES = 0u;
const EDGES = 1u;
const FACES = 2u;

// A box is its lowest corner at the start and the end of the step, and then its highest. The first `w` is the
// epoch of its newest swept bound.
const NO_BOX = mat4x4(vec4(vec3(HUGE), 0.0), vec4(HUGE), vec4(-HUGE), vec4(-HUGE));

// Where a body's vertices, edges or faces are in `surfaces`. With `kind` 3, where its rest positions are.
fn list_address(body_range: BodyRange, kind: u32) -> u32 {
    let sizes = vec3(surfaces[body_range.topology], surfaces[body_range.topology + 1u], surfaces[body_range.topology + 2u]);
    return body_range.topology + 3u + 3u * dot(sizes, vec3u(vec3(0u, 1u, 2u) < vec3(kind)));
}

// The island's vertex indices for a body's vertex, edge or face.
fn corners_of(body_range: BodyRange, kind: u32, index: u32) -> vec3u {
    let at = list_address(body_range, kind) + 3u * index;
    return vec3(surfaces[at], surfaces[at + 1u], surfaces[at + 2u]) + body_range.first_vertex;
}

fn level_size(count: u32, level: u32) -> u32 {
    return ((count - 1u) >> (4u * level)) + 1u;
}

fn level_start(count: u32, level: u32) -> u32 {
    let low = vec3(0u, 1u, 2u);
    let sizes = select(vec3u(), (vec3(count - 1u) >> (4u * low)) + 1u, low < vec3(level))
        + select(vec3u(), (vec3(count - 1u) >> (4u * low + 12u)) + 1u, low + 3u < vec3(level));
    return sizes.x + sizes.y + sizes.z;
}

fn top_level(count: u32) -> u32 {
    return select(select(6u, 4u, level_size(count, 4u) <= MAX_ROOTS), 2u, level_size(count, 2u) <= MAX_ROOTS);
}

fn box_at(tree: u32, index: u32) -> mat4x4f {
    let at = tree + BOX_VECTORS * index;
    return mat4x4(scratch[at], scratch[at + 1u], scratch[at + 2u], scratch[at + 3u]);
}

fn set_box(tree: u32, index: u32, box: mat4x4f) {
    let at = tree + BOX_VECTORS * index;
    scratch[at] = box[0];
    scratch[at + 1u] = box[1];
    scratch[at + 2u] = box[2];
    scratch[at + 3u] = box[3];
}

fn joined(a: mat4x4f, b: mat4x4f) -> mat4x4f {
    return mat4x4(vec4(min(a[0].xyz, b[0].xyz), max(a[0].w, b[0].w)), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]));
}

fn may_overlap(a: mat4x4f, b: mat4x4f) -> bool {
    return all(((a[0].xyz < b[2].xyz) | (a[1].xyz < b[3].xyz)) & ((b[0].xyz < a[2].xyz) | (b[1].xyz < a[3].xyz)));
}

fn swept_bound_box(island: SoftIsland, body_range: BodyRange, vertex: u32) -> mat4x4f {
    let anchor = vector_of(island, vertex, ANCHOR);
    let path = vector_of(island, vertex, DIRECTION) * f32(bodies[body_range.body].substeps);
    let low = vec4(anchor.xyz - (anchor.w + body_range.thickness.y / 2.0), f32(word_of(island, vertex, ESCAPED)));
    let high = vec4(anchor.xyz + (anchor.w + body_range.thickness.y / 2.0), 0.0);
    return mat4x4(low, low + path, high, high + path);
}

// Each job takes a run of boxes at `dispatch.level`, and refits the two levels above. Its `w` is the BVH's
// kind.
fn refit_boxes(job_index: u32, lane: u32) {
    let job = lists[dispatch.first_job + job_index];
    let body_range = read_body_range(job.x, 0u);
    let island = read_soft_island(body_range.island, 0u);
    let is_needed = counter(island, ESCAPE_ROUND) == this_round();
    let count = surfaces[body_range.topology + job.w];
    let tree = body_range.trees[job.w];
    if is_needed && dispatch.level == 0u && job.y + lane < count {
        let corners = corners_of(body_range, job.w, job.y + lane);
        let ends = joined(swept_bound_box(island, body_range, corners.x), swept_bound_box(island, body_range, corners.y));
        set_box(tree, job.y + lane, joined(ends, swept_bound_box(island, body_range, corners.z)));
        if lane == 0u && counter(island, FRESH_ROUND) == this_round() {
            atomicStore(&words[island.counters + PAIR_COUNT], 0u);
        }
    }
    for (var rise = 1u; rise <= 2u; rise++) {
        storageBarrier();
        let level = dispatch.level + rise;
        let index = (job.y >> (4u * rise)) + lane;
        if is_needed && lane < (THREADS >> (4u * rise)) && index < level_size(count, level) {
            var box = NO_BOX;
            let below = level_start(count, level - 1u);
            for (var child = 16u * index; child < min(16u * index + 16u, level_size(count, level - 1u)); child++) {
                box = joined(box, box_at(tree, below + child));
            }
            set_box(tree, level_start(count, level) + index, box);
        }
    }
}
