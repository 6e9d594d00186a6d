// One Newton step of a tree of rods, by the recursion of Featherstone, "The calculation of robot dynamics
// using articulated-body inertias", 1983. The CPU's rod/tree/newton.rs derives it.

// The articulated inertia of all that hangs on one point and one rotation, with the loads on it.
struct Subtree {
    by_shift: mat3x3f,
    mixed: mat3x3f,
    by_turn: mat3x3f,
    force: vec3f,
    torque: vec3f,
}

// The factors L D Lᵀ: the entries yx, zx and zy of L, and one over those of D.
struct Factors {
    lower: vec3f,
    pivots: vec3f,
}

// How well a solution agrees with the guess that it came from.
struct Convergence {
    is_inexact: bool,
    has_jumped: bool,
    scale: f32,
}

fn along_axis(axis: vec3f, value: f32) -> mat3x3f {
    let scaled = axis * value;
    return mat3x3(scaled * axis.x, scaled * axis.y, scaled * axis.z);
}

fn diagonal_sum(m: mat3x3f) -> f32 {
    return m[0].x + m[1].y + m[2].z;
}

// The symmetric matrix with the same lower triangle.
fn symmetric(m: mat3x3f) -> mat3x3f {
    return mat3x3(m[0], vec3(m[0].y, m[1].yz), vec3(m[0].z, m[1].z, m[2].z));
}

fn levered(m: mat3x3f, arm: vec3f) -> mat3x3f {
    return mat3x3(cross(arm, m[0]), cross(arm, m[1]), cross(arm, m[2]));
}

// The matrix must be at least `least` times the identity, and so is each pivot.
fn factors_of(m: mat3x3f, least: f32) -> Factors {
    let bound = max(least, TINY);
    let first = 1.0 / max(m[0].x, bound);
    let lower = m[0].yz * first;
    let second = 1.0 / max(m[1].y - lower.x * m[0].y, bound);
    let coupling = m[1].z - lower.x * m[0].z;
    let zy = coupling * second;
    let third = 1.0 / max(m[2].z - lower.y * m[0].z - zy * coupling, bound);
    return Factors(vec3(lower, zy), vec3(first, second, third));
}

fn solved_by(factors: Factors, right: vec3f) -> vec3f {
    let lower = factors.lower;
    let forward = right.y - lower.x * right.x;
    let z = (right.z - lower.y * right.x - lower.z * forward) * factors.pivots.z;
    let y = forward * factors.pivots.y - lower.z * z;
    return vec3(right.x * factors.pivots.x - lower.x * y - lower.y * z, y, z);
}

fn columns_solved_by(factors: Factors, right: mat3x3f) -> mat3x3f {
    return mat3x3(solved_by(factors, right[0]), solved_by(factors, right[1]), solved_by(factors, right[2]));
}

fn turned_by(rotation: vec4f, turn: vec3f) -> vec4f {
    let q = rotation + product(vec4(turn * 0.5, 0.0), rotation);
    return q * inv_length(q);
}

// The axis times the angle, by Snell's formula.
fn turn_between(first: vec4f, second: vec4f) -> vec3f {
    let q = product(second, conjugate(first));
    return q.xyz * (select(6.0, -6.0, q.w < 0.0) / (2.0 + abs(q.w)));
}

fn guess_rotation(node: RodNode, rotation: vec4f) {
    scratch[node.at + NODE_ROTATION] = rotation;
    scratch[node.at + NODE_ARM] = vec4(z_axis_of(rotation) * node.length, abs(node.length));
}

// The force and the torque are stored in the `w` of the first two matrices' columns.
fn load_subtree(at: u32) -> Subtree {
    let force = vec3(scratch[at].w, scratch[at + 1u].w, scratch[at + 2u].w);
    let torque = vec3(scratch[at + 3u].w, scratch[at + 4u].w, scratch[at + 5u].w);
    return Subtree(load_matrix(at), load_matrix(at + 3u), load_matrix(at + 6u), force, torque);
}

fn store_beside(at: u32, m: mat3x3f, vector: vec3f) {
    scratch[at] = vec4(m[0], vector.x);
    scratch[at + 1u] = vec4(m[1], vector.y);
    scratch[at + 2u] = vec4(m[2], vector.z);
}

fn store_subtree(at: u32, subtree: Subtree) {
    store_beside(at, subtree.by_shift, subtree.force);
    store_beside(at + 3u, subtree.mixed, subtree.torque);
    store_matrix(at + 6u, subtree.by_turn);
}

// Returns the subtree, and resets it to zero for the next Newton step.
fn take_subtree(at: u32) -> Subtree {
    let subtree = load_subtree(at);
    store_subtree(at, Subtree());
    return subtree;
}

fn subtree_sum(a: Subtree, b: Subtree) -> Subtree {
    return Subtree(a.by_shift + b.by_shift, a.mixed + b.mixed, a.by_turn + b.by_turn, a.force + b.force, a.torque + b.torque);
}

fn is_free_node(at: u32) -> bool {
    return scratch[at + NODE_POSITION].w > 0.0;
}

fn along_plane(at: u32, vector: vec3f) -> vec3f {
    return vector - scratch[at + NODE_PLANE].xyz * dot(scratch[at + NODE_PLANE].xyz, vector);
}

// All that hangs on a node's vertex, with its own mass, contact plane and condensed joint.
fn with_vertex(tree: RodTree, at: u32) -> Subtree {
    var subtree = take_subtree(at + NODE_AT_TIP);
    let mass = select(tree.mass * (RIGID_RATIO * FIXED_RATIO), scratch[at + NODE_MOVED].w, is_free_node(at));
    let plane = scratch[at + NODE_PLANE];
    let bearing = tree.mass * PLANE_RATIO * scratch[at + NODE_WRITTEN].w;
    let condensed_joint = symmetric(load_matrix(at + NODE_CONDENSED_JOINT));
    let friction = scratch[at + NODE_FRICTION].y * scratch[at + NODE_WRITTEN].w;
    subtree.by_shift = symmetric(subtree.by_shift + diagonal(vec3(mass + friction)) + along_axis(plane.xyz, bearing - friction) + condensed_joint);
    subtree.force -= along_plane(at, scratch[at + NODE_MOVED].xyz) * friction;
    subtree.force += plane.xyz * (bearing * plane.w) + condensed_joint * scratch[at + NODE_ANCHOR].xyz;
    return subtree;
}

// Eliminates the vertex through the stretch-shear constraint, and moves on to the rod's base. `size` receives
// the magnitude of the angular terms.
fn across_segment(body: Body, tree: RodTree, node: RodNode, tip: Subtree, size: ptr<function, f32>) -> Subtree {
    let arm = scratch[node.at + NODE_ARM].xyz;
    let turn = scratch[node.at + NODE_TURNED].xyz;
    let share = select(f32(body.substeps) / f32(max(body.substeps - 1u, 1u)), 0.0, dispatch.substep == 0u);
    let viscosity = min(node.damping * (body.inv_h * share), 1e6);
    let elastic = 1.0 / (1.0 + viscosity);
    let last = scratch[node.at + NODE_LAST_STRETCH].xyz;
    let held = (last + cross(turn, last + cross(turn, last) * 0.5)) * (viscosity * elastic);
    let constraint = opaque(scratch[node.at + NODE_SPAN].xyz - arm) - held;
    let rigid = 1.0 / (tree.mass * RIGID_RATIO);
    let alpha_tilde = max(min(alpha_tilde_of(body, node.compliance) * elastic, rigid * 1e18), select(rigid, 0.0, is_free_node(node.at)));

    let spring = factors_of(tip.by_shift * alpha_tilde + diagonal(vec3(1.0)), 1.0);
    let by_shift = symmetric(columns_solved_by(spring, tip.by_shift));
    let mixed = columns_solved_by(spring, tip.mixed);
    let passed = solved_by(spring, tip.force);
    let yielding = transpose(tip.mixed) * alpha_tilde;
    let force = passed + by_shift * constraint;
    let torque = tip.torque - yielding * passed + constraint * mixed + cross(arm, force);
    store_matrix(node.at + NODE_FORCE_BY_SHIFT, by_shift);
    store_matrix(node.at + NODE_FORCE_BY_TURN, mixed);
    scratch[node.at + NODE_LOAD] = vec4(force, 0.0);
    scratch[node.at + NODE_CONSTRAINT] = vec4(constraint, alpha_tilde);
    scratch[node.at + NODE_STRETCH] = vec4(held, 0.0);

    let at_base = mixed + transpose(levered(by_shift, arm));
    let by_turn = tip.by_turn - yielding * mixed + levered(at_base, arm) + transpose(levered(mixed, arm));
    *size = diagonal_sum(tip.by_turn) + diagonal_sum(by_shift) * node.length * node.length;
    return Subtree(by_shift, at_base, symmetric(by_turn), force, torque);
}

// Eliminates the rod's rotation through the bend-twist constraint, which holds it to its parent's.
fn across_joint(body: Body, tree: RodTree, node: RodNode, base: Subtree, size: f32) -> Subtree {
    let viscosity = min(node.joint_damping * body.inv_h, 1e6);
    let bent = turn_between(product(scratch[node.parent + NODE_ROTATION], node.rest), scratch[node.at + NODE_ROTATION]);
    let bending = scratch[node.at + NODE_TURNED].xyz - scratch[node.parent + NODE_TURNED].xyz;
    let constraint = (bent + bending * viscosity) / (1.0 + viscosity);
    let rigid = tree.mass * tree.length * tree.length * RIGID_RATIO;
    let spring = min(node.stiffness * ((1.0 + viscosity) * (body.h * body.h)), vec2(min(rigid, 1e18)));
    let arm = scratch[node.at + NODE_ARM];
    let other = scratch[node.parent + NODE_ARM];
    let axis = direction_or(arm.xyz * other.w + other.xyz * select(-arm.w, arm.w, node.parent == node.base), vec3f());
    let stiffness = symmetric(along_axis(axis, spring.y - spring.x) + diagonal(vec3(spring.x)));

    let geometric = scratch[node.at + NODE_REMAINDER].w * arm.w;
    let inertia_floor = node.inertia + (size + diagonal_sum(base.by_turn)) * PIVOT_FLOOR + geometric;
    let least = select(min(rigid * FIXED_RATIO, 1e30), inertia_floor, node.inertia > 0.0);
    let by_turn = symmetric(base.by_turn + diagonal(vec3(least)));
    let torque = base.torque - scratch[node.at + NODE_CORRECTED].xyz * node.inertia;

    let pivot = factors_of(by_turn + stiffness, least);
    let by_shift = columns_solved_by(pivot, transpose(base.mixed));
    let by_parent = columns_solved_by(pivot, stiffness);
    let free_turn = solved_by(pivot, torque) - by_parent * constraint;
    let weight = scratch[node.base + NODE_POSITION].w + scratch[node.at + NODE_POSITION].w;
    let inertia = min(arm.w * arm.w / max(weight, TINY), 1e18);
    scratch[node.at + NODE_FREE_TURN] = vec4(free_turn, (inertia + sqrt(inertia * spring.x)) / arm.w);
    store_matrix(node.at + NODE_TURN_BY_SHIFT, by_shift);
    store_matrix(node.at + NODE_TURN_BY_PARENT, by_parent);

    let through = symmetric(by_turn * by_parent);
    return Subtree(
        symmetric(base.by_shift - base.mixed * by_shift), base.mixed * by_parent, through,
        base.force - base.mixed * free_turn, torque * by_parent + through * constraint,
    );
}

fn eliminate_tree(body: Body, tree: RodTree) {
    for (var index = tree.count - 1u; index > 0u; index--) {
        let node = node_of(tree, index);
        var size = 0.0;
        var subtree = across_segment(body, tree, node, with_vertex(tree, node.at), &size);
        subtree = across_joint(body, tree, node, subtree_sum(subtree, take_subtree(node.at + NODE_AT_BASE)), size);
        let sum = node.parent + select(NODE_AT_BASE, NODE_AT_TIP, node.parent == node.base);
        store_subtree(sum, subtree_sum(subtree, load_subtree(sum)));
    }
    let root = with_vertex(tree, tree.nodes);
    let shift = solved_by(factors_of(root.by_shift, scratch[tree.nodes + NODE_MOVED].w), root.force);
    scratch[tree.nodes + NODE_SHIFT] = vec4(select(vec3f(), shift, is_free_node(tree.nodes)), 0.0);
}

fn depth_below_plane(at: u32) -> f32 {
    return scratch[at + NODE_PLANE].w - dot(scratch[at + NODE_PLANE].xyz, scratch[at + NODE_SHIFT].xyz);
}

// How far a vertex's plane pushes it in the current solution. It is negative if it pulls.
fn plane_push(tree: RodTree, at: u32) -> f32 {
    return depth_below_plane(at) * (tree.mass * PLANE_RATIO * scratch[at + NODE_POSITION].w) * scratch[at + NODE_WRITTEN].w;
}

fn is_plane_wrong(tree: RodTree, at: u32) -> bool {
    let is_active = scratch[at + NODE_WRITTEN].w > 0.0;
    let violation = select(depth_below_plane(at), -plane_push(tree, at), is_active);
    return violation > piece_of(tree) * select(MAX_PLANE_DEPTH, MAX_PLANE_PULL, is_active);
}

// A loaded vertex is first taken to stick.
fn first_friction_stiffness(tree: RodTree, at: u32) -> f32 {
    let limit = scratch[at + NODE_MOVED].w * piece_of(tree) * MAX_PLANE_PUSH;
    return select(0.0, tree.mass * PLANE_RATIO, scratch[at + NODE_REMAINDER].w > limit);
}

// The next guess of the stiffness that gives Coulomb's force for the vertex's slip.
fn friction_stiffness(tree: RodTree, at: u32) -> f32 {
    let push = max(plane_push(tree, at) - piece_of(tree) * MAX_PLANE_PUSH, 0.0);
    let slip = along_plane(at, scratch[at + NODE_MOVED].xyz + scratch[at + NODE_SHIFT].xyz);
    let force = scratch[at + NODE_FRICTION].x * scratch[at + NODE_MOVED].w * push;
    let found = force / sqrt(max(dot(slip, slip), TINY));
    let stuck = tree.mass * PLANE_RATIO;
    let next = select(stuck, select(0.0, found, scratch[at + NODE_FRICTION].y < stuck), found < stuck);
    return select(first_friction_stiffness(tree, at), next, scratch[at + NODE_WRITTEN].w > 0.0);
}

fn is_friction_wrong(tree: RodTree, at: u32) -> bool {
    let guess = scratch[at + NODE_FRICTION].y;
    let found = friction_stiffness(tree, at);
    return abs(guess - found) * scratch[at + NODE_WRITTEN].w > min(guess, found) + scratch[at + NODE_MOVED].w;
}

fn substitute_tree(tree: RodTree) -> Convergence {
    var convergence = Convergence(is_plane_wrong(tree, tree.nodes) || is_friction_wrong(tree, tree.nodes), false, 1.0);
    var widest = 0.0;
    for (var index = 1u; index < tree.count; index++) {
        let node = node_of(tree, index);
        let base = scratch[node.base + NODE_SHIFT].xyz;
        let free_turn = scratch[node.at + NODE_FREE_TURN];
        var turn = free_turn.xyz - load_matrix(node.at + NODE_TURN_BY_SHIFT) * base
            + load_matrix(node.at + NODE_TURN_BY_PARENT) * scratch[node.parent + NODE_TURN].xyz;
        turn = select(vec3f(), turn, node.inertia > 0.0);
        let end = base + cross(turn, scratch[node.at + NODE_ARM].xyz);
        let force = load_matrix(node.at + NODE_FORCE_BY_SHIFT) * end + load_matrix(node.at + NODE_FORCE_BY_TURN) * turn
            - scratch[node.at + NODE_LOAD].xyz;
        let constraint = scratch[node.at + NODE_CONSTRAINT];
        let shift = end - constraint.xyz - force * constraint.w;
        scratch[node.at + NODE_SHIFT] = vec4(select(vec3f(), shift, is_free_node(node.at)), 0.0);
        scratch[node.at + NODE_TURN] = vec4(turn, length(force));
        scratch[node.at + NODE_STRETCH] -= vec4(force * constraint.w, 0.0);

        let guess = scratch[node.at + NODE_REMAINDER].w;
        let is_off = node.inertia > 0.0 && abs(length(force) - guess) > (min(length(force), guess) + free_turn.w) * 0.5;
        convergence.has_jumped |= is_off && length(force) > guess;
        convergence.is_inexact |= is_off || is_plane_wrong(tree, node.at) || is_friction_wrong(tree, node.at);
        widest = max(widest, length(turn));
    }
    convergence.is_inexact |= widest > EXACT_TURN;
    convergence.scale = MAX_TURN / max(widest, MAX_TURN);
    return convergence;
}

// Takes the solution as the next guess.
fn improve_tree(tree: RodTree, convergence: Convergence) {
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        scratch[node.at + NODE_FRICTION].y = friction_stiffness(tree, node.at);
        if is_plane_wrong(tree, node.at) {
            scratch[node.at + NODE_WRITTEN].w = 1.0 - scratch[node.at + NODE_WRITTEN].w;
        }
        let turn = scratch[node.at + NODE_TURN].xyz * select(convergence.scale, 0.0, convergence.has_jumped);
        scratch[node.at + NODE_REMAINDER].w = scratch[node.at + NODE_TURN].w;
        guess_rotation(node, turned_by(scratch[node.at + NODE_ROTATION], turn));
        scratch[node.at + NODE_TURNED] += vec4(turn, 0.0);
        scratch[node.at + NODE_CORRECTED] += vec4(turn, 0.0);
    }
}
