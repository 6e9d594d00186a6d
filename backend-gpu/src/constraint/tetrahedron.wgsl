// Co-rotated finite elements. The CPU's tetrahedron.rs gives the reasons. An element's strain follows
// the body's rods: its diagonal and its volume among the points, and the rest among the velocities.

// After its index and its corners, a row has so many arrays of constants.
const FIRST_CONSTANT = 3u;

fn squared_size(matrix: mat3x3f) -> f32 {
    return dot(matrix[0], matrix[0]) + dot(matrix[1], matrix[1]) + dot(matrix[2], matrix[2]);
}

// Any matrix's nearest proper rotation, as `nearest_rotation` of the core finds it.
fn rotation_by_squaring(matrix: mat3x3f) -> mat3x3f {
    let m = transpose(matrix) * (1.0 / sqrt(squared_size(matrix) + TINY));
    let turn = vec3(m[2].y - m[1].z, m[0].z - m[2].x, m[1].x - m[0].y);
    let sums = vec3(m[1].z + m[2].y, m[0].z + m[2].x, m[0].y + m[1].x);
    let trace = m[0].x + m[1].y + m[2].z;
    let diagonal = 2.0 * vec3(m[0].x, m[1].y, m[2].z) + (1.75 - trace);
    var power = mat4x4(
        vec4(diagonal.x, sums.z, sums.y, turn.x), vec4(sums.z, diagonal.y, sums.x, turn.y),
        vec4(sums.y, sums.x, diagonal.z, turn.z), vec4(turn, trace + 1.75),
    );
    for (var i = 0u; i < SQUARINGS; i++) {
        power = power * power;
        power *= 1.0 / (power[0].x + power[1].y + power[2].z + power[3].w);
    }
    let first = select(power[0], power[1], power[1].y > power[0].x);
    let last = select(power[3], power[2], power[2].z > power[3].w);
    let versor = normalize(select(last, first, max(power[0].x, power[1].y) > max(power[2].z, power[3].w)));
    return mat3x3(
        turned(versor, vec3(1.0, 0.0, 0.0)), turned(versor, vec3(0.0, 1.0, 0.0)), turned(versor, vec3(0.0, 0.0, 1.0)),
    );
}

fn rotation_of(gradient: mat3x3f, cofactors: mat3x3f, volume: f32) -> mat3x3f {
    let lengths = squared_size(gradient);
    let areas = 4.0 * squared_size(cofactors);
    var sum = sqrt(3.0 * lengths);
    let settled = 3e-4 * sum;
    let least_slope = 0.03 * lengths * sum + TINY;
    for (var i = 0u; i < MOST_NEWTON_STEPS; i++) {
        let excess = sum * sum - lengths;
        let value = excess * excess - areas - 8.0 * volume * sum;
        let step = value / (4.0 * max(sum * excess - 2.0 * volume, least_slope));
        sum -= step;
        if step <= settled {
            break;
        }
    }
    let slope = sum * (sum * sum - lengths) - 2.0 * volume;
    if slope < least_slope {
        return rotation_by_squaring(gradient);
    }
    let cubed = gradient * (transpose(gradient) * gradient);
    return (gradient * ((sum * sum + lengths) * 0.5) - cubed + cofactors * sum) * (2.0 / slope);
}

// A gradient by `F`, as gradients by the corners. The columns of `rows` are the inverse's rows.
fn at_corners(by: mat3x3f, rows: mat3x3f) -> mat4x3f {
    let last = by * rows;
    return mat4x3(-(last[0] + last[1] + last[2]), last[0], last[1], last[2]);
}

fn weight_of(a: mat4x3f, b: mat4x3f, inv_masses: vec4f) -> f32 {
    return dot(inv_masses, vec4(dot(a[0], b[0]), dot(a[1], b[1]), dot(a[2], b[2]), dot(a[3], b[3])));
}

fn constants_at(at: u32, stride: u32) -> vec3f {
    return bitcast<vec3f>(vec3(shapes[at], shapes[at + stride], shapes[at + 2u * stride]));
}

fn solve_element(body: Body, tile: Tile, row: Row, fetched: vec3u, lane: u32, substep: u32, iteration: u32) {
    let at = body.shape + row.address + lane + FIRST_CONSTANT * row.count;
    let lower = constants_at(at + 3u * row.count, row.count);
    let rows = mat3x3(constants_at(at, row.count), vec3(0.0, lower.xy), vec3(0.0, 0.0, lower.z));
    // The two stiffnesses, and the damping.
    let material = constants_at(at + 6u * row.count, row.count);
    let state = body.first_strain + fetched.x;
    var along = points[state];
    var across = velocities[state].xyz;
    if substep == 0u && iteration == 0u {
        scratch[body.saved_strains + 2u * fetched.x] = along;
        scratch[body.saved_strains + 2u * fetched.x + 1u] = vec4(across, 0.0);
    }

    let indices = vec4(fetched.y & 0xffffu, fetched.y >> 16u, fetched.z & 0xffffu, fetched.z >> 16u);
    let a = tile_points[indices.x];
    let b = tile_points[indices.y];
    let c = tile_points[indices.z];
    let d = tile_points[indices.w];
    let gradient = mat3x3(b.xyz - a.xyz, c.xyz - a.xyz, d.xyz - a.xyz) * transpose(rows);
    let cofactors = mat3x3(
        cross(gradient[1], gradient[2]), cross(gradient[2], gradient[0]), cross(gradient[0], gradient[1]),
    );
    let volume = dot(gradient[0], cofactors[0]);
    let rotation = rotation_of(gradient, cofactors, volume);

    let span = body.h + material.z;
    let kept = select(1.0, material.z / span, iteration == 0u);
    along *= kept;
    across *= kept;
    let stretch = transpose(rotation) * gradient;
    let normal = vec3(stretch[0].x, stretch[1].y, stretch[2].z) - 1.0 - along.xyz;
    let skew = vec3(stretch[1].x, stretch[2].y, stretch[0].z) - across;
    let squared = dot(normal, normal) + 2.0 * dot(skew, skew) + TINY;
    let swelling = volume - 1.0 - along.w;

    let error = mat3x3(normal.x, skew.x, skew.z, skew.x, normal.y, skew.y, skew.z, skew.y, normal.z);
    let shape = at_corners(rotation * error, rows);
    let size = at_corners(cofactors, rows);
    let inv_masses = vec4(a.w, b.w, c.w, d.w);
    let shear = material.x * (body.h * span);
    let bulk = select(material.y, min(material.y, material.x), abs(volume - 1.0) > BROKEN_VOLUME) * (body.h * span);
    let own = shear * weight_of(shape, shape, inv_masses) + squared;
    let other = 1.0 + bulk * weight_of(size, size, inv_masses);
    let mutual = weight_of(shape, size, inv_masses) * COUPLING;
    var left = vec2(squared * other - bulk * mutual * swelling, swelling * own - shear * mutual * squared)
        / (own * other - (shear * mutual) * (bulk * mutual));
    let change = (swelling - left.y) * (swelling - left.y);
    let room = squared_size(cofactors) * (LONGEST_STEP * LONGEST_STEP) + 1e-6;
    left *= select(1.0, sqrt(room / max(change, room)), room < change);

    points[state] = along + vec4(normal * left.x, left.y);
    velocities[state] = vec4(across + skew * left.x, 0.0);
    let pushes = shape * (shear * left.x) + size * (bulk * left.y);
    move_corner(body, tile, indices.x, a, pushes[0] * a.w);
    move_corner(body, tile, indices.y, b, pushes[1] * b.w);
    move_corner(body, tile, indices.z, c, pushes[2] * c.w);
    move_corner(body, tile, indices.w, d, pushes[3] * d.w);
}

fn move_corner(body: Body, tile: Tile, index: u32, point: vec4f, back: vec3f) {
    let position = point.xyz - back;
    tile_points[index] = vec4(position, point.w);
    if (body.flags & IS_FINE) != 0u {
        // Through its bits, or a compiler that reorders sums would find that nothing is lost.
        let rounded = bitcast<vec3f>(bitcast<vec3u>(position) ^ vec3(dispatch.two - 2u));
        let went = bitcast<vec3f>(bitcast<vec3u>(point.xyz - rounded) ^ vec3(dispatch.two - 2u));
        let at = body.first_vertex + slot_in(body, tile, index);
        velocities[at] += vec4((went - back) * body.frequency, 0.0);
    }
}
