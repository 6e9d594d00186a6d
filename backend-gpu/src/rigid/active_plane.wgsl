// The law of a contact in a chain's solve: a plane with Coulomb friction, by an active set. The CPU's
// active_plane.rs gives the fields and the reasons.

// The size of a stored `ActivePlane`, in vectors.
const PLANE_VECTORS = 10u;

// The states of a contact. One that is glued stays closed even if it has to pull.
const NO_CONTACT = 0u;
const OPEN_CONTACT = 1u;
const CLOSED_CONTACT = 2u;
const GLUED_CONTACT = 3u;

struct ActivePlane {
    normal: vec3f,
    share: f32,
    point: vec3f,
    level: f32,
    offset: vec3f,
    inv_mass: f32,
    solved: vec3f,
    friction: f32,
    force: vec3f,
    response: f32,
    slip: vec3f,
    state: u32,
    mobility: mat3x3f,
    obstacle: u32,
    tolerance: f32,
    start_gap: f32,
    overlap: f32,
    grip: f32,
    is_pinched: bool,
    approach: f32,
}

// What all contacts of a chain have in common in one Newton step.
struct Round {
    split_count: f32,
    is_last: bool,
}

// A contact's stiffness, and the gap and slip that its guessed force leaves.
struct LinearPlane {
    stiffness: mat3x3f,
    error: vec3f,
}

fn plane_state(at: u32) -> u32 {
    return u32(scratch[at + 5u].w);
}

fn clear_plane(at: u32) {
    scratch[at + 5u] = vec4f();
    scratch[at + 9u] = vec4f();
}

fn load_active_plane(at: u32) -> ActivePlane {
    return ActivePlane(
        scratch[at].xyz, scratch[at].w, scratch[at + 1u].xyz, scratch[at + 1u].w,
        scratch[at + 2u].xyz, scratch[at + 2u].w, scratch[at + 3u].xyz, scratch[at + 3u].w,
        scratch[at + 4u].xyz, scratch[at + 4u].w, scratch[at + 5u].xyz, plane_state(at),
        load_matrix(at + 6u), u32(scratch[at + 6u].w), scratch[at + 7u].w, scratch[at + 8u].w,
        scratch[at + 9u].x, scratch[at + 9u].y, scratch[at + 9u].z > 0.0, scratch[at + 9u].w,
    );
}

// Stores what a Newton step changes.
fn store_guess(at: u32, plane: ActivePlane) {
    scratch[at + 3u] = vec4(plane.solved, plane.friction);
    scratch[at + 4u] = vec4(plane.force, plane.response);
    scratch[at + 5u] = vec4(plane.slip, f32(plane.state));
}

fn store_active_plane(at: u32, plane: ActivePlane) {
    scratch[at] = vec4(plane.normal, plane.share);
    scratch[at + 1u] = vec4(plane.point, plane.level);
    scratch[at + 2u] = vec4(plane.offset, plane.inv_mass);
    store_guess(at, plane);
    scratch[at + 6u] = vec4(plane.mobility[0], f32(plane.obstacle));
    scratch[at + 7u] = vec4(plane.mobility[1], plane.tolerance);
    scratch[at + 8u] = vec4(plane.mobility[2], plane.start_gap);
    scratch[at + 9u] = vec4(plane.overlap, plane.grip, f32(plane.is_pinched), plane.approach);
}

fn any_perpendicular(unit: vec3f) -> vec3f {
    return normalize(cross(unit, select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), abs(unit.x) > 0.5)));
}

// 1 for a closed contact with a dynamic obstacle.
fn count_if_dynamic(at: u32) -> f32 {
    return f32(plane_state(at) >= CLOSED_CONTACT && scratch[at + 4u].w > 0.0);
}

fn count_if_pinched(at: u32) -> f32 {
    return scratch[at + 9u].z;
}

fn most_friction(plane: ActivePlane, load: f32) -> f32 {
    return plane.friction * abs(load) + plane.grip;
}

// The one contact that stands for two that oppose each other. It `is_pinched` if they leave the chain no room.
fn pinch_of_planes(one: ActivePlane, other: ActivePlane, h: f32) -> ActivePlane {
    var a = one;
    var b = other;
    let mobilities = vec2(dot(a.normal, a.mobility * a.normal), dot(b.normal, b.mobility * b.normal));
    if mobilities.x > mobilities.y {
        a = other;
        b = one;
    }
    let closing = a.approach + b.approach;
    let overlap = a.overlap + b.overlap;
    let both = mobilities.x + mobilities.y;
    let force = select(overlap * PINCH_STIFFNESS * h * h / a.inv_mass, (closing + min(overlap, 0.0)) / max(both, TINY), both > 0.0);
    let share = select(0.5, min(mobilities.x, mobilities.y) / max(both, TINY), both > 0.0);
    let moved = mix(rejected(a.offset, a.normal) - a.normal * a.approach, rejected(b.offset, b.normal) - b.normal * b.approach, share);
    a.offset = select(moved, vec3f(), projects_chains());
    a.level = dot(a.normal, a.point - a.offset);
    a.grip = (a.friction + b.friction) * max(force, 0.0);
    a.friction = 0.0;
    a.state = GLUED_CONTACT;
    a.is_pinched = a.start_gap + b.start_gap - closing < 2.0 * SLOP;
    return a;
}

fn tangential_compliance(plane: ActivePlane, slip: f32, limit: f32) -> f32 {
    let compliance = max(slip, PRESLIDING) / max(limit, TINY);
    return clamp(compliance, CONTACT_SOFTNESS * plane.inv_mass, 1e9 * plane.inv_mass);
}

// Takes the normal force `load` as the next guess, with the friction that follows from `drag` and `slip`.
fn with_guess(old: ActivePlane, load: f32, drag: vec3f, slip: vec3f, must_stick: bool) -> ActivePlane {
    var plane = old;
    let limit = most_friction(plane, load);
    let trial = rejected(select(drag - slip / tangential_compliance(plane, 0.0, limit), drag, must_stick), plane.normal);
    let slides = !must_stick && limit > 1e-6 * abs(load) && length(trial) > limit;
    let direction = direction_or(trial, vec3f());
    plane.force = plane.normal * load + direction * min(length(trial), limit);
    plane.slip = direction * select(0.0, -max(length(slip), 1e-3 * PRESLIDING), slides);
    return plane;
}

// Makes the first guess from the links' forces on the two ends of the contact's link. So many `pinched` contacts
// share a grip.
fn begin_plane(at: u32, pulls: mat2x3f, pinched: f32) {
    if plane_state(at) < CLOSED_CONTACT {
        return;
    }
    scratch[at + 9u].y /= max(pinched, 1.0);
    var plane = load_active_plane(at);
    let stopping_force = -(pulls * vec2(1.0 - plane.share, plane.share) + plane.offset / plane.inv_mass);
    let load = dot(stopping_force, plane.normal);
    if load > 0.0 || plane.state == GLUED_CONTACT {
        let drag = clamp_length(stopping_force - plane.normal * load, most_friction(plane, load));
        plane = with_guess(plane, load, drag, plane.slip, false);
    } else {
        plane.state = OPEN_CONTACT;
    }
    store_guess(at, plane);
}

fn linearize_plane(plane: ActivePlane, own_mobility: mat3x3f, newton: Round) -> LinearPlane {
    let first = direction_or(plane.slip, any_perpendicular(plane.normal));
    let frame = mat3x3(first, cross(plane.normal, first), plane.normal);
    let across = tangential_compliance(plane, length(plane.slip), most_friction(plane, dot(plane.force, plane.normal)));
    let is_constant = any(plane.slip != vec3f()) && !newton.is_last;
    let compliance = vec3(select(across, across * SLIP_GROWTH, is_constant), across, CONTACT_SOFTNESS * plane.inv_mass);
    let obstacle = plane.mobility * newton.split_count;
    let mobility = transpose(frame) * (own_mobility + obstacle) * frame;
    let scale = 1.0 / plane.inv_mass;
    var inverse = inverse_or_zero((mobility + diagonal(compliance)) * scale) * scale;
    if is_constant {
        let drag = vec3(-plane.friction, 0.0, 0.0);
        let added = drag - inverse * (mobility * drag);
        let gain = added / max(1.0 - added.z, 0.2);
        inverse += mat3x3(gain * inverse[0].z, gain * inverse[1].z, gain * inverse[2].z);
    }
    return LinearPlane(frame * inverse * transpose(frame), plane.offset - plane.slip + obstacle * plane.force);
}

// Takes a solution as the next guess, and returns whether the last was as good as exact. `solved` is the
// force of the contact if that is closed.
fn improve_plane(at: u32, solved: vec3f, shift: vec3f, newton: Round) -> bool {
    if plane_state(at) == NO_CONTACT {
        return true;
    }
    let old = load_active_plane(at);
    let was_closed = old.state >= CLOSED_CONTACT;
    var plane = old;
    plane.solved = select(vec3f(), solved, was_closed);
    let offset = old.offset + shift + old.mobility * plane.solved * newton.split_count;
    let gap = dot(offset, old.normal);
    let load = dot(plane.solved, old.normal);
    let closes = gap < -old.tolerance;
    if !select(closes, load >= 0.0 || old.state == GLUED_CONTACT, was_closed) {
        plane.state = OPEN_CONTACT;
        plane.force = vec3f();
        store_guess(at, plane);
        return !was_closed;
    }
    plane.state = max(old.state, CLOSED_CONTACT);
    let slip = offset - old.normal * gap;
    let drag = rejected(old.force, old.normal);
    plane = with_guess(plane, load, drag, slip, was_closed && dot(slip, old.slip) < 0.0);
    store_guess(at, plane);
    let limit = most_friction(old, load);
    let change = distance(rejected(plane.force, old.normal), select(plane.solved - old.normal * load, drag, all(plane.slip == vec3f())));
    let has_stopped = limit > 0.0 && dot(slip, old.slip) < -PRESLIDING * length(old.slip);
    return abs(gap) <= max(old.tolerance, PRESLIDING) && was_closed && !has_stopped && change <= 0.03 * limit + 1e-5 * abs(load);
}
