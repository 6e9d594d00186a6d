// How a dynamic collider answers an impulse: with its locks, its ties and its supports.

// A linear and an angular part.
alias Screw = mat2x3f;

// For the zero value of a type that has an alias, naga writes one HLSL function twice, which FXC refuses.
fn no_screw() -> Screw {
    return Screw(vec3f(), vec3f());
}

// As plan/coupling.rs packs it.
struct Rigid {
    velocity: Screw,
    acceleration: Screw,
    free_axes: Screw,
    inertia: mat3x3f,
    h: f32,
    mass: f32,
    substeps: u32,
    is_linear: bool,
    support_points: Span,
    // In `scratch`. `NONE` for a kinematic one.
    outcome: u32,
}

// The inverse of a 6 x 6 mass matrix, by its blocks.
struct Mobility {
    linear: vec3f,
    moment: vec3f,
    angular: mat3x3f,
}

fn list_screw(at: u32) -> Screw {
    return Screw(list_floats(at).xyz, list_floats(at + 1u).xyz);
}

fn rigid_at(index: u32) -> Rigid {
    let at = dispatch.tables.rigids + 9u * index;
    return Rigid(
        list_screw(at), list_screw(at + 2u), list_screw(at + 4u),
        mat3x3(list_floats(at + 6u).xyz, list_floats(at + 7u).xyz, list_floats(at + 8u).xyz),
        list_floats(at).w, list_floats(at + 1u).w, lists[at + 2u].w, lists[at + 3u].w != 0u,
        Span(lists[at + 4u].w, lists[at + 5u].w), lists[at + 6u].w,
    );
}

fn diagonal(v: vec3f) -> mat3x3f {
    return mat3x3(v.x, 0.0, 0.0, 0.0, v.y, 0.0, 0.0, 0.0, v.z);
}

// `added_mass` is the first moment and the mass that ties add, and `spread` their inertia.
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

fn free_answer(mobility: Mobility, wrench: Screw) -> Screw {
    let spin = mobility.angular * (wrench[1] - cross(mobility.moment, mobility.linear * wrench[0]));
    return Screw(mobility.linear * (wrench[0] + cross(mobility.moment, spin)), spin);
}

fn answer_at(mobility: Mobility, lever: vec3f, impulse: vec3f) -> Screw {
    return free_answer(mobility, Screw(impulse, cross(lever, impulse)));
}

fn at_point(motion: Screw, lever: vec3f) -> vec3f {
    return motion[0] + cross(motion[1], lever);
}

// The impulse along a unit `direction` that stops a point along it.
fn stopping(mobility: Mobility, motion: Screw, lever: vec3f, direction: vec3f) -> f32 {
    let give = dot(direction, at_point(answer_at(mobility, lever, direction), lever));
    return select(0.0, -dot(direction, at_point(motion, lever)) / give, give > 1e-20);
}

// What `wrench` does, with the footings pushing back. A load times `per_newton` is in its unit.
fn answer(mobility: Mobility, wrench: Screw, support_points: Span, per_newton: f32) -> Screw {
    const MAX_ROUNDS = 48u;
    const SETTLED = 1e-5;

    var motion = free_answer(mobility, wrench);
    var totals: array<vec3f, MAX_SUPPORTS>;
    var first = 0.0;
    for (var round = 0u; round < MAX_ROUNDS; round++) {
        var largest = 0.0;
        for (var i = 0u; i < support_points.count; i++) {
            let foot = list_floats(support_points.first + 2u * i);
            let active_plane = list_floats(support_points.first + 2u * i + 1u);
            let normal = active_plane.xyz;
            let load = active_plane.w * per_newton;
            let held = dot(totals[i], normal);
            let pressure = max(held + stopping(mobility, motion, foot.xyz, normal), -load);
            motion += answer_at(mobility, foot.xyz, normal * (pressure - held));
            let velocity = at_point(motion, foot.xyz);
            let slip = direction_or(velocity - normal * dot(normal, velocity), vec3f());
            let old = totals[i] - normal * held;
            let wanted = old + slip * stopping(mobility, motion, foot.xyz, slip);
            let drag = wanted * min(foot.w * (pressure + load) / max(length(wanted), TINY), 1.0);
            motion += answer_at(mobility, foot.xyz, drag - old);
            totals[i] = normal * pressure + drag;
            largest = max(largest, max(abs(pressure - held), distance(drag, old)));
        }
        first = max(first, largest);
        if largest <= first * SETTLED {
            break;
        }
    }
    return motion;
}
