// The one loop that gathers vertices, solves a constraint in each thread, and scatters them back.
// rows.rs packs what it reads.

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

// Constraints of one kind that share no vertex: one for each of the first `count` threads.
struct Row {
    address: u32,
    count: u32,
    // For each thread. Only the first row of a wave has any.
    vertex_words: u32,
    kind: u32,
    arity: u32,
    flags: u32,
    // Unless `flags` say that the constraints have their own.
    compliance: f32,
    damping: f32,
    // A byte for each corner: its first bit in the bundle's vertex words.
    places: u32,
}

const HEADER_WORDS = 5u;

const ENDS_WAVE = 1u;
const OWN_COMPLIANCE = 2u;
const OWN_DAMPING = 4u;

fn row_at(at: u32) -> Row {
    let bits = shapes[at + 1u];
    return Row(
        shapes[at], bits & 0xfffu, (bits >> 12u) & 0xfu, (bits >> 16u) & 0xffu, (bits >> 24u) & 0xfu, bits >> 28u,
        bitcast<f32>(shapes[at + 2u]), bitcast<f32>(shapes[at + 3u]), shapes[at + 4u],
    );
}

// Lets every thread see what the others wrote to the tile, and to the starts and remainders of a
// body whose constraints use those.
fn share_points(body: Body) {
    if body.starts != NONE || body.remainders != NONE {
        storageBarrier();
    }
    workgroupBarrier();
}

// A constraint's rest value, and its bundle's vertices, which stay as they are within a wave. Each of
// those words is in an array of its own, so that neighbouring threads read neighbouring words.
fn fetch_constraint(body: Body, row: Row, lane: u32, bundle: vec3u) -> vec4u {
    let at = body.shape + row.address + min(lane, row.count - 1u);
    var fetched = vec4(shapes[at], bundle);
    if row.vertex_words > 0u {
        fetched.y = shapes[at + row.count];
    }
    if row.vertex_words > 1u {
        fetched.z = shapes[at + 2u * row.count];
    }
    if row.vertex_words > 2u {
        fetched.w = shapes[at + 3u * row.count];
    }
    return fetched;
}

// Within the tile. A kind with fewer than four vertices repeats them.
fn corner_indices(row: Row, bundle: vec3u) -> vec4u {
    let places = (vec4(row.places) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu);
    let early = select(bundle.xxxx, bundle.yyyy, places >= vec4(32u));
    return (select(early, bundle.zzzz, places >= vec4(64u)) >> (places & vec4(31u))) & vec4(0x3ffu);
}

// A row takes less time to solve than to fetch, so its header and its words are asked for ahead.
fn solve_tile(body: Body, tile: Tile, lane: u32, substep: u32, iteration: u32) {
    if tile.row_count == 0u {
        return;
    }
    var error_address = body.first_error + tile.first_error + lane;
    let rows = body.shape + tile.rows;
    var row = row_at(rows);
    var next = row_at(rows + HEADER_WORDS * min(1u, tile.row_count - 1u));
    var fetched = fetch_constraint(body, row, lane, vec3u());
    for (var i = 0u; i < tile.row_count; i++) {
        let next_fetched = fetch_constraint(body, next, lane, fetched.yzw);
        let after = row_at(rows + HEADER_WORDS * min(i + 2u, tile.row_count - 1u));
        if lane < row.count {
            solve_row(body, tile, row, fetched, lane, substep, iteration, error_address);
        }
        error_address += row.count;
        if (row.flags & ENDS_WAVE) != 0u {
            if body.remainders != NONE {
                storageBarrier();
            }
            workgroupBarrier();
        }
        row = next;
        next = after;
        fetched = next_fetched;
    }
}

fn solve_constraint(
    body: Body, tile: Tile, row: Row, fetched: vec4u, lane: u32, substep: u32, iteration: u32, error_address: u32,
) {
    var at = body.shape + row.address + lane + row.vertex_words * row.count;
    let rest = bitcast<f32>(fetched.x);
    let indices = corner_indices(row, fetched.yzw);
    var corners = Corners(tile_points[indices.x], tile_points[indices.y], vec4f(), vec4f());
    if row.arity > 2u {
        corners[2] = tile_points[indices.z];
        corners[3] = tile_points[indices.w];
    }
    var compliance = row.compliance;
    if (row.flags & OWN_COMPLIANCE) != 0u {
        at += row.count;
        compliance = bitcast<f32>(shapes[at]);
    }
    var damping = row.damping;
    if (row.flags & OWN_DAMPING) != 0u {
        damping = bitcast<f32>(shapes[at + row.count]);
    }

    var linear = linearize(row.kind, corners, rest);
    var softness = min(compliance * (body.frequency * body.frequency), HUGE);
    softness = max(softness - linear.weight * body.relaxation.y, 0.0);
    linear.weight *= body.relaxation.x;

    // The error that the constraint's force stands for. Further iterations start from it. With a
    // dashpot beside it, a spring is stiffer, and pulls towards a share of its last one.
    let is_damped = damping > 0.0 && (substep > 0u || (body.flags & HAS_HISTORY) != 0u);
    var balanced = 0.0;
    if iteration > 0u || is_damped {
        balanced = bitcast<f32>(atomicLoad(&words[error_address]));
    }
    if is_damped {
        let share = 1.0 / (1.0 + min(damping * body.frequency, 1e37));
        softness *= share;
        balanced *= select(1.0, 1.0 - share, iteration == 0u);
    }
    linear.error -= balanced;
    let amount = xpbd_step(linear, softness);
    if iteration + 1u < body.iterations || damping > 0.0 {
        atomicStore(&words[error_address], bitcast<u32>(balanced + softness * (amount * linear.scale)));
    }

    move_corner(body, tile, indices.x, corners[0], linear.directions[0] * (corners[0].w * amount));
    move_corner(body, tile, indices.y, corners[1], linear.directions[1] * (corners[1].w * amount));
    if row.arity > 2u {
        move_corner(body, tile, indices.z, corners[2], linear.directions[2] * (corners[2].w * amount));
    }
    if row.arity > 3u {
        move_corner(body, tile, indices.w, corners[3], linear.directions[3] * (corners[3].w * amount));
    }
}

fn move_corner(body: Body, tile: Tile, index: u32, point: vec4f, back: vec3f) {
    var position = point.xyz - back;
    // Only then is the slot worth looking up.
    if body.remainders != NONE {
        position = displaced(body, slot_in(body, tile, index), point.xyz, -back);
    }
    tile_points[index] = vec4(position, point.w);
}
