// Cancels the net torque of a body's own constraints. The CPU's torque.rs gives the reasons.

// Sums of mass times: the lever, its squares, its products yz, zx and xy, and in `w` the lever cross
// the correction.
alias Moments = mat3x4f;

// Where a vertex began the substep.
fn origin_of(body: Body, vertex: Vertex) -> vec3f {
    return vertex.predicted - vertex.velocity * body.h;
}

fn moments_of(body: Body, slot: u32, vertex: Vertex, pivot: vec3f) -> Moments {
    var mass = select(0.0, 1.0 / vertex.inv_mass, vertex.inv_mass > 0.0);
    if body.embedding != NONE && slot >= shapes[body.embedding] {
        mass = 0.0;
    }
    let lever = origin_of(body, vertex) - pivot;
    let first = lever * mass;
    let torque = cross(first, correction_of(body, slot, vertex));
    return Moments(vec4(first, torque.x), vec4(first * lever, torque.y), vec4(first.yzx * lever.zxy, torque.z));
}

// Sums over the workgroup. It overwrites `tile_points`, since those leave no other workgroup memory.
fn moments_over_group(lane: u32, terms: Moments) -> Moments {
    var sum = terms;
    for (var width = THREADS; width > 1u; width /= 2u) {
        workgroupBarrier();
        if lane >= width / 2u && lane < width {
            share_moments(lane, sum);
        }
        workgroupBarrier();
        if lane < width / 2u {
            sum += shared_moments(lane + width / 2u);
        }
    }
    if lane == 0u {
        share_moments(0u, sum);
    }
    workgroupBarrier();
    sum = shared_moments(0u);
    workgroupBarrier();
    return sum;
}

fn share_moments(lane: u32, moments: Moments) {
    tile_points[lane] = moments[0];
    tile_points[THREADS + lane] = moments[1];
    tile_points[2u * THREADS + lane] = moments[2];
}

fn shared_moments(lane: u32) -> Moments {
    return Moments(tile_points[lane], tile_points[THREADS + lane], tile_points[2u * THREADS + lane]);
}

// A small rotation about `centre`, as a scaled axis.
struct CounterRotation {
    centre: vec3f,
    angle: vec3f,
}

fn counter_rotation_of(body: Body, sums: Moments, pivot: vec3f) -> CounterRotation {
    let offset = sums[0].xyz * body.pivot_inv_mass;
    // Scaled to about 1, or the determinant of a small body would underflow.
    let scale = 1.0 / max(sums[1].x + sums[1].y + sums[1].z, TINY);
    let squares = (sums[1].xyz - sums[0].xyz * offset) * scale;
    let across = (sums[0].yzx * offset.zxy - sums[2].xyz) * scale;
    let along = squares.yzx + squares.zxy + INERTIA_FLOOR;
    let inertia = mat3x3(along.x, across.z, across.y, across.z, along.y, across.x, across.y, across.x, along.z);
    return CounterRotation(pivot + offset, inverse_or_zero(inertia) * (vec3(sums[0].w, sums[1].w, sums[2].w) * -scale));
}

fn counter_rotated(body: Body, slot: u32, vertex: Vertex, counter_rotation: CounterRotation) -> vec3f {
    let shift = select(vec3f(), cross(counter_rotation.angle, origin_of(body, vertex) - counter_rotation.centre), vertex.inv_mass > 0.0);
    return displaced(body, slot, vertex.position, shift);
}
