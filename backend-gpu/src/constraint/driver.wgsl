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
    // An angle's error repeats after this. 0 for other errors.
    period: f32,
}

fn from_gradients(error: f32, gradients: array<vec3f, 4>, corners: Corners) -> Linear {
    let weight = corners[0].w * dot(gradients[0], gradients[0])
        + corners[1].w * dot(gradients[1], gradients[1])
        + corners[2].w * dot(gradients[2], gradients[2])
        + corners[3].w * dot(gradients[3], gradients[3]);
    return Linear(error, gradients, 1.0, weight, 0.0);
}

fn short_way_round(turn: f32, period: f32) -> f32 {
    let wrapped = select(turn, turn - period, turn > period * 0.5);
    return select(wrapped, wrapped + period, wrapped < period * -0.5);
}

// Adds a dashpot beside the spring. `rate` is the damping over the substep's length, and `growth`
// the error's exact change in this substep.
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

// Lets every thread see what the others wrote to the tile, and to the starts and velocities of a
// body whose constraints use those.
fn share_points(body: Body) {
    if body.starts != NONE || (body.flags & IS_FINE) != 0u {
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
    var multiplier = body.first_multiplier + tile.first_multiplier + lane;
    let rows = body.shape + tile.rows;
    var row = row_at(rows);
    var next = row_at(rows + HEADER_WORDS * min(1u, tile.row_count - 1u));
    var fetched = fetch_constraint(body, row, lane, vec3u());
    for (var i = 0u; i < tile.row_count; i++) {
        let next_fetched = fetch_constraint(body, next, lane, fetched.yzw);
        let after = row_at(rows + HEADER_WORDS * min(i + 2u, tile.row_count - 1u));
        if lane < row.count {
            solve_row(body, tile, row, fetched, lane, substep, iteration, multiplier);
        }
        if HAS_ELEMENTS && (body.flags & IS_FINE) != 0u {
            storageBarrier();
        }
        multiplier += row.count;
        if (row.flags & ENDS_WAVE) != 0u {
            workgroupBarrier();
        }
        row = next;
        next = after;
        fetched = next_fetched;
    }
}

fn solve_constraint(
    body: Body, tile: Tile, row: Row, fetched: vec4u, lane: u32, substep: u32, iteration: u32, multiplier: u32,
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
    if damping > 0.0 {
        let starts = body.starts + parity_offset(body, substep);
        let began = Corners(
            scratch[starts + slot_in(body, tile, indices.x)],
            scratch[starts + slot_in(body, tile, indices.y)],
            scratch[starts + slot_in(body, tile, indices.z)],
            scratch[starts + slot_in(body, tile, indices.w)],
        );
        let growth = linear.error - linearize(row.kind, began, rest).error;
        linear = damped(linear, damping * body.frequency, short_way_round(growth, linear.period));
    }
    let softness = compliance * (body.frequency * body.frequency);
    // The constraint's updates in this substep. Without it, a second iteration would make a compliant
    // constraint stiffer.
    var sum = 0.0;
    if iteration > 0u {
        sum = bitcast<f32>(atomicLoad(&words[multiplier]));
        // An infinite softness times a sum of zero would be NaN.
        linear.error += min(softness, HUGE) * sum;
    }
    let amount = xpbd_step(linear, softness);
    if iteration + 1u < body.iterations {
        atomicStore(&words[multiplier], bitcast<u32>(sum - amount * linear.scale));
    }

    tile_points[indices.x] = moved(corners[0], linear.directions[0], amount);
    tile_points[indices.y] = moved(corners[1], linear.directions[1], amount);
    if row.arity > 2u {
        tile_points[indices.z] = moved(corners[2], linear.directions[2], amount);
    }
    if row.arity > 3u {
        tile_points[indices.w] = moved(corners[3], linear.directions[3], amount);
    }
}

fn moved(point: vec4f, direction: vec3f, amount: f32) -> vec4f {
    return vec4(point.xyz - direction * (point.w * amount), point.w);
}
