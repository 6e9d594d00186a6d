// The contact of a dynamic collider with another collider, through the vertices that they pinch. The CPU's
// rigid/pinch.rs gives the method. One thread solves an island's pinches in turn.

// Means over the vertices that a rigid body pinches in one direction against one partner, but for the mass and the momentum.
struct Pinch {
    count: f32,
    lever: vec3f,
    moments: mat3x3f,
    other_lever: vec3f,
    normal: vec3f,
    depth: f32,
    depth_moment: vec3f,
    mass: f32,
    momentum: vec3f,
    frictions: mat2x2f,
    other: u32,
}

// One side of a pinch: its velocity or displacement, and the wrench that it has taken.
struct PinchSide {
    mobility: Mobility,
    lever: vec3f,
    motion: Spatial,
    wrench: Spatial,
}

var<private> pinch_sides: array<PinchSide, 2>;

// A pinch's key is in the top limb of its last sum.
fn key_address(owner: u32, place: u32) -> u32 {
    return sum_address(owner, PINCH_BANKS + 2u * place + 1u, 15u) + 3u;
}

// Which of the owner's pinches has this key. It takes a free one if none has, or returns `PINCHES`.
fn claim_pinch(owner: u32, key: u32) -> u32 {
    var place = 0u;
    while place < PINCHES {
        let found = atomicCompareExchangeWeak(&words[key_address(owner, place)], 0u, key);
        if found.exchanged || found.old_value == key {
            break;
        }
        place += u32(found.old_value != 0u);
    }
    return place;
}

// What `solve_pinch` has returned for this key.
fn pinch_impulses(owner: u32, key: u32) -> vec4f {
    for (var rank = 0u; rank < PINCHES; rank++) {
        let at = state_address(owner, PINCH_IMPULSES + 2u * rank);
        if scratch[at].x == f32(key) {
            return scratch[at + 1u];
        }
        if scratch[at].x == 0.0 {
            break;
        }
    }
    return vec4f();
}

fn take_pinch(owner: u32, bank: u32) -> Pinch {
    let sums = take_sums(owner, bank);
    let more = take_sums(owner, bank + 1u);
    let a = sums * (1.0 / sums[0].w);
    let b = more * (1.0 / sums[0].w);
    return Pinch(
        sums[0].w, a[0].xyz, mat3x3(a[1].x, a[2].x, a[2].z, a[2].x, a[1].y, a[2].y, a[2].z, a[2].y, a[1].z), b[1].xyz,
        normalize(a[3].xyz), a[1].w, b[0].xyz, sums[2].w, more[2].xyz, mat2x2(a[3].w, b[0].w, b[1].w, b[2].w), u32(more[3].w / 65536.0) / 8u,
    );
}

fn pinch_covariance(pinch: Pinch, a: vec3f, b: vec3f) -> f32 {
    return dot(a, pinch.moments * b) - dot(a, pinch.lever) * dot(b, pinch.lever);
}

// Half of the rectangle's side along a principal axis, and in `w` what that adds to the overlap.
fn pinch_reach(pinch: Pinch, axis: vec3f) -> vec4f {
    let covariance = pinch_covariance(pinch, axis, axis);
    let variance = covariance - 1e-6 * dot(pinch.lever, pinch.lever);
    if variance <= 1e-12 {
        return vec4f();
    }
    return vec4(axis, dot(axis, pinch.depth_moment - pinch.lever * pinch.depth) / covariance) * sqrt(3.0 * variance);
}

// The rectangle's corners, from its centre, each with its overlap in `w`.
fn pinch_corners(pinch: Pinch) -> mat4x4f {
    let u = normalize(cross(pinch.normal, select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), abs(pinch.normal.x) > 0.6)));
    let v = cross(pinch.normal, u);
    let half = (pinch_covariance(pinch, u, u) - pinch_covariance(pinch, v, v)) / 2.0;
    let mixed = pinch_covariance(pinch, u, v);
    let root = sqrt(half * half + mixed * mixed);
    let major = direction_or(select(u * mixed + v * (root - half), u * (half + root) + v * mixed, half > 0.0), u);
    let a = pinch_reach(pinch, major);
    let b = pinch_reach(pinch, cross(pinch.normal, major));
    let middle = vec4(vec3f(), pinch.depth);
    return mat4x4(middle + a + b, middle - a - b, middle + a - b, middle - a + b);
}

// A side that does not yield, or whose supports bear the `push`, has no mobility.
fn pinch_side(index: u32, lever: vec3f, push: vec3f, yields: bool) -> PinchSide {
    var side: PinchSide;
    if index == NONE {
        return side;
    }
    let supports = rigid_at(index).support_points;
    var is_free = yields;
    for (var i = 0u; i < supports.count; i++) {
        is_free &= dot(read_support_point(supports.first, i).normal, push) >= -0.5;
    }
    if is_free {
        side.mobility = rigid_mobility(index);
    }
    side.lever = lever;
    side.motion = load_motion(index, NOW).velocity;
    return side;
}

fn apply_to_side(side: u32, corner: vec3f, impulse: vec3f) {
    let wrench = Spatial(impulse, cross(pinch_sides[side].lever + corner, impulse));
    pinch_sides[side].motion += free_response(pinch_sides[side].mobility, wrench);
    pinch_sides[side].wrench += wrench;
}

fn relative_motion(corner: vec3f) -> vec3f {
    return at_point(pinch_sides[0].motion, pinch_sides[0].lever + corner) - at_point(pinch_sides[1].motion, pinch_sides[1].lever + corner);
}

fn side_inv_mass(side: PinchSide, corner: vec3f, direction: vec3f) -> f32 {
    return dot(direction, at_point(response_at(side.mobility, side.lever + corner, direction), side.lever + corner));
}

// The impulse on the owner along a unit `direction` that makes the corner's relative motion `goal`.
fn needed_impulse(corner: vec3f, direction: vec3f, goal: f32) -> f32 {
    let inv_mass = side_inv_mass(pinch_sides[0], corner, direction) + side_inv_mass(pinch_sides[1], corner, direction);
    return select(0.0, (goal - dot(direction, relative_motion(corner))) / inv_mass, inv_mass > 1e-20);
}

// Coulomb's law, with the most that sliding and static friction can give.
fn limited_friction(wanted: vec3f, limits: vec2f) -> vec3f {
    return select(direction_or(wanted, vec3f()) * limits.x, wanted, length(wanted) <= limits.y);
}

// Returns the friction that the owner has had from each vertex, and in `w` the normal impulse.
fn solve_pinch(owner: u32, pinch: Pinch) -> vec4f {
    const SETTLED = 1e-5;

    let rigid = rigid_at(owner);
    let normal = pinch.normal;
    let other = pinch.other / 2u - 1u;
    let yields = pinch.other % 2u == 1u;
    pinch_sides[0] = pinch_side(owner, pinch.lever, normal, true);
    pinch_sides[1] = pinch_side(other, pinch.other_lever, -normal, yields);
    if !yields && rigid.outcome != NONE {
        scratch[rigid.outcome + PINCH_NORMAL] = vec4(normal, 0.0);
    }
    // The pinch takes over the forces of the supports that it covers.
    var loaded = rigid.h;
    var weight = 0.0;
    for (var i = 0u; i < rigid.support_points.count; i++) {
        let support = read_support_point(rigid.support_points.first, i);
        if !yields && dot(support.normal, normal) > PINCH {
            let time = select(0.0, rigid.h, dispatch.iteration == 0u);
            apply_to_side(0u, support.lever - pinch.lever, (support.normal * support.load + support.drag) * -time);
            weight += support.load * time;
            loaded = 0.0;
        }
    }
    let momentum = pinch.momentum * (rigid.mass / (rigid.mass + pinch.mass));
    let pull = rejected(momentum, normal);
    apply_to_side(u32(dot(momentum, normal) < 0.0), vec3f(), momentum - pull);

    var corners = pinch_corners(pinch);
    var pushes = vec4f();
    var frictions: array<mat2x3f, 4>;
    var impulses: array<Spatial, 2>;
    var result = vec4f();
    // Velocities, and then positions.
    for (var solve = 0u; solve < 2u; solve++) {
        for (var iteration = 0u; iteration < PINCH_ITERATIONS; iteration++) {
            var change = 0.0;
            for (var i = 0u; i < 4u; i++) {
                let push = max(needed_impulse(corners[i].xyz, normal, corners[i].w * f32(solve)), -pushes[i]);
                pushes[i] += push;
                change += abs(push);
                apply_to_side(0u, corners[i].xyz, normal * push);
                apply_to_side(1u, corners[i].xyz, normal * -push);
            }
            let borne = pushes + select(0.0, max(weight - dot(pushes, vec4(1.0)), 0.0) / 4.0, solve == 0u);
            let total = dot(borne, vec4(1.0));
            for (var i = 0u; i < 4u && solve == 0u; i++) {
                let corner = corners[i].xyz;
                let limits = pinch.frictions * borne[i];
                let share = limited_friction(pull * (borne[i] / max(total, TINY)), limits[0] + limits[1]);
                let slip = direction_or(rejected(relative_motion(corner), normal), vec3f());
                let wanted = frictions[i][0] + slip * needed_impulse(corner, slip, 0.0);
                let on_owner = limited_friction(share - limited_friction(share - wanted, limits[1]), limits[0]);
                let added = mat2x3(on_owner, share - on_owner) - frictions[i];
                apply_to_side(0u, corner, added[0]);
                apply_to_side(1u, corner, added[1]);
                change += length(added[0]) + length(added[1]);
                frictions[i] += added;
            }
            if change <= SETTLED * total {
                break;
            }
        }
        if solve == 0u {
            result = vec4(frictions[0][0] + frictions[1][0] + frictions[2][0] + frictions[3][0], max(dot(pushes, vec4(1.0)), weight));
            pushes *= rigid.h;
            for (var side = 0u; side < 2u; side++) {
                impulses[side] = pinch_sides[side].wrench;
                pinch_sides[side].wrench *= rigid.h;
                pinch_sides[side].motion = free_response(pinch_sides[side].mobility, pinch_sides[side].wrench);
            }
        }
    }
    for (var side = 0u; side <= u32(yields); side++) {
        let index = select(owner, other, side == 1u);
        let supports = rigid_at(index).support_points;
        let mobility = rigid_mobility(index);
        let shift = response_to(mobility, pinch_sides[side].wrench, supports, loaded * rigid.h);
        disturb(index, rigid_at(index), shift, response_to(mobility, impulses[side], supports, loaded));
    }
    return result / pinch.count;
}

fn solve_pinches(first: u32) {
    for (var index = 0u; index < PINCHES * rigid_at(first).island_size; index++) {
        let owner = first + index / PINCHES;
        // Threads claim the places in any order, so the pinches are solved in that of their keys. A key of 0 wraps.
        var least = vec2(NONE);
        for (var place = 0u; place < PINCHES; place++) {
            let key = atomicLoad(&words[key_address(owner, place)]) - 1u;
            least = select(least, vec2(key, place), key < least.x);
        }
        let at = state_address(owner, PINCH_IMPULSES + 2u * (index % PINCHES));
        scratch[at] = vec4(f32(least.x + 1u));
        if least.x == NONE {
            index += PINCHES - 1u - index % PINCHES;
            continue;
        }
        let pinch = take_pinch(owner, PINCH_BANKS + 2u * least.y);
        scratch[at + 1u] = vec4f();
        // A body that is blowing up has added nothing.
        if pinch.count > 0.0 {
            scratch[at + 1u] = solve_pinch(owner, pinch);
        }
    }
}
