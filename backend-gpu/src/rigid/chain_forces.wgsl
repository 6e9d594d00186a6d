// Hands the forces of a chain's joints and contacts on to dynamic colliders, and to reports.

// Applies a wrench, in kg m, to a dynamic rigid body. A projection moves it as if before the substep.
fn push_rigid(index: u32, wrench: Spatial) {
    let rigid = rigid_at(index);
    let shift = response_to(rigid_mobility(index), wrench, rigid.support_points, rigid.h * rigid.h);
    disturb(index, rigid, shift, shift * select(1.0 / rigid.h, 0.0, projects_chains()));
    store_motion(index, SEEN, load_motion(index, NOW));
    if projects_chains() {
        store_pose(state_address(index, BEFORE), moved_by(load_motion(index, BEFORE), shift));
    }
}

// False for a force whose square is 2^89 or more, which comes from a chain that is blowing up.
fn is_sane_force(force: vec3f) -> bool {
    return (bitcast<u32>(dot(force, force)) & 0x7fffffffu) < 0x6c000000u;
}

fn clear_chain_wrenches(body: Body) {
    for (var index = 0u; index < body.obstacles.count; index++) {
        if responds(obstacle_at(body, index)) {
            store_spatial(state_address(obstacle_at(body, index).rigid, CHAIN_WRENCH), zero_spatial());
        }
    }
}

// Adds a contact's force to the wrench of its rigid body. A vertex's plane also replaces the one that it cached
// for that obstacle, since a stale plane would lift it off a curved surface.
fn close_plane(body: Body, slot: u32, at: u32) {
    if plane_state(at) == NO_CONTACT {
        return;
    }
    let plane = load_active_plane(at);
    let force = plane.solved * -plane.response;
    if any(force != vec3f()) && is_sane_force(force) {
        let obstacle = obstacle_at(body, plane.obstacle);
        let lever = plane.point - obstacle.pivot - load_motion(obstacle.rigid, NOW).moved;
        let sum = state_address(obstacle.rigid, CHAIN_WRENCH);
        store_spatial(sum, load_spatial(sum) + Spatial(force * obstacle.response.x, cross(lever, force * obstacle.response.y)));
    }
    if projects_chains() {
        return;
    }
    if any(plane.solved != vec3f()) {
        mark_touched(body, plane.obstacle);
    }
    var vertex = load_with_plane(body, slot);
    if plane.share == 0.0 && vertex.gap < HUGE && vertex.obstacle == plane.obstacle {
        vertex.plane = vec4(plane.normal, plane.level);
        vertex.gap = 0.0;
        store_plane(body, slot, vertex);
    }
}

fn apply_chain_wrenches(body: Body) {
    for (var index = 0u; ; index++) {
        var rigid = NONE;
        var wrench = zero_spatial();
        for (; index < body.obstacles.count; index++) {
            if responds(obstacle_at(body, index)) {
                rigid = obstacle_at(body, index).rigid;
                wrench = load_spatial(state_address(rigid, CHAIN_WRENCH));
            }
            if any(abs(wrench[0]) + abs(wrench[1]) != vec3f()) {
                break;
            }
        }
        if index >= body.obstacles.count {
            break;
        }
        store_spatial(state_address(rigid, CHAIN_WRENCH), zero_spatial());
        // The mean of its split masses moves a pulley only 4 / π² of the way out of a bight.
        push_rigid(rigid, wrench * select(1.0, 2.0, projects_chains()));
    }
}

// Records the contacts that are nearest to a node. Its items are those of `find_chain_contacts`.
fn report_chain_contacts(item: u32) {
    let job = lists[dispatch.first_job + item];
    let chain = read_chain(job.x, 0u);
    let body = bodies[chain.body];
    if !is_chain_due(body, chain) || body.records == NONE {
        return;
    }
    let state = node_state(chain, job.y);
    let places = vec3(state - CHAIN_STATE_VECTORS + LINK_PLANE, state + VERTEX_PLANE, state + LINK_PLANE);
    let has_next = read_chain_node(chain.nodes, job.y).parent == job.y + 1u;
    for (var i = u32(!follows_child(chain, job.y)); i < 3u; i++) {
        let plane = load_active_plane(places[i]);
        if plane.state != NO_CONTACT && any(plane.solved != vec3f()) && (plane.share > 0.5 && (i == 0u || has_next)) == (i == 0u) {
            let height = dot(plane.normal, plane.point) - plane.level + obstacle_at(body, plane.obstacle).clearance;
            let slot = read_chain_node(chain.nodes, job.y).slot;
            record_contact(body, slot, plane.obstacle, plane.point - plane.normal * height, plane.normal, plane.solved * body.inv_h);
        }
    }
}
