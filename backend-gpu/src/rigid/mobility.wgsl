// A dynamic collider's response to an impulse, given its locked axes, attached masses and support points.

// A twist or a wrench: a linear and an angular part.
alias Spatial = mat2x3f;

// For the zero value of a type that has an alias, naga writes one HLSL function twice, which FXC refuses.
fn zero_spatial() -> Spatial {
    return Spatial(vec3f(), vec3f());
}

// The inverse spatial inertia (6 x 6), by its blocks.
struct Mobility {
    linear: vec3f,
    moment: vec3f,
    angular: mat3x3f,
}

fn rigid_at(index: u32) -> Rigid {
    return read_rigid(dispatch.tables.rigids, index);
}

fn diagonal(v: vec3f) -> mat3x3f {
    return mat3x3(v.x, 0.0, 0.0, 0.0, v.y, 0.0, 0.0, 0.0, v.z);
}

// `added_mass` is the first moment and the mass of what is attached, and `spread` is the inertia of that.
fn mobility_of(rigid: Rigid, turn: mat3x3f, added_mass: vec4f, spread: mat3x3f) -> Mobility {
    let linear = rigid.free_axes[0] / (rigid.mass + added_mass.w);
    let lever = mat3x3(0.0, added_mass.z, -added_mass.y, -added_mass.z, 0.0, added_mass.x, added_mass.y, -added_mass.x, 0.0);
    let inertia = turn * rigid.inertia * transpose(turn) + spread + lever * diagonal(linear) * lever;
    // Scaled to about 1, or the determinant of a small body would underflow.
    let scale = 1.0 / (inertia[0].x + inertia[1].y + inertia[2].z);
    let free = diagonal(rigid.free_axes[1]);
    let inverse = inverse_or_zero(free * (inertia * scale) * free + diagonal(1.0 - rigid.free_axes[1]));
    return Mobility(linear, added_mass.xyz, free * (inverse * scale) * free);
}

fn free_response(mobility: Mobility, wrench: Spatial) -> Spatial {
    let spin = mobility.angular * (wrench[1] - cross(mobility.moment, mobility.linear * wrench[0]));
    return Spatial(mobility.linear * (wrench[0] + cross(mobility.moment, spin)), spin);
}

fn response_at(mobility: Mobility, lever: vec3f, impulse: vec3f) -> Spatial {
    return free_response(mobility, Spatial(impulse, cross(lever, impulse)));
}

fn at_point(motion: Spatial, lever: vec3f) -> vec3f {
    return motion[0] + cross(motion[1], lever);
}

// The impulse along a unit `direction` that stops a point along it.
fn stopping(mobility: Mobility, motion: Spatial, lever: vec3f, direction: vec3f) -> f32 {
    let give = dot(direction, at_point(response_at(mobility, lever, direction), lever));
    return select(0.0, -dot(direction, at_point(motion, lever)) / give, give > 1e-20);
}

// The response to `wrench`, with the support points solved by projected Gauss-Seidel. `per_newton` converts
// their loads to the wrench's unit. With 0, they have neither load nor friction.
fn response_to(mobility: Mobility, wrench: Spatial, support_points: Span, per_newton: f32) -> Spatial {
    const MAX_ROUNDS = 48u;
    const SETTLED = 1e-5;

    var motion = free_response(mobility, wrench);
    var totals: array<vec3f, MAX_SUPPORTS>;
    var first = 0.0;
    for (var iteration = 0u; iteration < MAX_ROUNDS; iteration++) {
        var largest = 0.0;
        for (var i = 0u; i < support_points.count; i++) {
            let support = read_support_point(support_points.first, i);
            let normal = support.normal;
            let load = support.load * per_newton;
            let held = dot(totals[i], normal);
            let push = max(held + stopping(mobility, motion, support.lever, normal), -load);
            motion += response_at(mobility, support.lever, normal * (push - held));
            let velocity = at_point(motion, support.lever);
            let slip = direction_or(rejected(velocity, normal), vec3f());
            let old = totals[i] - normal * held;
            let wanted = old + slip * stopping(mobility, motion, support.lever, slip);
            let limit = max(support.friction * sign(per_newton) * (push + load) - length(support.drag) * per_newton, 0.0);
            let friction = clamp_length(wanted, limit);
            motion += response_at(mobility, support.lever, friction - old);
            totals[i] = normal * push + friction;
            largest = max(largest, max(abs(push - held), distance(friction, old)));
        }
        first = max(first, largest);
        if largest <= first * SETTLED {
            break;
        }
    }
    return motion;
}
