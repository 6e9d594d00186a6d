// What every kernel is given. `Body` and `Dispatch` are generated from records.rs.

// Stands in for zero in a divisor, leaving room for the quotient.
const TINY = 1e-30;
const HUGE = 3.4e38;

// Position and inverse mass, by slot. A body's rods and then its tetrahedra follow its points.
@group(0) @binding(0) var<storage, read_write> points: array<vec4f>;
// During a step, `w` is the obstacle that the vertex has its plane from.
@group(0) @binding(1) var<storage, read_write> velocities: array<vec4f>;
// What the host fetches, as plan/results.rs lays it out, and then what lasts only for the step.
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

// The first of a gauged pin's two entries, or `NONE`. The core's internal/load_cells.rs gives the method.
fn find_load_cell(vertex: u32) -> u32 {
    return find_entry(Span(dispatch.tables.first_load_cell, dispatch.tables.load_cell_count), 2u, vertex);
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
