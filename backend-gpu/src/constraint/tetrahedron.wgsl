// Co-rotated finite elements. The CPU's tetrahedron.rs gives the reasons. An element's strain follows
// the body's rods: its diagonal and its volume among the points, and the rest among the velocities.

// A wave's arrays of constants follow the two of its four vertices, and that of its index.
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
    let min_slope = 0.03 * lengths * sum + TINY;
    for (var i = 0u; i < MAX_NEWTON_STEPS; i++) {
        let excess = sum * sum - lengths;
        let value = excess * excess - areas - 8.0 * volume * sum;
        let step = value / (4.0 * max(sum * excess - 2.0 * volume, min_slope));
        sum -= step;
        if step <= settled {
            break;
        }
    }
    let slope = sum * (sum * sum - lengths) - 2.0 * volume;
    if slope < min_slope {
        return rotation_by_squaring(gradient);
    }
    let cubed = gradient * (transpose(gradient) * gradient);
    return (gradient * ((sum * sum + lengths) * 0.5) - cubed + cofactors * sum) * (2.0 / slope);
}

// Six parts of a symmetric matrix: xx, yy and zz, and then xy, yz and zx.
fn unturned(rotation: mat3x3f, matrix: mat3x3f) -> mat2x3f {
    return mat2x3(
        dot(rotation[0], matrix[0]), dot(rotation[1], matrix[1]), dot(rotation[2], matrix[2]),
        dot(rotation[0], matrix[1]), dot(rotation[1], matrix[2]), dot(rotation[2], matrix[0]),
    );
}

fn contracted(a: mat2x3f, b: mat2x3f) -> f32 {
    return dot(a[0], b[0]) + 2.0 * dot(a[1], b[1]);
}

fn part_by_part(a: mat2x3f, b: mat2x3f) -> mat2x3f {
    return mat2x3(a[0] * b[0], a[1] * b[1]);
}

fn mobilities_of(gradients: mat3x3f, inv_masses: vec4f) -> mat2x3f {
    let all = mat4x3(gradients[0] + gradients[1] + gradients[2], gradients[0], gradients[1], gradients[2]);
    let along = mat4x3(all[0] * all[0], all[1] * all[1], all[2] * all[2], all[3] * all[3]) * inv_masses;
    let across = abs(
        mat4x3(all[0] * all[0].yzx, all[1] * all[1].yzx, all[2] * all[2].yzx, all[3] * all[3].yzx) * inv_masses
    );
    let bound = along + (across + across.zxy);
    return mat2x3(bound, (bound + bound.yzx) * 0.5);
}

fn constants_at(at: u32, stride: u32) -> vec3f {
    return bitcast<vec3f>(vec3(shapes[at], shapes[at + stride], shapes[at + 2u * stride]));
}

fn tetrahedron(body: Body, tile: Tile, wave: Wave, fetched: vec4u, sweep: Sweep) {
    let at = body.shape + wave.address + sweep.lane + FIRST_CONSTANT * wave.count;
    let gradients = mat3x3(
        constants_at(at, wave.count), constants_at(at + 3u * wave.count, wave.count), constants_at(at + 6u * wave.count, wave.count),
    );
    // The two stiffnesses, and the damping.
    let material = constants_at(at + 9u * wave.count, wave.count);
    let state = body.first_strain + fetched.w;
    var along = points[state];
    var across = velocities[state].xyz;
    if sweep.substep == 0u && sweep.iteration == 0u {
        scratch[body.saved_strains + 2u * fetched.w] = along;
        scratch[body.saved_strains + 2u * fetched.w + 1u] = vec4(across, 0.0);
    }

    let a = tile_points[bundle_index(fetched, 0u)];
    let b = tile_points[bundle_index(fetched, 1u)];
    let c = tile_points[bundle_index(fetched, 2u)];
    let d = tile_points[bundle_index(fetched, 3u)];
    let gradient = mat3x3(b.xyz - a.xyz, c.xyz - a.xyz, d.xyz - a.xyz) * transpose(gradients);
    let cofactors = mat3x3(
        cross(gradient[1], gradient[2]), cross(gradient[2], gradient[0]), cross(gradient[0], gradient[1]),
    );
    let volume = dot(gradient[0], cofactors[0]);
    let rotation = rotation_of(gradient, cofactors, volume);

    let span = body.h + material.z;
    let kept = select(1.0, material.z / span, sweep.iteration == 0u);
    along *= kept;
    across *= kept;
    let shear = material.x * (body.h * span);
    let bulk_modulus = select(material.y, min(material.y, material.x), abs(volume - 1.0) > BROKEN_VOLUME);
    let bulk = bulk_modulus * (body.h * span);
    let stretch = unturned(rotation, gradient);
    let errors = mat2x3(stretch[0] - 1.0 - along.xyz, stretch[1] - across);
    let slopes = unturned(rotation, cofactors);

    let mobilities = mobilities_of(gradients, vec4(a.w, b.w, c.w, d.w));
    let shares = mat2x3(1.0 / (1.0 + shear * mobilities[0]), 1.0 / (1.0 + shear * mobilities[1]));
    let left = part_by_part(errors, shares);
    let give = part_by_part(part_by_part(slopes, mobilities), shares);
    let weight = bulk * contracted(slopes, give);
    let added = bulk_modulus * (body.h * body.h * body.relaxation.y) * contracted(slopes, part_by_part(slopes, mobilities));
    let own_share = max(1.0 - added, MIN_VOLUME_COMPLIANCE);
    let swollen = (volume - 1.0 - along.w * own_share - contracted(slopes, errors - left)) / (own_share + weight);

    let gain = left - give * (bulk * swollen);
    along += vec4(gain[0], swollen);
    across += gain[1];
    if progress_of(body, sweep) < 1.0 {
        along = mix(points[state], along, progress_of(body, sweep));
        across = mix(velocities[state].xyz, across, progress_of(body, sweep));
    }
    points[state] = along;
    velocities[state] = vec4(across, 0.0);
    let stress = gain * shear + slopes * (bulk * swollen);
    let pushes = rotation * mat3x3(
        stress[0].x, stress[1].x, stress[1].z, stress[1].x, stress[0].y, stress[1].y, stress[1].z, stress[1].y, stress[0].z,
    ) * gradients;
    push_corner(body, tile, fetched, 0u, -(pushes[0] + pushes[1] + pushes[2]));
    push_corner(body, tile, fetched, 1u, pushes[0]);
    push_corner(body, tile, fetched, 2u, pushes[1]);
    push_corner(body, tile, fetched, 3u, pushes[2]);
}

fn push_corner(body: Body, tile: Tile, fetched: vec4u, corner: u32, push: vec3f) {
    var vertex = load_bundle_vertex(fetched, corner);
    move_vertex_by(&vertex, push, 1.0);
    store_bundle_vertex(body, tile, fetched, corner, vertex);
}
