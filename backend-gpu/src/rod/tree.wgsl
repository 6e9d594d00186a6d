// A tree of rods, solved directly by one thread: its records, and the start and end of its substep. The CPU's
// rod/tree explains the method, newton.wgsl has the maths, and plan/rods.rs packs the jobs.

// The offsets of a node's state, in vectors of `scratch`. A matrix takes three, and a subtree nine.
const NODE_SAVED = 0u;
const NODE_SAVED_SPIN = 1u;
const NODE_PREDICTED = 2u;
// The position that the last substep wrote, and whether the plane contact is active.
const NODE_WRITTEN = 3u;
// What f32 rounded off that position, and the guess of the rod's force.
const NODE_REMAINDER = 4u;
// `w` is the inverse mass.
const NODE_POSITION = 5u;
// `w` is the mass.
const NODE_MOVED = 6u;
const NODE_SPAN = 7u;
const NODE_ROTATION = 8u;
// `w` is the rod's length.
const NODE_ARM = 9u;
const NODE_TURNED = 10u;
const NODE_CORRECTED = 11u;
// The normal, and how far the vertex must shift along it.
const NODE_PLANE = 12u;
const NODE_CONDENSED_JOINT = 13u;
const NODE_ANCHOR = 16u;
const NODE_AT_TIP = 17u;
const NODE_AT_BASE = 26u;
const NODE_FORCE_BY_SHIFT = 35u;
const NODE_FORCE_BY_TURN = 38u;
const NODE_LOAD = 41u;
// The stretch-shear constraint's value. `w` is its `alpha_tilde`.
const NODE_CONSTRAINT = 42u;
// `w` is the tolerance.
const NODE_FREE_TURN = 43u;
const NODE_TURN_BY_SHIFT = 44u;
const NODE_TURN_BY_PARENT = 47u;
const NODE_SHIFT = 50u;
// `w` is the magnitude of the force.
const NODE_TURN = 51u;
const NODE_STRETCH = 52u;
const NODE_LAST_STRETCH = 53u;
// The plane's friction coefficient, and the stiffness of the spring that stands for its friction.
const NODE_FRICTION = 54u;
const_assert NODE_FRICTION + 1u == NODE_VECTORS;

struct RodTree {
    // Where its root is: in `shapes`, in `scratch`, and in `lists` if its body's trees are attached or
    // steered.
    records: u32,
    nodes: u32,
    couplings: u32,
    count: u32,
    length: f32,
    // The total mass of the vertices and their loads.
    mass: f32,
}

// The core's `RodNode`. `at`, `base` and `parent` are addresses in `scratch`.
struct RodNode {
    slot: u32,
    rod: u32,
    at: u32,
    base: u32,
    parent: u32,
    length: f32,
    inertia: f32,
    compliance: f32,
    damping: f32,
    rest: vec4f,
    stiffness: vec2f,
    joint_damping: f32,
    guides: vec2u,
}

fn node_of(tree: RodTree, index: u32) -> RodNode {
    let at = tree.records + NODE_RECORD_WORDS * index;
    return RodNode(
        shapes[at], shapes[at + 1u], tree.nodes + NODE_VECTORS * index,
        tree.nodes + NODE_VECTORS * shapes[at + 2u], tree.nodes + NODE_VECTORS * shapes[at + 3u],
        shape_float(at + 4u), shape_float(at + 5u), shape_float(at + 6u), shape_float(at + 7u),
        bitcast<vec4f>(vec4(shapes[at + 8u], shapes[at + 9u], shapes[at + 10u], shapes[at + 11u])),
        vec2(shape_float(at + 12u), shape_float(at + 13u)), shape_float(at + 14u),
        vec2(shapes[at + 15u], shapes[at + 16u]),
    );
}

// A node's ball joint and mass-splitting count, and where its clamp's target rotation is in `lists`.
fn coupling_of(tree: RodTree, index: u32) -> vec4u {
    if tree.couplings == NONE {
        return vec4(NONE);
    }
    return lists[tree.couplings + index];
}

fn piece_of(tree: RodTree) -> f32 {
    return tree.length / f32(tree.count - 1u);
}

// Integrates each rod's rotation, and turns each clamp with whatever moves its pins.
fn turn_tree(body: Body, tree: RodTree) {
    for (var index = 1u; index < tree.count; index++) {
        let node = node_of(tree, index);
        let rod = rod_address(body, node.rod);
        if dispatch.substep == 0u {
            scratch[node.at + NODE_SAVED] = points[rod];
            scratch[node.at + NODE_SAVED_SPIN] = velocities[rod];
        }
        let spin = velocities[rod].xyz * body.velocity_kept;
        var rotation = turned_by(points[rod], spin * body.h);
        scratch[node.at + NODE_PREDICTED] = rotation;
        if node.inertia == 0.0 {
            rotation = steered(body, node, coupling_of(tree, index).z, rotation);
        }
        points[rod] = rotation;
        velocities[rod] = vec4(spin, 0.0);
    }
}

// A clamp's rotation. It is taken from the start of the step, since a short substep's would be rounded away.
fn steered(body: Body, node: RodNode, turn: u32, unsteered: vec4f) -> vec4f {
    let saved = scratch[node.at + NODE_SAVED];
    if turn != NONE {
        let goal = select(list_floats(turn), product(list_floats(turn), saved), lists[turn + 1u].x != 0u);
        let share = f32(dispatch.substep + 1u) / f32(body.substeps) * list_floats(turn + 1u).y;
        return normalize(saved + (select(goal, -goal, dot(goal, saved) < 0.0) - saved) * share);
    }
    let pins = body.first_vertex + node.guides;
    if points[pins.x].w != 0.0 || points[pins.y].w != 0.0 || all(velocities[pins.x].xyz == velocities[pins.y].xyz) {
        return unsteered;
    }
    let began = body.saved + 2u * node.guides;
    let before = direction_or(scratch[began.y].xyz - scratch[began.x].xyz, vec3f());
    let now = direction_or(points[pins.y].xyz - points[pins.x].xyz, vec3f());
    let swing = vec4(cross(before, now), 1.0 + dot(before, now));
    // Pins that swap places give no axis.
    return select(unsteered, normalize(product(swing, saved)), swing.w > 1e-6);
}

// Returns the mass of the vertex and its load.
fn open_vertex(body: Body, node: RodNode, ball_joint: u32) -> f32 {
    let vertex = load_with_plane(body, node.slot);
    let predicted = scratch[body.predicted + parity_offset(body, dispatch.substep) + node.slot].xyz;
    let free_motion = vertex.velocity * body.h;
    var remainder = vec3f();
    if dispatch.substep > 0u && vertex.inv_mass > 0.0 {
        // What rounding took off the free motion is kept, unless it is too large to have come from rounding.
        let lost = free_motion - opaque(predicted - scratch[node.at + NODE_WRITTEN].xyz);
        remainder = scratch[node.at + NODE_REMAINDER].xyz + select(vec3f(), lost, abs(lost) < abs(predicted) * 1.1920929e-7);
    }
    scratch[node.at + NODE_REMAINDER] = vec4(remainder, scratch[node.at + NODE_REMAINDER].w);

    let moved = free_motion + opaque(vertex.position - predicted);
    var mass = select(0.0, min(1.0 / vertex.inv_mass, MAX_NODE_MASS), vertex.inv_mass > 0.0);
    scratch[node.at + NODE_POSITION] = point_of(vertex);
    scratch[node.at + NODE_MOVED] = vec4(moved, mass);
    store_subtree(node.at + NODE_AT_TIP, Subtree());
    store_subtree(node.at + NODE_AT_BASE, Subtree());

    var plane = vec4(0.0, 0.0, 0.0, -1.0);
    if vertex.plane.w != NO_PLANE.w && ball_joint == NONE {
        let normal = vertex.plane.xyz;
        let depth = (vertex.plane.w - dot(normal, vertex.position)) - dot(normal, remainder);
        plane = vec4(normal, min(depth, -dot(normal, moved)));
    }
    scratch[node.at + NODE_PLANE] = plane;
    scratch[node.at + NODE_FRICTION].x = vertex.contact_material.x;
    if dispatch.substep == 0u {
        scratch[node.at + NODE_WRITTEN].w = f32(plane.w > 0.0);
    }
    if ball_joint != NONE && ball_joint_at(ball_joint).rigid != NONE {
        mass += min(rigid_at(ball_joint_at(ball_joint).rigid).mass, MAX_NODE_MASS);
    }
    return mass;
}

fn open_rod(body: Body, node: RodNode) {
    var rotation = vec4(0.0, 0.0, 0.0, 1.0);
    var turn = vec3f();
    if node.at != node.base {
        let rod = rod_address(body, node.rod);
        let predicted = scratch[node.at + NODE_PREDICTED];
        rotation = points[rod];
        // With fused arithmetic, the turn between two equal rotations would not be zero.
        turn = velocities[rod].xyz * body.h + select(turn_between(predicted, rotation), vec3f(), all(predicted == rotation));
    }
    let span = opaque(scratch[node.at + NODE_POSITION].xyz - scratch[node.base + NODE_POSITION].xyz)
        + opaque(scratch[node.at + NODE_REMAINDER].xyz - scratch[node.base + NODE_REMAINDER].xyz);
    scratch[node.at + NODE_SPAN] = vec4(span, 0.0);
    guess_rotation(node, rotation);
    scratch[node.at + NODE_TURNED] = vec4(turn, 0.0);
    scratch[node.at + NODE_CORRECTED] = vec4f();
    scratch[node.at + NODE_TURN] = vec4f();
}

// Turns a condensed joint into a spring to its anchor.
fn open_condensed_joint(tree: RodTree, node: RodNode, coupling: vec4u) {
    var stiffness = mat3x3f();
    var anchor = vec3f();
    if coupling.x != NONE {
        let ball_joint = ball_joint_at(coupling.x);
        let held = condensed(2u * coupling.x, select(0.0, bitcast<f32>(coupling.y), is_loaded(ball_joint)), 1.0 / (tree.mass * RIGID_RATIO));
        let multiplier = select(vec3f(), scratch[joint_state_address(coupling.x, MULTIPLIER)].xyz, dispatch.iteration > 0u);
        stiffness = held.stiffness;
        anchor = multiplier * ball_joint.alpha_tilde - held.gap;
    }
    store_matrix(node.at + NODE_CONDENSED_JOINT, stiffness);
    scratch[node.at + NODE_ANCHOR] = vec4(anchor, 0.0);
}

// Returns the tree with its mass.
fn open_tree(body: Body, unweighed: RodTree) -> RodTree {
    var tree = unweighed;
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        tree.mass += open_vertex(body, node, coupling_of(tree, index).x);
        open_rod(body, node);
    }
    // Nothing is kept between steps. Guessing too high a force is safe, and too low is not.
    let weight = tree.mass * length(body.acceleration) * body.h * body.h;
    tree.mass = select(1.0, tree.mass, tree.mass > 0.0);
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        open_condensed_joint(tree, node, coupling_of(tree, index));
        if dispatch.substep == 0u {
            scratch[node.at + NODE_REMAINDER].w = weight;
            scratch[node.at + NODE_FRICTION].y = first_friction_stiffness(tree, node.at);
            scratch[node.at + NODE_LAST_STRETCH] = vec4f();
        }
    }
    return tree;
}

// Where a vertex began the substep, relative to the root's position.
fn start_of(tree: RodTree, at: u32) -> vec3f {
    return (scratch[at + NODE_POSITION].xyz - scratch[tree.nodes + NODE_POSITION].xyz) - scratch[at + NODE_MOVED].xyz;
}

// The rigid motion in a free tree's solution: a translation, a rotation, and the centre of that.
fn rigid_motion_of(tree: RodTree, scale: f32) -> mat3x3f {
    var moment = vec3f();
    var momentum = vec3f();
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        let mass = scratch[node.at + NODE_MOVED].w;
        let is_held = scratch[node.at + NODE_WRITTEN].w > 0.0 || coupling_of(tree, index).x != NONE;
        if is_held || mass == 0.0 || (index > 0u && node.inertia == 0.0) {
            return mat3x3f();
        }
        moment += start_of(tree, node.at) * mass;
        momentum += scratch[node.at + NODE_SHIFT].xyz * mass;
    }
    let centre = moment / tree.mass;
    var spread = mat3x3f();
    var rod_inertia = 0.0;
    var spin = vec3f();
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        let mass = scratch[node.at + NODE_MOVED].w;
        let lever = start_of(tree, node.at) - centre;
        spread += along_axis(lever, mass);
        rod_inertia += node.inertia;
        spin += cross(lever, scratch[node.at + NODE_SHIFT].xyz) * mass
            + (scratch[node.at + NODE_CORRECTED].xyz + scratch[node.at + NODE_TURN].xyz * scale) * node.inertia;
    }
    // About the axis of a straight rod there is too little inertia to divide rounding by.
    let least = rod_inertia + diagonal_sum(spread) * 1e-4;
    let inertia = diagonal(vec3(diagonal_sum(spread) + least)) - spread;
    return mat3x3(momentum / tree.mass, solved_by(factors_of(inertia, least), spin), centre);
}

// Leaves out what the plane and the condensed joint do, since the contact and attachment stages repeat that.
fn move_vertex(body: Body, tree: RodTree, node: RodNode, solved: vec3f) {
    let point = scratch[node.at + NODE_POSITION];
    let push = clamp(plane_push(tree, node.at), 0.0, piece_of(tree) * MAX_PLANE_PUSH);
    let excess = plane_push(tree, node.at) - push;
    if body.records != NONE && excess > 0.0 {
        // The contact reports only its own share of the plane's impulse.
        let vertex = load_with_plane(body, node.slot);
        let slip = along_plane(node.at, scratch[node.at + NODE_MOVED].xyz + scratch[node.at + NODE_SHIFT].xyz);
        let impulse = (vertex.plane.xyz * (excess / point.w) - slip * scratch[node.at + NODE_FRICTION].y) * body.inv_h;
        record_contact(body, node.slot, vertex.obstacle, plane_point(body, vertex), vertex.plane.xyz, impulse);
    }
    scratch[node.at + NODE_FRICTION].y = friction_stiffness(tree, node.at);
    let pull = load_matrix(node.at + NODE_CONDENSED_JOINT) * (scratch[node.at + NODE_ANCHOR].xyz - solved);
    let shift = solved - scratch[node.at + NODE_PLANE].xyz * push - pull * point.w;
    let wanted = opaque(scratch[node.at + NODE_REMAINDER].xyz + shift);
    let written = opaque(point.xyz + wanted);
    let went = opaque(written - point.xyz);
    // What is rounded off the way out to a heavy load is rounded off the way back too.
    let counts = f32(scratch[node.at + NODE_CONDENSED_JOINT].x == 0.0);
    scratch[node.at + NODE_WRITTEN] = vec4(written, scratch[node.at + NODE_WRITTEN].w);
    scratch[node.at + NODE_REMAINDER] = vec4((wanted - went) * counts, scratch[node.at + NODE_TURN].w);
    points[body.first_vertex + node.slot] = vec4(written, point.w);
    // The vertex pass will add to the velocity only what f32 has kept of the shift.
    velocities[body.first_vertex + node.slot] += vec4((shift - went) * (counts * body.inv_h), 0.0);
}

// `scale` is the fraction of the last rotations that is applied.
fn close_tree(body: Body, tree: RodTree, scale: f32) {
    let rigid_motion = rigid_motion_of(tree, scale);
    for (var index = 0u; index < tree.count; index++) {
        let node = node_of(tree, index);
        let swing = cross(rigid_motion[1], start_of(tree, node.at) - rigid_motion[2]);
        move_vertex(body, tree, node, scratch[node.at + NODE_SHIFT].xyz - (rigid_motion[0] + swing));
        scratch[node.at + NODE_LAST_STRETCH] = scratch[node.at + NODE_STRETCH];
        if index > 0u && node.inertia > 0.0 {
            let rod = rod_address(body, node.rod);
            let turn = scratch[node.at + NODE_TURN].xyz * scale - rigid_motion[1];
            let gained = (scratch[node.at + NODE_TURNED].xyz - velocities[rod].xyz * body.h) + turn;
            points[rod] = turned_by(scratch[node.at + NODE_ROTATION], turn);
            velocities[rod] += vec4(gained * body.inv_h, 0.0);
        }
    }
}

// The body's entry in `lists` says where its nodes' couplings are, and whether it also has Gauss-Seidel
// joints. Its trees' rotations must be integrated before those are solved.
fn solve_trees(body_index: u32, index: u32) {
    let body = bodies[body_index];
    if dispatch.iteration >= body.iterations {
        return;
    }
    let entry = lists[dispatch.rod_entries + body_index];
    let record = rod_section(body, TREE_RECORDS) + 3u * index;
    let root = shapes[record];
    var tree = RodTree(
        rod_section(body, NODE_RECORDS) + NODE_RECORD_WORDS * root, node_scratch(body, root),
        select(entry.x + root, NONE, entry.x == NONE), shapes[record + 1u], shape_float(record + 2u), 0.0,
    );
    let is_early = (dispatch.flags & INTEGRATES_ONLY) != 0u;
    let solves = !is_early && dispatch.iteration + 1u == body.iterations;
    if select(solves, is_early, entry.y != 0u) {
        turn_tree(body, tree);
    }
    if !solves {
        return;
    }
    tree = open_tree(body, tree);
    var convergence = Convergence();
    for (var iteration = 1u; iteration <= MAX_TREE_ROUNDS; iteration++) {
        eliminate_tree(body, tree);
        convergence = substitute_tree(tree);
        if iteration == MAX_TREE_ROUNDS || !convergence.is_inexact {
            break;
        }
        improve_tree(tree, convergence);
    }
    close_tree(body, tree, convergence.scale);
}
