// One pass over the collider contacts that the cached planes do not cover, with a thread for each vertex. The
// CPU's pass.rs gives the reasons.
//
// With dynamic rigid bodies it runs twice: to sum their impulses, and then to move the vertices. Nothing is
// kept between the two runs. They are one kernel, so that they find exactly the same contacts.

// The faces round a vertex that wrap an obstacle are one contact, down to this cosine. Apart, they would act as a
// groove on the vertex, and lose a third of their friction. The CPU solves each face for all its corners instead.
const ALIKE_FACES = 0.3;

// The velocity of an obstacle that does not yield, and in `w` a 1, once a face at the vertex has rested on one.
var<private> face_surface: vec4f;

fn pushes_rigids() -> bool {
    return (dispatch.flags & PUSHES_RIGIDS) != 0u;
}

// A vertex, or a patch that has it as a corner. Each column is one corner's vector.
struct Soft {
    slots: vec3u,
    sides: u32,
    starts: mat3x3f,
    positions: mat3x3f,
    velocities: mat3x3f,
    inv_masses: vec3f,
}

// A vertex's position and velocity from before the pass, whatever other threads have done since.
fn ended_vertex(body: Body, slot: u32) -> mat2x4f {
    if body.ended == NONE {
        return mat2x4(points[body.first_vertex + slot], velocities[body.first_vertex + slot]);
    }
    let at = ended_address(body, slot, dispatch.iteration);
    return mat2x4(scratch[at], scratch[at + 1u]);
}

fn vectors_at(first: u32, slots: vec3u) -> mat3x3f {
    return mat3x3(scratch[first + slots.x].xyz, scratch[first + slots.y].xyz, scratch[first + slots.z].xyz);
}

fn load_soft(body: Body, slots: vec3u, sides: u32) -> Soft {
    let a = ended_vertex(body, slots.x);
    let b = ended_vertex(body, slots.y);
    let c = ended_vertex(body, slots.z);
    return Soft(
        slots, sides, vectors_at(body.starts + parity_offset(body, dispatch.substep), slots),
        mat3x3(a[0].xyz, b[0].xyz, c[0].xyz), mat3x3(a[1].xyz, b[1].xyz, c[1].xyz), vec3(a[0].w, b[0].w, c[0].w),
    );
}

fn patch_at(body: Body, at: u32) -> Soft {
    return load_soft(body, vec3(surfaces[at], surfaces[at + 1u], surfaces[at + 2u]), surfaces[at + 3u]);
}

fn furthest(corners: mat3x3f, point: vec3f) -> f32 {
    return max(max(distance(corners[0], point), distance(corners[1], point)), distance(corners[2], point));
}

fn in_frame(frame: Frame, corners: mat3x3f) -> mat3x3f {
    return transpose(frame.axes) * (corners - mat3x3(frame.centre, frame.centre, frame.centre));
}

fn is_filtered(body: Body, obstacle: Obstacle, slots: vec3u) -> bool {
    var is_found = any(slots < vec3(body.hidden));
    for (var i = 0u; i < 3u && obstacle.filtered.count > 0u; i++) {
        is_found |= find_entry(obstacle.filtered, 1u, slots[i]) != NONE;
    }
    return is_found;
}

// The slip of a patch's corner, with the step's drift if friction is to take that back. The slip of the patch's point
// would lack what other threads do to its other corners, and contacts would spend their friction against each other.
fn corner_slip(body: Body, slot: u32, soft: Soft, obstacle: Obstacle, placed: Placed, normal: vec3f) -> vec3f {
    let own = select(vec3f(), vec3(1.0), vec3(soft.slots.x == slot, soft.slots.y == slot, soft.slots.z == slot && soft.slots.y != slot));
    let surface = velocity_at(placed, soft.positions * own, body.h);
    let first = scratch[body.saved + 2u * slot].xyz - body.shift;
    let carried_back = obstacle.centre + obstacle.axes * (in_frame(placed.before, soft.starts) * own);
    let drift = rejected(select(carried_back, soft.starts * own, obstacle.rigid == NONE) - first, normal);
    return soft.velocities * own - surface + select(vec3f(), drift * body.inv_h, length(drift) < MAX_DRIFT);
}

// Adds a contact for the part of a hit that falls to the vertex in `slot`.
fn add_hit(body: Body, slot: u32, soft: Soft, index: u32, obstacle: Obstacle, placed: Placed, hit: Hit) {
    let is_sensor = obstacle.is_sensor;
    let depth = select(hit.depth - max(hit.old_depth - body.depenetration, 0.0), 0.0, is_sensor);
    let free = dot(hit.weights, select(vec3f(), vec3(1.0), soft.inv_masses > vec3f()));
    // A vertex that is leaving a surface still counts, since another obstacle may push it back.
    let is_leaving = depth < -SLOP && soft.slots.x == soft.slots.y;
    if (depth < -SLOP && !is_leaving) || (is_sensor && hit.depth < -SLOP) || free < 1e-3 {
        return;
    }
    if !is_leaving {
        mark_touched(body, index);
    }
    let normal = placed.now.axes * hit.normal;
    let point = placed.now.centre + placed.now.axes * hit.point;
    let surface = velocity_at(placed, point, body.h);
    let contact_material = contact_material_on(body, slot, obstacle, hit.material);
    let slip = soft.velocities * hit.weights - surface;
    let predicted = vectors_at(body.predicted + parity_offset(body, dispatch.substep), soft.slots);
    let impact = dot(normal, surface - (predicted - soft.starts) * hit.weights * body.inv_h);
    var closing = -dot(normal, slip);
    if dispatch.iteration == 0u && impact > body.bounce_speed && (contact_material.z > 0.0 || responds(obstacle)) {
        closing += contact_material.z * impact;
    } else if soft.slots.x != soft.slots.y {
        closing += min(hit.old_depth, 0.0) * body.inv_h;
        face_surface = select(vec4(surface, 1.0), face_surface, is_sensor || responds(obstacle));
    }
    closing = select(closing, -1e30, is_leaving);
    let shares = hit.weights * soft.inv_masses;
    let vertex_share = dot(shares, select(vec3f(), vec3(1.0), soft.slots == vec3(slot)));
    let gain = vertex_share / max(dot(shares, hit.weights), largest_component(shares) / LONGEST_LEVER);
    if gain > 0.0 {
        let weight = gain * (max(depth, -SLOP) + 2.0 * SLOP + max(closing, 0.0) * body.h);
        var sliding = slip * gain;
        let is_fixed_face = soft.slots.x != soft.slots.y && !responds(obstacle);
        if is_fixed_face {
            sliding = corner_slip(body, slot, soft, obstacle, placed, normal);
        }
        add_contact(
            Contact(
                index, is_sensor, weight, normal, point, sliding, surface, 1.0 / free, vec2(depth, closing) * gain,
                select(NO_DEPTH, depth, soft.slots.x == soft.slots.y), contact_material, vec2f(), vec3f(), 0.0, !is_sensor,
            ),
            (body.flags & HAS_MANIFOLDS) != 0u, select(ALIKE, ALIKE_FACES, is_fixed_face),
        );
    }
}

fn gather_at_vertex(body: Body, slot: u32, vertex: Vertex) {
    let soft = load_soft(body, vec3(slot), 0u);
    let travel = distance(soft.starts[0], soft.positions[0]) + 2.0 * SLOP;
    for (var index = 0u; ; index++) {
        index = next_obstacle(body, index, soft.positions[0], travel);
        if index == body.obstacles.count {
            break;
        }
        let obstacle = obstacle_at(body, index);
        let is_mesh = obstacle.geometry > HULL;
        let has_plane = vertex.obstacle == index && vertex.gap < HUGE;
        // A vertex without a plane has no cacheable obstacle in reach.
        let is_culled = vertex.gap >= HUGE && obstacle.is_cacheable;
        if ((has_plane || is_culled) && !is_mesh) || is_filtered(body, obstacle, soft.slots) {
            continue;
        }
        var placed = pose_obstacle(obstacle, pushes_rigids());
        let start = in_frame(placed.before, soft.starts)[0];
        let end = in_frame(placed.now, soft.positions)[0];
        var hit = MISS;
        if obstacle.deforming == NONE && (!is_mesh || !obstacle.is_cacheable) {
            hit = sweep_whole(obstacle, start, end);
        }
        var cursor = Cursor();
        var unlike = vec3f();
        let velocity = placed.velocity[0];
        loop {
            if obstacle.deforming != NONE {
                let found = sweep_deforming(obstacle, mat2x3(start, end), body.h, unlike);
                hit = found.hit;
                placed.velocity[0] = velocity + placed.now.axes * found.velocity;
            }
            if max(hit.depth, hit.old_depth) >= -SLOP {
                add_hit(body, slot, soft, index, obstacle, placed, hit);
            }
            if obstacle.deforming != NONE && all(unlike == vec3f()) && any(hit.normal != vec3f()) {
                unlike = hit.normal;
                continue;
            }
            if !is_mesh || obstacle.deforming != NONE {
                break;
            }
            let path = Box(min(start, end), max(start, end));
            cursor = next_leaf(obstacle.facets, cursor.node, path, obstacle.clearance + SLOP);
            if cursor.item == NONE {
                break;
            }
            hit = sweep_facet(obstacle, facet_at(cursor.item), start, end);
        }
    }
}

fn gather_at_patches(body: Body, slot: u32) {
    let first = body.patches + surfaces[body.patches + slot];
    let last = body.patches + surfaces[body.patches + slot + 1u];
    let centre = ended_vertex(body, slot)[0].xyz;
    var radius = 0.0;
    for (var at = first; at < last; at += 4u) {
        let soft = patch_at(body, at);
        radius = max(radius, max(furthest(soft.starts, centre), furthest(soft.positions, centre)));
    }
    for (var index = 0u; ; index++) {
        index = next_obstacle(body, index, centre, radius + 2.0 * SLOP);
        if index == body.obstacles.count {
            break;
        }
        let obstacle = obstacle_at(body, index);
        if obstacle.convex_features == NONE {
            continue;
        }
        let placed = pose_obstacle(obstacle, pushes_rigids());
        for (var at = first; at < last; at += 4u) {
            let soft = patch_at(body, at);
            if is_filtered(body, obstacle, soft.slots) {
                continue;
            }
            let start = in_frame(placed.before, soft.starts);
            let end = in_frame(placed.now, soft.positions);
            let path = Box(
                min(min(min(start[0], start[1]), start[2]), min(min(end[0], end[1]), end[2])),
                max(max(max(start[0], start[1]), start[2]), max(max(end[0], end[1]), end[2])),
            );
            let margin = obstacle.clearance + SLOP + FACE_PAD * distance(path.low, path.high);
            var cursor = Cursor();
            loop {
                cursor = next_leaf(obstacle.convex_features, cursor.node, path, margin);
                if cursor.item == NONE {
                    break;
                }
                if is_blunt(obstacle, cursor.item) {
                    continue;
                }
                let feature = convex_feature_at(cursor.item);
                let is_point = all(feature.start == feature.end);
                for (var sides = select(soft.sides, 1u, is_point); sides != 0u; sides &= sides - 1u) {
                    let side = select(firstTrailingBit(sides), NONE, is_point);
                    let hit = sweep_convex_feature(feature, start, end, side, obstacle.clearance);
                    if hit.depth >= -SLOP {
                        add_hit(body, slot, soft, index, obstacle, placed, hit);
                    }
                }
            }
        }
    }
}

// Adds the cached plane as a contact, so that the others do not push the vertex through it.
fn add_plane(body: Body, vertex: Vertex) {
    let normal = vertex.plane.xyz;
    let depth = plane_depth(body, dispatch.substep, vertex);
    let closing = select(-1e30, -dot(normal, vertex.velocity), depth >= -SLOP);
    contacts[contact_count] = Contact(
        vertex.obstacle, false, 0.0, normal, plane_point(body, vertex), vertex.velocity, vec3f(), 1.0,
        vec2(depth, closing), depth, vertex.contact_material, vec2f(), vec3f(), 0.0, true,
    );
    contact_count++;
}

// Keeps the planes of the contacts with firm obstacles. Call it before the cached plane joins them, and
// before the vertex is moved.
fn note_further_planes(body: Body, slot: u32, position: vec3f) {
    for (var i = 0u; i < contact_count && body.further_planes != NONE; i++) {
        let contact = contacts[i];
        let obstacle = obstacle_at(body, contact.obstacle);
        if contact.vertex_depth > NO_DEPTH && obstacle.is_firm {
            let first = further_plane(body, slot, 0u, position).xyz;
            let at = further_plane_address(body, slot, u32(any(first != vec3f()) && dot(first, contact.normal) < ALIKE));
            let origin = position - contact.surface * (body.h * f32(dispatch.substep));
            scratch[at] = vec4(contact.normal, dot(contact.normal, origin) + contact.vertex_depth);
            scratch[at + 1u] = vec4(contact.surface, f32(contact.obstacle));
            scratch[at + 2u] = vec4(contact.contact_material, select(HUGE, f32(dispatch.substep), responds(obstacle)));
            scratch[at + 3u] = vec4(contact.point - pose_obstacle(obstacle, true).pivot, 0.0);
        }
    }
}

fn responds(obstacle: Obstacle) -> bool {
    return any(obstacle.response != vec2f());
}

// The second bank of sums has friction: its wrench and work, its size, and its limit.
fn add_rigid_impulse(contact: Contact, obstacle: Obstacle, mass: f32) {
    let lever = contact.point - pose_obstacle(obstacle, true).pivot;
    let masses = obstacle.response * mass;
    let linear = masses.x * -contact.impulse_scale;
    let angular = masses.y * -contact.impulse_scale;
    let work = max(vec3(contact.normal_change * contact.bias, -dot(contact.friction, contact.slip)), vec3f()) * max(masses.x, masses.y);
    let sizes = vec2(length(contact.friction), contact.limit) * max(masses.x, masses.y);
    let moment = cross(lever, contact.normal) * angular;
    add_to_sums(obstacle.rigid, 0u, mat4x4(
        vec4(contact.normal * (contact.normal_change.x * linear), work.x), vec4(moment * contact.normal_change.x, 0.0),
        vec4(contact.normal * (contact.normal_change.y * linear), work.y), vec4(moment * contact.normal_change.y, 0.0),
    ));
    add_to_sums(obstacle.rigid, 1u, mat4x4(
        vec4(contact.friction * linear, work.z), vec4(cross(lever, contact.friction) * angular, 0.0), vec4(sizes, 0.0, 0.0), vec4f(),
    ));
}

// The first run sums the rigid bodies' impulses. The second returns the vertex's changes of position and
// velocity, by the shares that they took.
fn solve_manifold(body: Body, vertex: Vertex) -> mat2x3f {
    let change = solve_contacts(body.h);
    var has_shares = false;
    for (var i = 0u; i < contact_count; i++) {
        let obstacle = obstacle_at(body, contacts[i].obstacle);
        has_shares |= responds(obstacle);
        if responds(obstacle) && pushes_rigids() {
            add_rigid_impulse(contacts[i], obstacle, 1.0 / vertex.inv_mass);
        }
    }
    if pushes_rigids() || !has_shares {
        return change;
    }
    for (var i = 0u; i < contact_count; i++) {
        let obstacle = obstacle_at(body, contacts[i].obstacle);
        var shares = vec3f();
        if responds(obstacle) {
            shares = shares_of(obstacle.rigid);
            contacts[i].is_open = false;
        }
        contacts[i].normal_change *= shares.xy;
        contacts[i].friction *= shares.z;
    }
    return solve_contacts(body.h);
}

fn resolve_contacts(body: Body, slot: u32, touching: Vertex) -> Vertex {
    var vertex = touching;
    var change: mat2x3f;
    let pinch = find_pinch(body, vertex.inv_mass);
    if pinch.x == NONE {
        change = solve_manifold(body, vertex);
    } else if pushes_rigids() {
        add_pinch(body, slot, vertex, contacts[pinch.x], contacts[pinch.y]);
    } else {
        change = resolve_pinch(body, slot, vertex, pinch);
    }
    if pushes_rigids() {
        return vertex;
    }
    for (var i = 0u; i < contact_count && body.records != NONE; i++) {
        let contact = contacts[i];
        if contact.bias.x >= -SLOP * LONGEST_LEVER {
            let impulse = change_of(contact, body.h)[1] * (contact.impulse_scale / vertex.inv_mass);
            record_contact(body, slot, contact.obstacle, contact.point, contact.normal, impulse);
        }
    }
    vertex.position += change[0];
    vertex.velocity += change[1];
    // Overlaps are left without speed, so contacts that undo each other could leave a still corner with one.
    let moved = (vertex.position - scratch[body.starts + parity_offset(body, dispatch.substep) + slot].xyz) * body.inv_h;
    if face_surface.w > 0.0 && 2.0 * distance(moved, face_surface.xyz) < distance(vertex.velocity, face_surface.xyz) {
        vertex.velocity = moved;
    }
    return vertex;
}

// `dispatch.iteration` counts the passes.
fn touch_vertices(body_index: u32, slot: u32) {
    let body = bodies[body_index];
    if dispatch.iteration >= body.passes {
        return;
    }
    if dispatch.iteration == 0u && (body.flags & DEFERS_TO_CONTACTS) != 0u {
        store_vertex(body, slot, load_and_end(body, slot, dispatch.substep));
    }
    var vertex = load_with_plane(body, slot);
    if vertex.inv_mass > 0.0 && slot >= body.hidden {
        gather_at_vertex(body, slot, vertex);
        if body.patches != NONE {
            gather_at_patches(body, slot);
        }
    }
    if contact_count > 0u {
        note_further_planes(body, slot, vertex.position);
        if vertex.gap < HUGE {
            add_plane(body, vertex);
        }
        vertex = resolve_contacts(body, slot, vertex);
    }
    if !pushes_rigids() {
        store_vertex(body, slot, nan_if_cut_short(vertex));
        if dispatch.iteration + 1u < body.passes {
            keep_ended(body, slot, dispatch.iteration + 1u, vertex);
        }
    }
}
