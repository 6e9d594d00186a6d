// Trees of boxes that move. Box `i` of a level is round those from `16 i` on of the level below.

const VERTICES = 0u;
const EDGES = 1u;
const FACES = 2u;

// A box is its lowest corner at the start and the end of the step, and then its highest. The first `w` is
// the stamp of its newest tube.
const NO_BOX = mat4x4(vec4(vec3(HUGE), 0.0), vec4(HUGE), vec4(-HUGE), vec4(-HUGE));

// With 3, where the places at rest are.
fn list_address(seat: Seat, kind: u32) -> u32 {
    let sizes = vec3(surfaces[seat.outline], surfaces[seat.outline + 1u], surfaces[seat.outline + 2u]);
    return seat.outline + 3u + 3u * dot(sizes, vec3u(vec3(0u, 1u, 2u) < vec3(kind)));
}

// Of a vertex, an edge or a face, in the hall.
fn corners_of(seat: Seat, kind: u32, index: u32) -> vec3u {
    let at = list_address(seat, kind) + 3u * index;
    return vec3(surfaces[at], surfaces[at + 1u], surfaces[at + 2u]) + seat.first_vertex;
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
    return select(select(6u, 4u, level_size(count, 4u) <= MOST_ROOTS), 2u, level_size(count, 2u) <= MOST_ROOTS);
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

fn tube_box(hall: Hall, seat: Seat, vertex: u32) -> mat4x4f {
    let anchor = vector_of(hall, vertex, ANCHOR);
    let way = vector_of(hall, vertex, WAY) * f32(bodies[seat.body].substeps);
    let low = vec4(anchor.xyz - (anchor.w + seat.thickness.y / 2.0), f32(word_of(hall, vertex, STRAYED)));
    let high = vec4(anchor.xyz + (anchor.w + seat.thickness.y / 2.0), 0.0);
    return mat4x4(low, low + way, high, high + way);
}

// Each job takes a run of boxes of the level `phase`, and makes the two levels above. Its last number is the list.
@compute @workgroup_size(THREADS)
fn refit_boxes(group: Group, @builtin(local_invocation_index) lane: u32) {
    let job = soft_job(group);
    let seat = seat_at(job.x);
    let hall = hall_at(seat.hall);
    let is_needed = job_number(group) < dispatch.job_count && counter(hall, STRAY_ROUND) == this_round();
    let count = surfaces[seat.outline + job.w];
    let tree = seat.trees[job.w];
    if is_needed && dispatch.phase == 0u && job.y + lane < count {
        let corners = corners_of(seat, job.w, job.y + lane);
        let ends = joined(tube_box(hall, seat, corners.x), tube_box(hall, seat, corners.y));
        set_box(tree, job.y + lane, joined(ends, tube_box(hall, seat, corners.z)));
        if lane == 0u && counter(hall, FRESH_ROUND) == this_round() {
            atomicStore(&words[hall.counters + PAIR_COUNT], 0u);
        }
    }
    for (var rise = 1u; rise <= 2u; rise++) {
        storageBarrier();
        let level = dispatch.phase + rise;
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
