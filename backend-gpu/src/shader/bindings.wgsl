// What every kernel is given. The host's side of `Body` and `Dispatch` is in plan/records.rs.

const NONE = 0xffffffffu;
// Stands in for zero in a divisor, leaving room for the quotient.
const TINY = 1e-30;
const HUGE = 3.4e38;

// A run of `lists`.
struct Span {
    first: u32,
    count: u32,
}

// One body in one step. Vectors are relative to its origin.
struct Body {
    acceleration: vec3f,
    // The length of a substep, in s.
    h: f32,
    // How far the origin moves before the first substep.
    shift: vec3f,
    frequency: f32,
    velocity_kept: f32,
    speed_limit: f32,
    // n R T, in J.
    pressure: f32,
    // How far a vertex is brought out of an obstacle in a substep.
    depenetration: f32,
    // Its side of a contact: friction, static friction, and restitution or -1 for none.
    grip: vec3f,
    bounce_speed: f32,
    // Over the contacts beyond the planes, in each substep.
    passes: u32,
    flags: u32,
    substeps: u32,
    iterations: u32,
    first_vertex: u32,
    // In `shapes`.
    shape: u32,
    tethers: u32,
    // In `surfaces`.
    surface: u32,
    patches: u32,
    // In `words`.
    first_error: u32,
    touched: u32,
    // The rest are in `scratch`, if the body needs them. Only a tiled one needs more than `starts`.
    starts: u32,
    saved: u32,
    predicted: u32,
    planes: u32,
    areas: u32,
    tile_sums: u32,
    // Its vertices before a contact pass, for their neighbours.
    ended: u32,
    records: u32,
    // Added to `starts` and `predicted` in odd substeps, so that tethers can read the last one's.
    odd_offset: u32,
    obstacles: Span,
    forces: Span,
    pin_targets: Span,
    vertex_count: u32,
    // In `shapes`, and in `scratch`.
    rods: u32,
    rod_scratch: u32,
    // In `lists`.
    skin: u32,
    air: u32,
    drift: u32,
    // Of its tetrahedra: among the points, and in `scratch`.
    first_strain: u32,
    strain_count: u32,
    saved_strains: u32,
    // Of its collision vertices: in `shapes`, and in `scratch`.
    carriage: u32,
    followed: u32,
    // The slots below this make no contacts.
    hidden: u32,
    // In `shapes`: what the friction of each slot is multiplied by.
    grips: u32,
    // In `scratch`, if its substeps are fine. A slot has what f32 has rounded off the corrections of
    // this substep, and then off its position.
    remainders: u32,
    // The weight and the compensation of its sweeps.
    relaxation: vec2f,
    // The step's share of the time that its substeps cover.
    fraction: f32,
    // The slot about which its constraints must have no torque, and its inverse mass or 0 at a pin.
    pivot: u32,
    pivot_inv_mass: f32,
    // In `scratch`: three vectors for each tile.
    moments: u32,
    padding: vec2u,
}

const HAS_MANIFOLDS = 1u;
// Its substeps end in a stage of their own, and not when the next ones begin.
const ENDS_EARLY = 2u;
// That stage is its first contact pass, since no vertex needs another's end.
const ENDS_IN_PASS = 4u;
// Its damped constraints have their errors from the step before.
const HAS_HISTORY = 8u;
// Air or gas acts on its collision vertices, so their velocities from before that are kept.
const MARKS_VELOCITIES = 16u;
// Nothing reads its vertices before its first phase, which then opens the step too.
const OPENS_IN_SOLVE = 32u;

struct Dispatch {
    first_job: u32,
    job_count: u32,
    substep: u32,
    iteration: u32,
    phase: u32,
    // Marks this step's reports.
    serial: f32,
    // Always 2, which no compiler knows.
    two: u32,
    // Where the step's tables are: in `lists`, in `scratch`, and the last in `words`.
    rigids: u32,
    ties: u32,
    motions: u32,
    pulls: u32,
    tie_impulses: u32,
    first_gauge: u32,
    gauge_count: u32,
    sums: u32,
}

// Position and inverse mass, by slot. A body's rods and then its tetrahedra follow its points.
@group(0) @binding(0) var<storage, read_write> points: array<vec4f>;
// During a step, `w` is the obstacle that the vertex has its plane from.
@group(0) @binding(1) var<storage, read_write> velocities: array<vec4f>;
// What the host fetches, as plan/findings.rs lays it out, and then what lasts only for the step.
@group(0) @binding(2) var<storage, read_write> scratch: array<vec4f>;
// Binding 3 is `words`, or the user's vertex buffer.
@group(0) @binding(4) var<storage, read> shapes: array<u32>;
@group(0) @binding(5) var<storage, read> surfaces: array<u32>;
@group(0) @binding(6) var<storage, read> bodies: array<Body>;
@group(0) @binding(7) var<storage, read> lists: array<vec4u>;
@group(0) @binding(8) var<uniform> dispatch: Dispatch;

// Whatever decides if a barrier is reached must come from `group` or a read-only binding.
struct Group {
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) count: vec3u,
}

fn job_number(group: Group) -> u32 {
    return group.id.y * group.count.x + group.id.x;
}

fn list_floats(index: u32) -> vec4f {
    return bitcast<vec4f>(lists[index]);
}

// Looks `key` up in entries of `size` vectors, sorted by the `w` of their first. Flags may sit in
// its top two bits.
fn find_entry(entries: Span, size: u32, key: u32) -> u32 {
    var low = 0u;
    var high = entries.count;
    while low < high {
        let middle = (low + high) / 2u;
        let entry = entries.first + middle * size;
        let found = lists[entry].w & 0x3fffffffu;
        if found == key {
            return entry;
        }
        low = select(low, middle + 1u, found < key);
        high = select(middle, high, found < key);
    }
    return NONE;
}

// The first of a gauged pin's two entries, or `NONE`. The core's internal/gauges.rs gives the method.
fn find_gauge(vertex: u32) -> u32 {
    return find_entry(Span(dispatch.first_gauge, dispatch.gauge_count), 2u, vertex);
}

fn direction_or(vector: vec3f, fallback: vec3f) -> vec3f {
    let squared = dot(vector, vector);
    return select(fallback, vector * (1.0 / sqrt(squared)), squared > TINY);
}

fn largest_component(vector: vec3f) -> f32 {
    return max(max(abs(vector.x), abs(vector.y)), abs(vector.z));
}

fn turned(versor: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(versor.xyz, cross(versor.xyz, v) + versor.w * v);
}

// Of two quaternions.
fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4((b.xyz * a.w + a.xyz * b.w) + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn inverse_or_zero(m: mat3x3f) -> mat3x3f {
    let adjugate = transpose(mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])));
    let volume = dot(m[2], cross(m[0], m[1]));
    return adjugate * select(0.0, 1.0 / volume, volume != 0.0);
}

// Hides how a value came about, or a compiler that reorders sums would find that nothing is lost.
fn opaque(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3(dispatch.two - 2u));
}

// Where a constraint's `shift` takes a vertex. What f32 rounds off is kept, if the substeps are fine.
fn displaced(body: Body, slot: u32, position: vec3f, shift: vec3f) -> vec3f {
    if body.remainders == NONE {
        return position + shift;
    }
    let sum = opaque(position + shift);
    scratch[body.remainders + 2u * slot] += vec4(shift - opaque(sum - position), 0.0);
    return sum;
}
