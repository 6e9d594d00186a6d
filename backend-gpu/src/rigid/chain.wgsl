// One thread solves a chain's distance constraints together, by Newton's method on a block-tridiagonal system.
// It has the geometric stiffness of Tournier, Nesme, Gilles and Faure, "Stable constrained dynamics", 2015.
// The CPU's chain.rs derives it, and plan/chains.rs packs it.

// The offsets of a node's state, in vectors of `scratch`. A matrix takes three, and so does the link.
const MOBILITY = 0u;
const DRIFT = 3u;
const SHIFT = 4u;
const LINK = 5u;
const STIFFNESS = 8u;
const CHANGE = 11u;
const FORCE = 12u;
const ACTIVE_PLANE = 13u;

// The constraint C = |span| - length between two nodes. Its gradient is `gradient`.
struct Link {
    span: vec3f,
    length: f32,
    gradient: vec3f,
    multiplier: f32,
    alpha_tilde: f32,
    weight: f32,
    slack: f32,
}

fn load_matrix(at: u32) -> mat3x3f {
    return mat3x3(scratch[at].xyz, scratch[at + 1u].xyz, scratch[at + 2u].xyz);
}

fn store_matrix(at: u32, matrix: mat3x3f) {
    store_spatial(at, Spatial(matrix[0], matrix[1]));
    scratch[at + 2u] = vec4(matrix[2], 0.0);
}

fn load_link(state: u32) -> Link {
    let span = scratch[state + LINK];
    let force = scratch[state + LINK + 1u];
    let give = scratch[state + LINK + 2u];
    return Link(span.xyz, span.w, force.xyz, force.w, give.x, give.y, give.z);
}

fn store_link(state: u32, link: Link) {
    scratch[state + LINK] = vec4(link.span, link.length);
    scratch[state + LINK + 1u] = vec4(link.gradient, link.multiplier);
    scratch[state + LINK + 2u] = vec4(link.alpha_tilde, link.weight, link.slack, 0.0);
}

fn link_stiffness(link: Link, mobility: mat3x3f) -> mat3x3f {
    if link.weight == 0.0 {
        return mat3x3f();
    }
    let along = link.gradient;
    let first = normalize(cross(along, select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), abs(along.x) > 0.5)));
    let frame = mat3x3(first, cross(along, first), along);
    let sideways = link.length / max(abs(link.multiplier), link.length / (1e6 * link.weight));
    let give = link.alpha_tilde + link.slack;
    let scale = 1.0 / (link.weight + give);
    let block = (transpose(frame) * mobility * frame + diagonal(vec3(sideways, sideways, give))) * scale;
    return frame * (inverse_or_zero(block) * scale) * transpose(frame);
}

// A pin that has a mass for its load cell stays a pin for the chain.
fn node_point(body: Body, slot: u32) -> vec4f {
    let point = points[body.first_vertex + slot];
    return vec4(point.xyz, select(point.w, 0.0, find_load_cell(body.first_vertex + slot) != NONE));
}

fn open_chain(body: Body, chain: Chain) {
    let left = f32(body.substeps - 1u - dispatch.substep) / f32(body.substeps);
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = chain.states + CHAIN_STATE_VECTORS * i;
        let point = node_point(body, node.slot);
        var mobility = diagonal(vec3(point.w));
        var drift = vec3f();
        if node.condensed_joint != NONE {
            let held = condensed(node.condensed_joint, node.other, point.w);
            mobility = (held.stiffness * point.w) * held.compliance;
            drift = -((held.stiffness * point.w) * held.gap);
        }
        store_matrix(state + MOBILITY, mobility);
        scratch[state + DRIFT] = vec4(drift, 0.0);
        scratch[state + ACTIVE_PLANE + 1u] = vec4f();
        if node.condensed_joint == NONE && find_active_plane(body, node.slot, state + ACTIVE_PLANE) {
            free_on_active_plane(state);
        }

        var link = Link();
        if i + 1u < chain.count {
            let next_slot = read_chain_node(chain.nodes, i + 1u).slot;
            let next = node_point(body, next_slot);
            link.span = next.xyz - point.xyz;
            link.weight = point.w + next.w;
            link.length = node.lengths.y + (node.lengths.x - node.lengths.y) * left;
            if node.damping > 0.0 && node.alpha_tilde > 0.0 {
                let starts = body.starts + parity_offset(body, dispatch.substep);
                let began = distance(scratch[starts + node.slot].xyz, scratch[starts + next_slot].xyz);
                let stretch = began - (link.length - (node.lengths.y - node.lengths.x) / f32(body.substeps));
                link.length += stretch * (node.damping / (1.0 + node.damping));
            }
            link.alpha_tilde = max(node.alpha_tilde / (1.0 + node.damping), SOFTNESS_FLOOR * link.weight);
            link.gradient = direction_or(link.span, vec3(0.0, 1.0, 0.0));
            let multiplier = select(load_link(state).multiplier, node.multiplier, dispatch.substep == 0u);
            link.multiplier = select(0.0, max(multiplier, 0.0), link.weight > 0.0);
        }
        store_link(state, link);
        scratch[state + FORCE] = vec4f();
    }
}

// Stores how far the guessed forces move a node.
fn guess_shift(state: u32, before: vec3f) -> vec3f {
    let link = load_link(state);
    let shift = scratch[state + DRIFT].xyz + load_matrix(state + MOBILITY) * (link.gradient * link.multiplier - before);
    scratch[state + SHIFT] = vec4(shift, 0.0);
    return shift;
}

// The forward elimination of the block Thomas algorithm.
fn eliminate(chain: Chain) {
    var shift = guess_shift(chain.states, vec3f());
    var stiffness = mat3x3f();
    var change = vec3f();
    for (var i = 0u; i + 1u < chain.count; i++) {
        let state = chain.states + CHAIN_STATE_VECTORS * i;
        let link = load_link(state);
        let mobility = load_matrix(state + MOBILITY);
        let next_shift = guess_shift(state + CHAIN_STATE_VECTORS, link.gradient * link.multiplier);
        let stretched = link.length + (link.alpha_tilde + link.slack) * link.multiplier;
        let constraint = (link.span - link.gradient * stretched) + (next_shift - shift);
        stiffness = link_stiffness(link, (mobility - mobility * stiffness * mobility) + load_matrix(state + CHAIN_STATE_VECTORS + MOBILITY));
        change = stiffness * (constraint + mobility * change);
        shift = next_shift;
        store_matrix(state + STIFFNESS, stiffness);
        scratch[state + CHANGE] = vec4(change, 0.0);
    }
}

// Back substitution. Takes the solution as the next guess, and returns whether it has converged.
fn substitute(chain: Chain) -> bool {
    var later = vec3f();
    for (var i = chain.count - 1u; i > 0u; i--) {
        let next = chain.states + CHAIN_STATE_VECTORS * i;
        let state = next - CHAIN_STATE_VECTORS;
        let mobility = load_matrix(next + MOBILITY);
        let change = scratch[state + CHANGE].xyz + load_matrix(state + STIFFNESS) * (mobility * later);
        scratch[next + SHIFT] += vec4(mobility * (later - change), 0.0);
        scratch[state + CHANGE] = vec4(change, 0.0);
        later = change;
    }
    scratch[chain.states + SHIFT] += vec4(load_matrix(chain.states + MOBILITY) * later, 0.0);

    var is_exact = true;
    var before = vec3f();
    for (var i = 0u; i + 1u < chain.count; i++) {
        let state = chain.states + CHAIN_STATE_VECTORS * i;
        var link = load_link(state);
        let change = scratch[state + CHANGE].xyz;
        let force = link.gradient * link.multiplier + change;
        scratch[state + FORCE] = vec4(force, 0.0);
        is_exact &= check_active_plane(state, force - before);
        before = force;
        let span = link.span + (scratch[state + CHAIN_STATE_VECTORS + SHIFT].xyz - scratch[state + SHIFT].xyz);
        let sideways = span - link.gradient * dot(span, link.gradient);
        let growth = dot(change, link.gradient);
        let old = link.length + abs(link.multiplier) * link.weight;
        link.multiplier += growth;
        if link.slack == 0.0 && link.multiplier * link.weight < -BUCKLING * link.length {
            store_link(state, Link(link.span, link.length, link.gradient, 0.0, link.alpha_tilde, link.weight, link.weight));
            is_exact = false;
            continue;
        }
        if link.slack > 0.0 && link.multiplier * link.weight > 1e-3 * link.length {
            link.slack = 0.0;
            is_exact = false;
        }
        let trust = min(old / (link.length + abs(link.multiplier) * link.weight), 1.0);
        link.gradient = direction_or(link.gradient * link.length + sideways * trust, link.gradient);
        is_exact &= abs(growth) * link.weight <= 0.25 * old && dot(sideways, sideways) < 2e-4 * link.length * link.length;
        store_link(state, link);
    }
    return check_active_plane(chain.states + CHAIN_STATE_VECTORS * (chain.count - 1u), -before) && is_exact;
}

fn close_chain(body: Body, chain: Chain) {
    var before = vec3f();
    // All condensed joints find their force before any moves its target, as in the solve.
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = chain.states + CHAIN_STATE_VECTORS * i;
        var pull = scratch[state + FORCE].xyz - before;
        if node.condensed_joint != NONE {
            let inv_mass = points[body.first_vertex + node.slot].w;
            let held = condensed(node.condensed_joint, node.other, inv_mass);
            pull = held.stiffness * (held.gap + pull * inv_mass);
        }
        before = scratch[state + FORCE].xyz;
        scratch[state + DRIFT] = vec4(pull, 0.0);
        let sum = select(scratch[chain.outcomes + i], vec4f(), dispatch.substep == 0u);
        scratch[chain.outcomes + i] = sum + vec4(-pull, dot(before, load_link(state).gradient)) * body.inv_h;
    }
    for (var i = 0u; i < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = chain.states + CHAIN_STATE_VECTORS * i;
        let point = points[body.first_vertex + node.slot];
        points[body.first_vertex + node.slot] = vec4(displaced(body, node.slot, point.xyz, scratch[state + SHIFT].xyz), point.w);
        if node.condensed_joint != NONE {
            pull_target(node.condensed_joint, scratch[state + DRIFT].xyz);
        }
    }
}

// The chains of one dispatch share no vertex and no dynamic rigid body.
fn solve_chains(index: u32) {
    let chain = read_chain(dispatch.first_job, index);
    let body = bodies[chain.body];
    if dispatch.substep >= body.substeps || dispatch.iteration + 1u != chain.iterations {
        return;
    }
    open_chain(body, chain);
    for (var iteration = 0u; iteration < MAX_CHAIN_ROUNDS; iteration++) {
        eliminate(chain);
        if substitute(chain) {
            break;
        }
    }
    close_chain(body, chain);
}
