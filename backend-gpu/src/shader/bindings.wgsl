// The bindings and helpers of every kernel. Records are generated from records.rs and tables.rs.

// Stands in for zero in a divisor, leaving room for the quotient.
const TINY = 1e-30;
const HUGE = 3.4e38;

// Position and inverse mass, by slot. A body's rods and then its tetrahedra follow its points.
@group(0) @binding(0) var<storage, read_write> points: array<vec4f>;
// During a step, `w` is the obstacle that the vertex's cached plane belongs to.
@group(0) @binding(1) var<storage, read_write> velocities: array<vec4f>;
// The results that the host fetches, laid out by plan/results.rs, and then the step's working memory.
@group(0) @binding(2) var<storage, read_write> scratch: array<vec4f>;
// Binding 3 is `words`, or the user's vertex buffer.
// Static data: `shapes` has tiles and constraints, and `surfaces` has faces, topology and collider BVHs.
@group(0) @binding(4) var<storage, read> shapes: array<u32>;
@group(0) @binding(5) var<storage, read> surfaces: array<u32>;
@group(0) @binding(6) var<storage, read> bodies: array<Body>;
// The step's tables: jobs, obstacles, forces, ball joints and so on.
@group(0) @binding(7) var<storage, read> lists: array<vec4u>;
@group(0) @binding(8) var<uniform> dispatch: Dispatch;

// Whatever decides if a barrier is reached must come from `group` or a read-only binding.
struct Group {
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) count: vec3u,
}

fn list_floats(index: u32) -> vec4f {
    return bitcast<vec4f>(lists[index]);
}

// Binary search for `key` among entries of `size` vectors, which are sorted by the `w` of their first. The top
// two bits of that may hold flags.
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

// The first of a load cell's two entries, or `NONE`. The core's internal/load_cells.rs gives the method.
fn find_load_cell(vertex: u32) -> u32 {
    return find_entry(Span(dispatch.tables.first_load_cell, dispatch.tables.load_cell_count), 2u, vertex);
}

fn direction_or(vector: vec3f, fallback: vec3f) -> vec3f {
    let squared = dot(vector, vector);
    return select(fallback, vector * (1.0 / sqrt(squared)), squared > TINY);
}

// The part of `vector` that is across a unit `normal`.
fn rejected(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - normal * dot(vector, normal);
}

fn clamp_length(vector: vec3f, limit: f32) -> vec3f {
    return vector * min(limit / max(length(vector), TINY), 1.0);
}

fn largest_component(vector: vec3f) -> f32 {
    return max(max(abs(vector.x), abs(vector.y)), abs(vector.z));
}

fn rotated(rotation: vec4f, v: vec3f) -> vec3f {
    return v + 2.0 * cross(rotation.xyz, cross(rotation.xyz, v) + rotation.w * v);
}

fn matrix_of(q: vec4f) -> mat3x3f {
    return mat3x3(rotated(q, vec3(1.0, 0.0, 0.0)), rotated(q, vec3(0.0, 1.0, 0.0)), rotated(q, vec3(0.0, 0.0, 1.0)));
}

// The product of two quaternions.
fn product(a: vec4f, b: vec4f) -> vec4f {
    return vec4((b.xyz * a.w + a.xyz * b.w) + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn inverse_or_zero(m: mat3x3f) -> mat3x3f {
    let adjugate = transpose(mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])));
    let det = dot(m[2], cross(m[0], m[1]));
    return adjugate * select(0.0, 1.0 / det, det != 0.0);
}

// An optimisation barrier. Without it, a compiler that reorders sums would cancel compensated summation.
fn opaque(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3(dispatch.two - 2u));
}

// Applies a constraint's `shift` to a vertex. With short substeps, it keeps what f32 rounds off.
fn displaced(body: Body, slot: u32, position: vec3f, shift: vec3f) -> vec3f {
    if body.remainders == NONE {
        return position + shift;
    }
    let sum = opaque(position + shift);
    scratch[body.remainders + 2u * slot] += vec4(shift - opaque(sum - position), 0.0);
    return sum;
}
