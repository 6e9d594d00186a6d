// Co-rotated finite elements as XPBD constraints: C = RᵀF - I for the shape, and C = det F - 1 for the volume.
// The energy is that of Stomakhin, Howes, Schroeder and Teran, "Energetically consistent invertible
// elasticity", 2012. The CPU's tetrahedron.rs derives the solve.
//
// An element's strain stands for its Lagrange multipliers. It is stored after the body's rods: the diagonal
// and the volume in `points`, and the off-diagonal in `velocities`.

// A wave's arrays of constants follow two arrays of vertices and one of element indices.
const FIRST_CONSTANT = 3u;

fn squared_size(matrix: mat3x3f) -> f32 {
    return dot(matrix[0], matrix[0]) + dot(matrix[1], matrix[1]) + dot(matrix[2], matrix[2]);
}

// The proper rotation nearest to any matrix, as the core's `nearest_rotation` finds it.
fn rotation_by_squaring(matrix: mat3x3f) -> mat3x3f {
    let m = transpose(matrix) * (1.0 / sqrt(squared_size(matrix) + TINY));
    let turn = vec3(m[2].y - m[1].z, m[0].z - m[2].x, m[1].x - m[0].y);
    let sums = vec3(m[1].z + m[2].y, m[0].z + m[2].x, m[0].y + m[1].x);
    let trace = m[0].x + m[1].y + m[2].z;
    let main_diagonal = 2.0 * vec3(m[0].x, m[1].y, m[2].z) + (1.75 - trace);
    var power = mat4x4(
        vec4(main_diagonal.x, sums.z, sums.y, turn.x), vec4(sums.z, main_diagonal.y, sums.x, turn.y),
        vec4(sums.y, sums.x, main_diagonal.z, turn.z), vec4(turn, trace + 1.75),
    );
    for (var i = 0u; i < SQUARINGS; i++) {
        power = power * power;
        power *= 1.0 / (power[0].x + power[1].y + power[2].z + power[3].w);
    }
    let first = select(power[0], power[1], power[1].y > power[0].x);
    let last = select(power[3], power[2], power[2].z > power[3].w);
    let rotation = normalize(select(last, first, max(power[0].x, power[1].y) > max(power[2].z, power[3].w)));
    return matrix_of(rotation);
}

// The R of the polar decomposition F = R S. Newton's method finds the trace of S, which gives R.
fn rotation_of(deformation: mat3x3f, cofactors: mat3x3f, det: f32) -> mat3x3f {
    let lengths = squared_size(deformation);
    let areas = 4.0 * squared_size(cofactors);
    var sum = sqrt(3.0 * lengths);
    let settled = 3e-4 * sum;
    let min_slope = 0.03 * lengths * sum + TINY;
    for (var i = 0u; i < MAX_NEWTON_STEPS; i++) {
        let excess = sum * sum - lengths;
        let value = excess * excess - areas - 8.0 * det * sum;
        let change = value / (4.0 * max(sum * excess - 2.0 * det, min_slope));
        sum -= change;
        if change <= settled {
            break;
        }
    }
    let slope = sum * (sum * sum - lengths) - 2.0 * det;
    if slope < min_slope {
        return rotation_by_squaring(deformation);
    }
    let cubed = deformation * (transpose(deformation) * deformation);
    return (deformation * ((sum * sum + lengths) * 0.5) - cubed + cofactors * sum) * (2.0 / slope);
}

// Rᵀ times a matrix, as the six entries of a symmetric one: xx, yy and zz, and then xy, yz and zx.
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

// An upper bound on the generalised inverse mass of each of the six shape constraints.
fn weights_of(basis_gradients: mat3x3f, inv_masses: vec4f) -> mat2x3f {
    let corners = mat4x3(basis_gradients[0] + basis_gradients[1] + basis_gradients[2], basis_gradients[0], basis_gradients[1], basis_gradients[2]);
    let along = mat4x3(corners[0] * corners[0], corners[1] * corners[1], corners[2] * corners[2], corners[3] * corners[3]) * inv_masses;
    let across = abs(
        mat4x3(corners[0] * corners[0].yzx, corners[1] * corners[1].yzx, corners[2] * corners[2].yzx, corners[3] * corners[3].yzx) * inv_masses
    );
    let bound = along + (across + across.zxy);
    return mat2x3(bound, (bound + bound.yzx) * 0.5);
}

fn constants_at(at: u32, stride: u32) -> vec3f {
    return bitcast<vec3f>(vec3(shapes[at], shapes[at + stride], shapes[at + 2u * stride]));
}

fn cofactors_of(matrix: mat3x3f) -> mat3x3f {
    return mat3x3(cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1]));
}

// The symmetric matrix with these six entries.
fn tensor_of(parts: mat2x3f) -> mat3x3f {
    return mat3x3(parts[0].x, parts[1].x, parts[1].z, parts[1].x, parts[0].y, parts[1].y, parts[1].z, parts[1].y, parts[0].z);
}

fn load_strain(body: Body, index: u32, thread: Thread) -> mat2x4f {
    let state = body.first_strain + index;
    let strain = mat2x4(points[state], vec4(velocities[state].xyz, 0.0));
    if thread.substep == 0u && thread.iteration == 0u {
        scratch[body.saved_strains + 2u * index] = strain[0];
        scratch[body.saved_strains + 2u * index + 1u] = strain[1];
    }
    return strain;
}

fn store_strain(body: Body, index: u32, thread: Thread, solved: mat2x4f) {
    let state = body.first_strain + index;
    var strain = solved;
    if progress_of(body, thread) < 1.0 {
        strain[0] = mix(points[state], solved[0], progress_of(body, thread));
        strain[1] = vec4(mix(velocities[state].xyz, solved[1].xyz, progress_of(body, thread)), 0.0);
    }
    points[state] = strain[0];
    velocities[state] = strain[1];
}

fn tetrahedron(body: Body, tile: Tile, wave: Wave, fetched: vec4u, thread: Thread) {
    let at = body.shape + wave.address + thread.lane + FIRST_CONSTANT * wave.count;
    let basis_gradients = mat3x3(
        constants_at(at, wave.count), constants_at(at + 3u * wave.count, wave.count), constants_at(at + 6u * wave.count, wave.count),
    );
    // The shear and bulk stiffnesses, and the damping.
    let material = constants_at(at + 9u * wave.count, wave.count);
    let a = tile_points[bundle_index(fetched, 0u)];
    let b = tile_points[bundle_index(fetched, 1u)];
    let c = tile_points[bundle_index(fetched, 2u)];
    let d = tile_points[bundle_index(fetched, 3u)];
    let deformation = mat3x3(b.xyz - a.xyz, c.xyz - a.xyz, d.xyz - a.xyz) * transpose(basis_gradients);
    let cofactors = cofactors_of(deformation);
    let det = dot(deformation[0], cofactors[0]);
    let rotation = rotation_of(deformation, cofactors, det);

    let span = body.h + material.z;
    let kept = select(1.0, material.z / span, thread.iteration == 0u);
    let strain = load_strain(body, fetched.w, thread) * kept;
    let shear = material.x * (body.h * span);
    let bulk_modulus = select(material.y, min(material.y, material.x), abs(det - 1.0) > BROKEN_VOLUME);
    let bulk = bulk_modulus * (body.h * span);
    let stretch = unturned(rotation, deformation);
    let shape_constraints = mat2x3(stretch[0] - 1.0 - strain[0].xyz, stretch[1] - strain[1].xyz);
    let volume_gradient = unturned(rotation, cofactors);

    let weights = weights_of(basis_gradients, vec4(a.w, b.w, c.w, d.w));
    let shares = mat2x3(1.0 / (1.0 + shear * weights[0]), 1.0 / (1.0 + shear * weights[1]));
    let left = part_by_part(shape_constraints, shares);
    let give = part_by_part(part_by_part(volume_gradient, weights), shares);
    let weight = bulk * contracted(volume_gradient, give);
    let volume_weight = contracted(volume_gradient, part_by_part(volume_gradient, weights));
    let added = bulk_modulus * (body.h * body.h * body.relaxation.y) * volume_weight;
    let volume_compliance = max(1.0 - added, MIN_COMPLIANCE);
    let volume_constraint = det - 1.0 - strain[0].w * volume_compliance;
    let volume_gain = (volume_constraint - contracted(volume_gradient, shape_constraints - left)) / (volume_compliance + weight);

    let volume_multiplier = bulk * volume_gain;
    let gain = left - give * volume_multiplier;
    store_strain(body, fetched.w, thread, strain + mat2x4(vec4(gain[0], volume_gain), vec4(gain[1], 0.0)));
    let shape_multipliers = gain * shear;
    let stress = shape_multipliers + volume_gradient * volume_multiplier;
    let pushes = rotation * tensor_of(stress) * basis_gradients;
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
