// A cell of five tetrahedra as one element. The CPU's hexahedron.rs derives the solve. Its state is in the
// strains of its first three tetrahedra: the mean strain, the bends and the twists.

// A wave's arrays of constants follow three arrays of vertices and five of element indices.
const FIRST_CELL_CONSTANT = 8u;

// What three constraints' strains gain. `weights` are the compliance that the solver adds, and how far a
// strain yields to a unit of gain, both for a unit of `stiffness`.
fn spring_gain(constraint: vec3f, strain: vec3f, stiffness: vec3f, weights: vec2f) -> vec3f {
    let kept = max(1.0 - stiffness * weights.x, vec3(MIN_COMPLIANCE));
    return (constraint - strain * kept) / (kept + stiffness * weights.y);
}

// The sum of three vectors at the corners 7, 1, 2 and 4, each times that corner's sign along its axis.
fn spread(parts: mat3x3f) -> mat4x3f {
    let sum = parts[1] + parts[2];
    let difference = parts[1] - parts[2];
    return mat4x3(parts[0] + sum, parts[0] - sum, difference - parts[0], -difference - parts[0]);
}

fn scaled_columns(matrix: mat3x3f, scales: vec3f) -> mat3x3f {
    return mat3x3(matrix[0] * scales.x, matrix[1] * scales.y, matrix[2] * scales.z);
}

fn column_dots(a: mat4x3f, b: mat4x3f) -> vec4f {
    return vec4(dot(a[0], b[0]), dot(a[1], b[1]), dot(a[2], b[2]), dot(a[3], b[3]));
}

fn hexahedron(body: Body, tile: Tile, wave: Wave, fetched: vec4u, thread: Thread) {
    let at = body.shape + wave.address + thread.lane + FIRST_CELL_CONSTANT * wave.count;
    let gradient = constants_at(at, wave.count);
    // The shear, bulk and bending stiffnesses.
    let material = constants_at(at + 3u * wave.count, wave.count);
    let damping = bitcast<f32>(shapes[at + 6u * wave.count]);
    let span = body.h + damping;
    let kept = select(1.0, damping / span, thread.iteration == 0u);
    let mean = load_strain(body, fetched.w, thread) * kept;
    let bends = load_strain(body, fetched.w + 1u, thread) * kept;
    let twists = load_strain(body, fetched.w + 2u, thread) * kept;

    let p0 = tile_points[bundle_index(fetched, 0u)];
    let p1 = tile_points[bundle_index(fetched, 1u)];
    let p2 = tile_points[bundle_index(fetched, 2u)];
    let p3 = tile_points[bundle_index(fetched, 3u)];
    let p4 = tile_points[bundle_index(fetched, 4u)];
    let p5 = tile_points[bundle_index(fetched, 5u)];
    let p6 = tile_points[bundle_index(fetched, 6u)];
    let p7 = tile_points[bundle_index(fetched, 7u)];
    let near = vec4(p7.w, p1.w, p2.w, p4.w);
    let far = vec4(p0.w, p6.w, p5.w, p3.w);
    let diagonals = mat4x3((p7 - p0).xyz, (p1 - p6).xyz, (p2 - p5).xyz, (p4 - p3).xyz);
    let sums = mat3x3(((p1 - p0) + (p6 - p7)).xyz, ((p2 - p0) + (p5 - p7)).xyz, ((p4 - p0) + (p3 - p7)).xyz);
    let deformation = scaled_columns(diagonals * mat3x4(1.0, 1.0, -1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, -1.0, 1.0), gradient);
    let cofactors = cofactors_of(deformation);
    let det = dot(deformation[0], cofactors[0]);
    let rotation = rotation_of(deformation, cofactors, det);
    let yz = (sums[0] - sums[1] - sums[2]) * rotation;
    let zx = (sums[1] - sums[2] - sums[0]) * rotation;
    let xy = (sums[2] - sums[0] - sums[1]) * rotation;

    let lighter = max(near, far);
    let bound = 8.0 * max(max(lighter.x, lighter.y), max(lighter.z, lighter.w));
    let impulse = body.h * span;
    let squared = body.h * body.h;
    let total = dot(near + far, vec4(1.0));
    let excess = select(0.0, bound - total, body.iterations == 1u);
    let weights = vec2(squared * (excess + total * body.relaxation.y), bound * impulse);
    let squares = gradient * gradient;
    let shearing = material.x * (squares + squares.yzx) * 0.5;
    let twisting = shearing.yzx * (1.0 / 6.0);
    let bending = material.z * squares * (1.0 / 3.0);
    let stretch = unturned(rotation, deformation);
    let along = spring_gain(stretch[0] - 1.0, mean[0].xyz, material.x * squares, weights);
    let across = spring_gain(stretch[1], mean[1].xyz, shearing, weights);
    let next = spring_gain(vec3(xy.x, yz.y, zx.z), bends[0].xyz, bending, weights);
    let last = spring_gain(vec3(zx.x, xy.y, yz.z), bends[1].xyz, bending, weights);
    let twist = spring_gain(vec3(yz.x, zx.y, xy.z), twists[0].xyz, twisting, weights);
    let bent = dot(vec3(xy.x, yz.y, zx.z) * vec3(xy.x, yz.y, zx.z) + vec3(zx.x, xy.y, yz.z) * vec3(zx.x, xy.y, yz.z), squares);
    let is_folded = bent > FOLDED_STRAIN * FOLDED_STRAIN;
    let is_broken = abs(det - 1.0) > BROKEN_VOLUME || is_folded;
    let once = select(0.0, squared, thread.iteration == 0u);
    let warping = material.x * min(min(squares.x, squares.y), squares.z) * once / 6.0;
    let warp = (yz.x + zx.y + xy.z) * (warping / (1.0 + 3.0 * warping * bound));
    let stiffness = material.z * dot(squares, vec3(once * select(XYZ_SHARE, BROKEN_XYZ_SHARE, is_broken)));
    let push = diagonals * vec4(stiffness / (1.0 + stiffness * bound));

    let stress = tensor_of(mat2x3(along, across) * (material.x * impulse));
    var odd = spread(scaled_columns(rotation * stress, gradient)) + mat4x3(push, push, push, push);
    let f = mat3x3(twist * twisting * impulse + warp, next * bending * impulse, last * bending * impulse);
    let even = spread(rotation * mat3x3(f[0].x, f[1].y, f[2].z, f[2].x, f[0].y, f[1].z, f[1].x, f[2].y, f[0].z));

    let gradients = spread(scaled_columns(cofactors, gradient));
    let mended = dot(column_dots(gradients, odd), near + far) + dot(column_dots(gradients, even), near - far);
    let bulk = select(material.y, select(min(material.y, material.x), 0.0, is_folded), is_broken);
    let weight = bulk * dot(column_dots(gradients, gradients), near + far);
    let swollen = spring_gain(vec3(det - 1.0 - mended), mean[0].www, vec3(weight), vec2(squared * body.relaxation.y, impulse)).x;
    odd += gradients * (swollen * bulk * impulse);

    store_strain(body, fetched.w, thread, mean + mat2x4(vec4(along, swollen), vec4(across, 0.0)));
    store_strain(body, fetched.w + 1u, thread, bends + mat2x4(vec4(next, 0.0), vec4(last, 0.0)));
    store_strain(body, fetched.w + 2u, thread, twists + mat2x4(vec4(twist, 0.0), vec4f()));
    // The last two strains are unused, and an undone step puts those back too.
    _ = load_strain(body, fetched.w + 3u, thread);
    _ = load_strain(body, fetched.w + 4u, thread);
    push_corner(body, tile, fetched, 7u, even[0] + odd[0]);
    push_corner(body, tile, fetched, 0u, even[0] - odd[0]);
    push_corner(body, tile, fetched, 1u, even[1] + odd[1]);
    push_corner(body, tile, fetched, 6u, even[1] - odd[1]);
    push_corner(body, tile, fetched, 2u, even[2] + odd[2]);
    push_corner(body, tile, fetched, 5u, even[2] - odd[2]);
    push_corner(body, tile, fetched, 4u, even[3] + odd[3]);
    push_corner(body, tile, fetched, 3u, even[3] - odd[3]);
}
