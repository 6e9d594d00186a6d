// One pass over the collider contacts that the cached planes do not cover, with a thread for each vertex. The
// CPU's pass.rs gives the reasons.
//
// With dynamic rigid bodies it runs twice: to sum their impulses, and then to move the vertices. Nothing is
// kept between the two runs. They are one kernel, so that they find exactly the same contacts.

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

// Adds a contact for the part of a hit that falls to the vertex in `slot`.
fn add_hit(body: Body, slot: u32, soft: Soft, index: u32, obstacle: Obstacle, placed: Placed, hit: Hit) {
    let is_sensor = obstacle.is_sensor;
    let depth = select(hit.depth - max(hit.old_depth - body.depenetration, 0.0), 0.0, is_sensor);
    let free = dot(hit.weights, select(vec3f(), vec3(1.0), soft.inv_masses > vec3f()));
    if depth < -SLOP || free < 1e-3 {
        return;
    }
    mark_touched(body, index);
    let normal = placed.now.axes * hit.normal;
    let point = placed.now.centre + placed.now.axes * hit.point;
    let surface = velocity_at(placed, point, body.h);
    let contact_material = contact_material_on(body, slot, obstacle, hit.material);
    let slip = soft.velocities * hit.weights - surface;
    let predicted = vectors_at(body.predicted + parity_offset(body, dispatch.substep), soft.slots);
    let impact = dot(normal, surface - (predicted - soft.starts) * hit.weights * body.inv_h);
    var closing = -dot(normal, slip);
    if dispatch.iteration == 0u && impact > body.bounce_speed {
        closing += contact_material.z * impact;
    } else if soft.slots.x != soft.slots.y {
        closing += min(hit.old_depth, 0.0) * body.inv_h;
    }
    let shares = hit.weights * soft.inv_masses;
    let vertex_share = dot(shares, select(vec3f(), vec3(1.0), soft.slots == vec3(slot)));
    let gain = vertex_share / max(dot(shares, hit.weights), largest_component(shares) / LONGEST_LEVER);
    if gain > 0.0 {
        let weight = gain * (depth + 2.0 * SLOP + max(closing, 0.0) * body.h);
        add_contact(
            Contact(
                index, is_sensor, weight, normal, point, slip * gain, 1.0 / free, vec2(depth, closing) * gain,
                contact_material, vec2f(), vec3f(), vec3f(), !is_sensor,
            ),
            (body.flags & HAS_MANIFOLDS) != 0u,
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
        let placed = pose_obstacle(obstacle, pushes_rigids());
        let start = in_frame(placed.before, soft.starts)[0];
        let end = in_frame(placed.now, soft.positions)[0];
        var hit = MISS;
        if !is_mesh || (obstacle.geometry == ONE_SIDED && !obstacle.is_cacheable) {
            hit = sweep_whole(obstacle, start, end);
        }
        var cursor = Cursor();
        loop {
            if hit.depth >= -SLOP {
                add_hit(body, slot, soft, index, obstacle, placed, hit);
            }
            if !is_mesh {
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
            var cursor = Cursor();
            loop {
                cursor = next_leaf(obstacle.convex_features, cursor.node, path, obstacle.clearance + SLOP);
                if cursor.item == NONE {
                    break;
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
        vertex.obstacle, false, 0.0, normal, plane_point(body, vertex), vertex.velocity, 1.0,
        vec2(depth, closing), vertex.contact_material, vec2f(), vec3f(), vec3f(), true,
    );
    contact_count++;
}

// The mass that a rigid body feels. It is larger if the vertex is pinched against an immovable obstacle.
fn felt_mass(body: Body, contact: Contact, inv_mass: f32) -> f32 {
    let obstacle = obstacle_at(body, contact.obstacle);
    var mass = 1.0 / inv_mass;
    for (var i = 0u; i < contact_count && responds(obstacle); i++) {
        let is_pressed = any(contacts[i].normal_change != vec2f()) && dot(contacts[i].normal, contact.normal) < -PINCH;
        if is_pressed && !responds(obstacle_at(body, contacts[i].obstacle)) {
            mass = max(mass, rigid_at(obstacle.rigid).mass * PINCHED_SHARE);
        }
    }
    return mass;
}

fn responds(obstacle: Obstacle) -> bool {
    return any(obstacle.response != vec2f());
}

fn add_rigid_impulse(contact: Contact, obstacle: Obstacle, mass: f32) {
    let lever = contact.point - pose_obstacle(obstacle, true).pivot;
    let masses = obstacle.response * mass;
    let impulses = change_of(contact) * -contact.impulse_scale;
    let along = contact.normal_change * max(contact.bias, vec2f());
    let work = (along + vec2(dot(contact.friction_shift, contact.friction_shift), dot(contact.friction_velocity, contact.friction_velocity))) * max(masses.x, masses.y);
    add_to_sums(obstacle.rigid, mat4x4(
        vec4(impulses[0] * masses.x, work.x), vec4(cross(lever, impulses[0]) * masses.y, 0.0),
        vec4(impulses[1] * masses.x, work.y), vec4(cross(lever, impulses[1]) * masses.y, 0.0),
    ));
}

// The first run sums the rigid bodies' impulses. The second moves the vertex by the fraction that they took.
fn resolve_contacts(body: Body, slot: u32, touching: Vertex) -> Vertex {
    var vertex = touching;
    var change = solve_contacts(body.h);
    var has_shares = false;
    for (var i = 0u; i < contact_count; i++) {
        let obstacle = obstacle_at(body, contacts[i].obstacle);
        has_shares |= responds(obstacle);
        if responds(obstacle) && pushes_rigids() {
            add_rigid_impulse(contacts[i], obstacle, felt_mass(body, contacts[i], vertex.inv_mass));
        }
    }
    if pushes_rigids() {
        return vertex;
    }
    if has_shares {
        for (var i = 0u; i < contact_count; i++) {
            let obstacle = obstacle_at(body, contacts[i].obstacle);
            var shares = vec2f();
            if responds(obstacle) {
                shares = shares_of(obstacle.rigid);
                contacts[i].is_open = false;
            }
            contacts[i].normal_change *= shares;
            contacts[i].friction_shift *= shares.x;
            contacts[i].friction_velocity *= shares.y;
        }
        change = solve_contacts(body.h);
    }
    for (var i = 0u; i < contact_count && body.records != NONE; i++) {
        let contact = contacts[i];
        if contact.bias.x >= -SLOP * LONGEST_LEVER {
            let impulse = change_of(contact)[1] * (contact.impulse_scale * felt_mass(body, contact, vertex.inv_mass));
            record_contact(body, slot, contact.obstacle, contact.point, contact.normal, impulse);
        }
    }
    vertex.position += change[0];
    vertex.velocity += change[1];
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
