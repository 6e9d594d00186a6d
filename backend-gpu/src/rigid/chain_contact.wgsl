// Finds the contacts of a chain's solve, with a thread for each node. The CPU's chain_contact.rs gives the reasons.

// A chain's vertex before the solve.
struct ChainVertex {
    slot: u32,
    point: vec3f,
    travel: vec3f,
    // Its own inverse mass, and the one that the solve gives it.
    inv_masses: vec2f,
    is_loose: bool,
    // The rest length of its link to its parent.
    link_length: f32,
}

// A vertex in an obstacle's frame, when the substep began or now.
struct Sighting {
    point: vec3f,
    separation: Separation,
}

// One obstacle against one node.
struct ChainPair {
    index: u32,
    obstacle: Obstacle,
    placed: Placed,
    // The tension of the node's link in the last substep.
    multiplier: f32,
}

fn chain_vertex(body: Body, chain: Chain, index: u32) -> ChainVertex {
    let node = read_chain_node(chain.nodes, index);
    let point = node_point(body, node.slot);
    let own = select(0.0, points[body.first_vertex + node.slot].w, point.w > 0.0);
    let is_loose = point.w > 0.0 && node.condensed_joint == NONE;
    return ChainVertex(node.slot, point.xyz, travel_of(body, node.slot), vec2(own, point.w), is_loose, node.lengths.x);
}

// The obstacle's frame at the time that the solve is for.
fn solved_frame(placed: Placed) -> Frame {
    if projects_chains() {
        return placed.before;
    }
    return placed.now;
}

// Offers the contact at `at` a plane under a link. A vertex is a link whose ends are the same. `moves` are how
// far those have come in the obstacle's frame. The `rounding` has been taken off the distances.
fn offer_plane(body: Body, pair: ChainPair, at: u32, first: ChainVertex, second: ChainVertex, start: Separation, end: Separation, moves: mat2x3f, rounding: f32) {
    let obstacle = pair.obstacle;
    var plane: ActivePlane;
    plane.start_gap = start.distance - obstacle.clearance;
    plane.overlap = -(plane.start_gap + rounding);
    let rival = load_active_plane(at);
    let is_opposed = rival.state != NO_CONTACT && dot(rival.normal, solved_frame(pair.placed).axes * start.normal) < -PINCH;
    let is_nearest = rival.state == NO_CONTACT || plane.start_gap < rival.start_gap;
    if rival.is_pinched || !(is_nearest || is_opposed) {
        return;
    }
    var found = end;
    if dot(start.normal, end.normal) <= 0.5 {
        found = start;
        found.distance += dot(start.normal, moves * vec2(1.0 - start.share, start.share) - start.velocity * select(body.h, 0.0, projects_chains()));
    }
    let weights = vec2(1.0 - found.share, found.share);
    if dot(vec2(f32(first.is_loose), f32(second.is_loose)), weights) * LONGEST_LEVER < 1.0 {
        return;
    }
    let inv_masses = mat2x2(first.inv_masses, second.inv_masses) * (weights * weights);
    let normal = solved_frame(pair.placed).axes * found.normal;
    plane.obstacle = pair.index;
    plane.normal = normal;
    plane.point = mix(first.point, second.point, found.share);
    plane.share = found.share;
    plane.approach = start.distance - found.distance;
    plane.tolerance = RESTING_SPEED * body.h;
    plane.inv_mass = inv_masses.y;
    if responds(obstacle) {
        let mobility = point_mobility(rigid_mobility(obstacle.rigid), plane.point - pair.placed.pivot);
        plane.mobility = mobility * max(obstacle.response.x, obstacle.response.y);
        plane.response = 1.0;
    }
    let sag = 8.0 * pair.multiplier * dot(normal, plane.mobility * normal);
    let overlap = max(-plane.start_gap - sag, 0.0);
    var gap = found.distance - obstacle.clearance;
    var is_closed: bool;
    if projects_chains() {
        gap = max(gap, -min(overlap, body.depenetration * f32(body.substeps)));
        plane.response *= inv_masses.y / inv_masses.x;
        plane.mobility *= plane.response;
        is_closed = gap < 0.0;
    } else {
        let surface = (velocity_at(pair.placed, plane.point, body.h) + pair.placed.now.axes * found.velocity) * body.h;
        plane.offset = rejected(mix(first.travel, second.travel, found.share) - surface, normal);
        plane.slip = plane.offset - rejected(body.acceleration * (body.h * body.h), normal);
        let recovery = plane.tolerance + 0.05 * length(plane.slip);
        gap += max(overlap - min(recovery, body.depenetration), 0.0);
        is_closed = gap < 0.0 || plane.start_gap < recovery;
        let material = contact_material_on(body, first.slot, obstacle, found.material);
        plane.friction = select(material.x, material.y, length(plane.slip) < plane.tolerance);
    }
    plane.state = select(OPEN_CONTACT, CLOSED_CONTACT, is_closed);
    plane.offset += normal * gap;
    plane.level = dot(normal, plane.point) - gap;
    let pinch = pinch_of_planes(plane, rival, body.h);
    if is_opposed && pinch.is_pinched {
        store_active_plane(at, pinch);
    } else if is_nearest {
        store_active_plane(at, plane);
    }
}

// What the radius of an edge under a link lacks. The normals are those under its ends.
fn edge_rounding(obstacle: Obstacle, link_length: f32, first: vec3f, second: vec3f) -> f32 {
    let is_barrel = obstacle.geometry == CYLINDER && first.y == 0.0 && second.y == 0.0;
    let radius = select(0.0, obstacle.size.x, obstacle.geometry == SPHERE || obstacle.geometry == CAPSULE || is_barrel);
    return max(min(EDGE_RADIUS * link_length, MAX_EDGE_RADIUS) - radius - obstacle.clearance, 0.0);
}

// `neighbours` are the node's last child, itself and its parent. `range` gives those of them that exist. Loops serve
// the calls that search a shape, since compilers inline every call.
fn collide_node(body: Body, pair: ChainPair, state: u32, neighbours: array<ChainVertex, 3>, range: vec2u) {
    let obstacle = pair.obstacle;
    let meets_faces = obstacle.convex_features != NONE;
    var vertices = neighbours;
    // Each vertex at both times.
    var seen: array<Sighting, 6>;
    var is_near = vec3<bool>();
    let visited = select(vec2(1u), range, meets_faces);
    for (var visit = 2u * visited.x; visit < 2u * visited.y + 2u; visit++) {
        let vertex = vertices[visit / 2u];
        let is_end = visit % 2u == 1u;
        var point = (vertex.point - select(vertex.travel, vec3f(), projects_chains()) - pair.placed.before.centre) * pair.placed.before.axes;
        var reach = obstacle.reach + select(0.0, max(vertices[0].link_length, vertices[1].link_length), meets_faces);
        if is_end {
            point = (vertex.point - solved_frame(pair.placed).centre) * solved_frame(pair.placed).axes;
            reach += distance(point, seen[visit - 1u].point);
        }
        let time = f32(dispatch.substep + u32(is_end && !projects_chains())) * body.h;
        var separation = vertex_separation(obstacle, point, time, reach);
        if !is_end {
            is_near[visit / 2u] = separation.distance < HUGE && !is_filtered(body, obstacle, vec3(vertex.slot));
        } else if separation.distance >= HUGE {
            separation.distance = seen[visit - 1u].separation.distance;
        }
        seen[visit] = Sighting(point, separation);
    }
    if !is_near[1] {
        return;
    }

    // Each of the vertex's two links at both times.
    var lifts = vec2f();
    var link_rounding = 0.0;
    var on_link = array(NO_SEPARATION, NO_SEPARATION);
    for (var visit = 0u; visit < 4u && meets_faces; visit++) {
        let link = visit / 2u;
        if !is_near[2u * link] {
            continue;
        }
        let first = seen[2u * link].separation.normal;
        let second = seen[2u * link + 2u].separation.normal;
        let rounding = edge_rounding(obstacle, vertices[link].link_length, first, second);
        let a = seen[visit].separation;
        let b = seen[visit + 2u].separation;
        let span = seen[visit + 2u].point - seen[visit].point;
        var found = link_separation(obstacle, seen[visit].point, span, a, b, rounding);
        let is_sharp = dot(first, second) < EDGE_COSINE;
        var lift = 0.0;
        if !is_sharp && obstacle.geometry != CUBOID {
            lift = mix(a.distance, b.distance, found.share) - found.distance;
        } else {
            if is_sharp && dot(second - first, seen[2u * link + 2u].point - seen[2u * link].point) > 0.0 {
                let height = select(a.distance + dot(a.normal, span), b.distance - dot(b.normal, span), link == 1u);
                lift = rounding + min(height, 0.0);
            }
            if link == 1u && found.distance < HUGE {
                if visit == 3u && on_link[0].distance >= HUGE {
                    on_link[0] = found;
                    on_link[0].distance = min(seen[2].separation.distance, seen[4].separation.distance) - rounding;
                }
                found.distance -= rounding;
                link_rounding = rounding;
                on_link[visit - 2u] = found;
            }
        }
        lifts[visit % 2u] = max(lifts[visit % 2u], lift);
    }

    let moved = seen[3].point - seen[2].point;
    if on_link[1].distance < HUGE {
        let moves = mat2x3(moved, seen[5].point - seen[4].point);
        offer_plane(body, pair, state + LINK_PLANE, vertices[1], vertices[2], on_link[0], on_link[1], moves, link_rounding);
    }
    var start = seen[2].separation;
    var end = seen[3].separation;
    start.distance -= lifts.x;
    end.distance -= lifts.y;
    offer_plane(body, pair, state + VERTEX_PLANE, vertices[1], vertices[1], start, end, mat2x3(moved, moved), lifts.x);
}

// An item is the address of a chain's record, and the index of a node.
fn find_chain_contacts(item: u32) {
    let job = lists[dispatch.first_job + item];
    let chain = read_chain(job.x, 0u);
    let body = bodies[chain.body];
    if !is_chain_due(body, chain) {
        return;
    }
    let state = node_state(chain, job.y);
    let is_glued = dispatch.phase > 1u && plane_state(state + VERTEX_PLANE) >= CLOSED_CONTACT;
    clear_plane(state + VERTEX_PLANE);
    clear_plane(state + LINK_PLANE);
    let range = vec2(u32(!follows_child(chain, job.y)), 1u + u32(job.y + 1u < chain.count));
    let vertex = chain_vertex(body, chain, job.y);
    let neighbours = array(chain_vertex(body, chain, job.y + range.x - 1u), vertex, chain_vertex(body, chain, read_chain_node(chain.nodes, job.y).parent));
    let margin = length(vertex.travel) + max(neighbours[0].link_length, vertex.link_length);
    for (var index = 0u; ; index++) {
        // Far obstacles are passed in a loop of their own, which costs Mesa's budget little.
        for (; index < body.obstacles.count; index++) {
            let obstacle = obstacle_at(body, index);
            if !obstacle.is_sensor && distance(vertex.point, obstacle.centre) <= obstacle.extent + obstacle.reach + margin {
                break;
            }
        }
        if index >= body.obstacles.count {
            break;
        }
        let obstacle = obstacle_at(body, index);
        let pair = ChainPair(index, obstacle, pose_obstacle(obstacle, true), last_multiplier(chain, job.y));
        collide_node(body, pair, state, neighbours, range);
    }
    if is_glued && plane_state(state + VERTEX_PLANE) != NO_CONTACT {
        var plane = load_active_plane(state + VERTEX_PLANE);
        plane.state = GLUED_CONTACT;
        store_guess(state + VERTEX_PLANE, plane);
    }
    // The solve adds this to the vertex, so that a search that the driver has cut short undoes the step.
    scratch[state + SEARCH_FAULT] = vec4(nan_if_cut_short(Vertex()).position, 0.0);
}
