// One thread solves a chain, or a tree of them, with its attachments and its contacts with colliders. The CPU's chain.rs gives the
// reasons, and plan/chains.rs packs it.

// Whether this dispatch only takes chains out of the colliders that they began the step in. Its `phase` counts
// those passes from 1.
fn projects_chains() -> bool {
    return dispatch.phase > 0u;
}

fn is_chain_due(body: Body, chain: Chain) -> bool {
    return dispatch.substep < body.substeps && dispatch.iteration + 1u == chain.iterations;
}

fn predicted_address(body: Body, slot: u32) -> u32 {
    return body.predicted + parity_offset(body, dispatch.substep) + slot;
}

// How far a vertex has come in this substep.
fn travel_of(body: Body, slot: u32) -> vec3f {
    let correction = points[body.first_vertex + slot].xyz - scratch[predicted_address(body, slot)].xyz;
    return velocities[body.first_vertex + slot].xyz * body.h + correction;
}

// A vertex's position and inverse mass in the solve. A pin that has a mass for its load cell stays a pin.
fn node_point(body: Body, slot: u32) -> vec4f {
    let point = points[body.first_vertex + slot];
    let inv_mass = select(point.w, 0.0, find_load_cell(body.first_vertex + slot) != NONE);
    if projects_chains() {
        return vec4(point.xyz - travel_of(body, slot), f32(inv_mass > 0.0));
    }
    return vec4(point.xyz, inv_mass);
}

// A link's tension in the last substep, in kg m.
fn last_multiplier(chain: Chain, index: u32) -> f32 {
    let solved = load_link(node_state(chain, index)).multiplier;
    return max(select(solved, read_chain_node(chain.nodes, index).multiplier, dispatch.substep == 0u), 0.0);
}

fn rest_length(body: Body, node: ChainNode, next_slot: u32) -> f32 {
    let left = f32(body.substeps - 1u - dispatch.substep) / f32(body.substeps);
    let rest = node.lengths.y + (node.lengths.x - node.lengths.y) * left;
    if node.damping == 0.0 || node.alpha_tilde == 0.0 {
        return rest;
    }
    let starts = body.starts + parity_offset(body, dispatch.substep);
    let began = distance(scratch[starts + node.slot].xyz, scratch[starts + next_slot].xyz);
    let stretch = began - (rest - (node.lengths.y - node.lengths.x) / f32(body.substeps));
    return rest + stretch * (node.damping / (1.0 + node.damping));
}

fn is_unsettled(at: u32) -> bool {
    let plane = load_active_plane(at);
    return plane.state >= CLOSED_CONTACT && abs(dot(plane.offset, plane.normal)) > plane.tolerance;
}

// Whether a projection has anything to do.
fn has_overlap(chain: Chain) -> bool {
    for (var i = 0u; i < chain.count; i++) {
        if is_unsettled(node_state(chain, i) + VERTEX_PLANE) || is_unsettled(node_state(chain, i) + LINK_PLANE) {
            return true;
        }
    }
    return false;
}

fn open_chain(body: Body, chain: Chain) {
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = node_state(chain, i);
        let point = node_point(body, node.slot);
        var mobility = diagonal(vec3(point.w));
        var drift = vec3f();
        if node.condensed_joint != NONE {
            let held = condensed_on_chain(node, point.w);
            mobility = (held.stiffness * point.w) * held.compliance;
            drift = -((held.stiffness * point.w) * held.gap);
        }
        store_matrix(state + MOBILITY, mobility);
        scratch[state + DRIFT] = vec4(drift, 0.0);
        if body.obstacles.count == 0u {
            clear_plane(state + VERTEX_PLANE);
            clear_plane(state + LINK_PLANE);
            scratch[state + SEARCH_FAULT] = vec4f();
        }

        var link = Link();
        if i + 1u < chain.count {
            let next_slot = read_chain_node(chain.nodes, node.parent).slot;
            let next = node_point(body, next_slot);
            link.span = next.xyz - point.xyz;
            link.weight = point.w + next.w;
            link.gradient = direction_or(link.span, vec3(0.0, 1.0, 0.0));
            if projects_chains() {
                link.length = select(load_link(state).length, max(length(link.span), 1e-9), dispatch.phase == 1u);
            } else {
                link.length = rest_length(body, node, next_slot);
                link.alpha_tilde = max(node.alpha_tilde / (1.0 + node.damping), SOFTNESS_FLOOR * link.weight);
                link.multiplier = select(0.0, last_multiplier(chain, i), link.weight > 0.0);
            }
        }
        store_link(state, link);
        scratch[state + FORCE] = vec4f();
        store_spatial(state + PULLS, zero_spatial());
    }
}

fn close_chain(body: Body, chain: Chain, pushes_obstacles: bool) {
    if pushes_obstacles {
        clear_chain_wrenches(body);
    }
    // All condensed joints find their force before any moves its target, as in the solve.
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = node_state(chain, i);
        var pull = solved_pull(state);
        if node.condensed_joint != NONE {
            let inv_mass = select(points[body.first_vertex + node.slot].w, 1.0, projects_chains());
            let held = condensed_on_chain(node, inv_mass);
            pull = held.stiffness * (held.gap + pull * inv_mass);
        }
        scratch[state + DRIFT] = vec4(pull, 0.0);
        if !projects_chains() {
            let sum = select(scratch[chain.outcomes + i], vec4f(), dispatch.substep == 0u);
            let tension = dot(scratch[state + FORCE].xyz, load_link(state).gradient);
            scratch[chain.outcomes + i] = sum + vec4(-pull, tension) * body.inv_h;
        }
        close_plane(body, node.slot, state + VERTEX_PLANE);
        close_plane(body, node.slot, state + LINK_PLANE);
    }
    if pushes_obstacles {
        apply_chain_wrenches(body);
    }
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = node_state(chain, i);
        let point = points[body.first_vertex + node.slot];
        let shift = scratch[state + SHIFT].xyz + scratch[state + SEARCH_FAULT].xyz;
        if projects_chains() {
            points[body.first_vertex + node.slot] = vec4(point.xyz + shift, point.w);
            scratch[predicted_address(body, node.slot)] += vec4(shift, 0.0);
        } else {
            points[body.first_vertex + node.slot] = vec4(displaced(body, node.slot, point.xyz, shift), point.w);
        }
        if node.condensed_joint != NONE {
            pull_target(node.condensed_joint, scratch[state + DRIFT].xyz);
        }
    }
}

// The chains of one dispatch share no vertex and no dynamic rigid body.
fn solve_chains(index: u32) {
    let chain = read_chain(dispatch.first_job, index);
    let body = bodies[chain.body];
    if !is_chain_due(body, chain) || (projects_chains() && (body.obstacles.count == 0u || !has_overlap(chain))) {
        return;
    }
    open_chain(body, chain);
    close_chain(body, chain, solve_chain_system(chain, select(1u, MIN_OVERLAP_ROUNDS, projects_chains())));
    // The loops over obstacles are in no budget.
    let first = body.first_vertex + read_chain_node(chain.nodes, 0u).slot;
    points[first].x += nan_if_cut_short(Vertex()).position.x;
}
