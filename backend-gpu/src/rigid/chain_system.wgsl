// Newton's method on the forces in a chain's links and contacts, whose matrix is block-tridiagonal, or a tree.
// It has the geometric stiffness of Tournier, Nesme, Gilles and Faure, "Stable constrained dynamics", 2015.
// The CPU's chain_system.rs derives it.

// The offsets of a node's state, in vectors of `scratch`. A matrix takes three, and so does the link.
const MOBILITY = 0u;
const DRIFT = 3u;
const SHIFT = 4u;
const LINK = 5u;
const CARRY = 8u;
const CHANGE = 11u;
const FORCE = 12u;
const CONTACT_CHANGE = 13u;
const RELIEF = 14u;
const TRANSFER = 17u;
const SEARCH_FAULT = 20u;
const PULLS = 21u;
const RESPONSE_MOBILITY = 23u;
const RESPONSE_SHIFT = 26u;
const GAINED_FORCE = 27u;
const VERTEX_PLANE = 28u;
const LINK_PLANE = VERTEX_PLANE + PLANE_VECTORS;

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

fn node_state(chain: Chain, index: u32) -> u32 {
    return chain.states + CHAIN_STATE_VECTORS * index;
}

// Whether a node has children. The last of them is then the node before.
fn follows_child(chain: Chain, index: u32) -> bool {
    return index > 0u && read_chain_node(chain.nodes, max(index, 1u) - 1u).parent == index;
}

fn link_force(state: u32) -> vec3f {
    let link = load_link(state);
    return link.gradient * link.multiplier;
}

fn link_stiffness(link: Link, mobility: mat3x3f, rocking: f32) -> mat3x3f {
    if link.weight == 0.0 {
        return mat3x3f();
    }
    let first = any_perpendicular(link.gradient);
    let frame = mat3x3(first, cross(link.gradient, first), link.gradient);
    let sideways = link.length / max(abs(link.multiplier), link.length / (1e6 * link.weight)) * (1.0 - rocking);
    let give = max(link.alpha_tilde, SOFTNESS_FLOOR * link.weight) + link.slack;
    let scale = 1.0 / (link.weight + give);
    let block = (transpose(frame) * mobility * frame + diagonal(vec3(sideways, sideways, give))) * scale;
    return frame * (inverse_or_zero(block) * scale) * transpose(frame);
}

// The forces on a link's two ends, from its own and that of its contact.
fn on_link_ends(state: u32, force: vec3f, contact: vec3f) -> mat2x3f {
    if plane_state(state + LINK_PLANE) == NO_CONTACT {
        return mat2x3(force, -force);
    }
    let share = load_active_plane(state + LINK_PLANE).share;
    return mat2x3(force + contact * (1.0 - share), contact * share - force);
}

fn guessed_forces(state: u32) -> mat2x3f {
    return on_link_ends(state, link_force(state), load_active_plane(state + LINK_PLANE).force);
}

fn solved_forces(state: u32) -> mat2x3f {
    return on_link_ends(state, scratch[state + FORCE].xyz, load_active_plane(state + LINK_PLANE).solved);
}

// The force of all links on a vertex, in the current solution.
fn solved_pull(state: u32) -> vec3f {
    return load_spatial(state + PULLS)[1] + solved_forces(state)[0];
}

// Adds the guessed and solved forces of a node's link to those on its parent.
fn pull_parent(chain: Chain, index: u32) {
    let node = read_chain_node(chain.nodes, index);
    let state = node_state(chain, index);
    var pulls = mat2x3(guessed_forces(state)[1], solved_forces(state)[1]);
    if !node.is_first_child {
        pulls += load_spatial(node_state(chain, node.parent) + PULLS);
    }
    store_spatial(node_state(chain, node.parent) + PULLS, pulls);
}

fn solved_shift(state: u32) -> vec3f {
    return scratch[state + SHIFT].xyz + load_matrix(state + MOBILITY) * scratch[state + GAINED_FORCE].xyz;
}

// Folds a vertex's contact into its response, and stores how far the guessed forces move it.
fn open_response(state: u32, newton: Round) {
    if plane_state(state + VERTEX_PLANE) != NO_CONTACT {
        let plane = load_active_plane(state + VERTEX_PLANE);
        var mobility = diagonal(vec3(plane.inv_mass));
        var drift = vec3f();
        if plane.state >= CLOSED_CONTACT {
            let contact = linearize_plane(plane, mobility, newton);
            let share = contact.stiffness * plane.inv_mass;
            let pushed = plane.force * plane.inv_mass;
            mobility -= share * plane.inv_mass;
            drift = pushed - share * (contact.error + pushed);
        }
        store_matrix(state + MOBILITY, mobility);
        scratch[state + DRIFT] = vec4(drift, 0.0);
    }
    let force = load_spatial(state + PULLS)[0] + guessed_forces(state)[0];
    let shift = vec4(scratch[state + DRIFT].xyz + load_matrix(state + MOBILITY) * force, 0.0);
    scratch[state + SHIFT] = shift;
    scratch[state + RESPONSE_SHIFT] = shift;
    store_matrix(state + RESPONSE_MOBILITY, load_matrix(state + MOBILITY));
}

fn pinched_at(chain: Chain, index: u32) -> f32 {
    return count_if_pinched(node_state(chain, index) + VERTEX_PLANE) + count_if_pinched(node_state(chain, index) + LINK_PLANE);
}

// Guesses the contacts' forces from the tensions, and counts those on dynamic obstacles.
fn begin_contacts(chain: Chain) -> f32 {
    var dynamic_contacts = 0.0;
    var pinched = 0.0;
    for (var i = 0u; i < chain.count; i++) {
        let state = node_state(chain, i);
        if pinched_at(chain, i) == 0.0 {
            pinched = 0.0;
        } else if pinched == 0.0 {
            for (var next = i; next < chain.count && pinched_at(chain, next) > 0.0; next++) {
                pinched += pinched_at(chain, next);
            }
        }
        let force = link_force(state);
        let beyond = link_force(node_state(chain, read_chain_node(chain.nodes, i).parent));
        let pulls = mat2x3(load_spatial(state + PULLS)[0] + force, beyond - force);
        begin_plane(state + VERTEX_PLANE, pulls, pinched);
        begin_plane(state + LINK_PLANE, pulls, pinched);
        dynamic_contacts += count_if_dynamic(state + VERTEX_PLANE) + count_if_dynamic(state + LINK_PLANE);
        if i + 1u < chain.count {
            pull_parent(chain, i);
        }
    }
    return dynamic_contacts;
}

// The forward elimination of the block Thomas algorithm.
fn eliminate(chain: Chain, newton: Round) {
    for (var i = 0u; i + 1u < chain.count; i++) {
        let node = read_chain_node(chain.nodes, i);
        let state = node_state(chain, i);
        let parent = node_state(chain, node.parent);
        if !follows_child(chain, i) {
            open_response(state, newton);
        }
        if node.is_first_child {
            open_response(parent, newton);
        }
        let link = load_link(state);
        let near = load_matrix(state + RESPONSE_MOBILITY);
        let far = load_matrix(parent + RESPONSE_MOBILITY);
        let shift = scratch[state + RESPONSE_SHIFT].xyz;
        let next_shift = scratch[parent + RESPONSE_SHIFT].xyz;
        let has_contact = plane_state(state + LINK_PLANE) >= CLOSED_CONTACT;
        let rocking = select(0.0, ROCKING, has_contact);
        let stretched = link.length + (link.alpha_tilde + link.slack) * link.multiplier;
        let constraint = (link.span - link.gradient * stretched) + (next_shift - shift) - rejected(link.span, link.gradient) * rocking;
        let stiffness = link_stiffness(link, near + far, rocking);
        let change = stiffness * constraint;
        let carry = stiffness * far;
        store_matrix(state + CARRY, carry);
        scratch[state + CHANGE] = vec4(change, 0.0);
        var far_mobility = far - far * carry;
        var far_shift = next_shift - far * change;
        if has_contact {
            // This is the Schur complement of the link's block.
            let plane = load_active_plane(state + LINK_PLANE);
            let a = 1.0 - plane.share;
            let b = plane.share;
            let coupling = near * a - far * b;
            let transfer = stiffness * coupling;
            let contact = linearize_plane(plane, near * (a * a) + far * (b * b) - coupling * transfer, newton);
            let contact_change = -(contact.stiffness * (contact.error + shift * a + next_shift * b + coupling * change));
            let on_far = far * (transfer + diagonal(vec3(b)));
            let relief = contact.stiffness * (coupling * carry + far * b);
            far_mobility -= on_far * relief;
            far_shift += on_far * contact_change;
            scratch[state + CONTACT_CHANGE] = vec4(contact_change, 0.0);
            store_matrix(state + RELIEF, relief);
            store_matrix(state + TRANSFER, transfer);
        }
        store_matrix(parent + RESPONSE_MOBILITY, far_mobility);
        scratch[parent + RESPONSE_SHIFT] = vec4(far_shift, 0.0);
    }
}

// Back substitution. It leaves the whole force of a link's contact in `CONTACT_CHANGE`.
fn substitute(chain: Chain) {
    scratch[node_state(chain, chain.count - 1u) + GAINED_FORCE] = vec4f();
    for (var i = chain.count - 1u; i > 0u; i--) {
        let state = node_state(chain, i - 1u);
        let parent = node_state(chain, read_chain_node(chain.nodes, i - 1u).parent);
        let later = scratch[parent + GAINED_FORCE].xyz;
        var change = scratch[state + CHANGE].xyz + load_matrix(state + CARRY) * later;
        var contact_change = vec3f();
        if plane_state(state + LINK_PLANE) >= CLOSED_CONTACT {
            contact_change = scratch[state + CONTACT_CHANGE].xyz - load_matrix(state + RELIEF) * later;
            change -= load_matrix(state + TRANSFER) * contact_change;
            scratch[state + CONTACT_CHANGE] = vec4(load_active_plane(state + LINK_PLANE).force + contact_change, 0.0);
        }
        let on_ends = on_link_ends(state, change, contact_change);
        scratch[state + CHANGE] = vec4(change, 0.0);
        scratch[state + GAINED_FORCE] = vec4(on_ends[0], 0.0);
        scratch[parent + GAINED_FORCE] = vec4(later + on_ends[1], 0.0);
    }
}

// Takes a link's solution as its next guess, and returns whether it has converged. `stretch` is what the
// solution adds to its span.
fn improve_link(state: u32, stretch: vec3f) -> bool {
    var link = load_link(state);
    let change = scratch[state + CHANGE].xyz;
    scratch[state + FORCE] = vec4(link.gradient * link.multiplier + change, 0.0);
    let sideways = rejected(link.span + stretch, link.gradient);
    let growth = dot(change, link.gradient);
    let old = link.length + abs(link.multiplier) * link.weight;
    link.multiplier += growth;
    if link.slack == 0.0 && link.multiplier * link.weight < -BUCKLING * link.length {
        store_link(state, Link(link.span, link.length, link.gradient, 0.0, link.alpha_tilde, link.weight, link.weight));
        return false;
    }
    let has_tightened = link.slack > 0.0 && link.multiplier * link.weight > 1e-3 * link.length;
    link.slack = select(link.slack, 0.0, has_tightened);
    let trust = min(old / (link.length + abs(link.multiplier) * link.weight), 1.0);
    link.gradient = direction_or(link.gradient * link.length + sideways * trust, link.gradient);
    store_link(state, link);
    return !has_tightened && abs(growth) * link.weight <= 0.25 * old && dot(sideways, sideways) < 2e-4 * link.length * link.length;
}

// Takes Newton steps until one is as good as exact, but at least `min_rounds`. Returns whether any dynamic
// obstacle bears a force.
fn solve_chain_system(chain: Chain, min_rounds: u32) -> bool {
    var dynamic_contacts = begin_contacts(chain);
    var newton: Round;
    for (var count = 1u; count <= MAX_CHAIN_ROUNDS; count++) {
        newton = Round(dynamic_contacts + 1.0, count == MAX_CHAIN_ROUNDS);
        eliminate(chain, newton);
        substitute(chain);
        dynamic_contacts = 0.0;
        var is_exact = count >= min_rounds;
        for (var i = 0u; i < chain.count; i++) {
            let state = node_state(chain, i);
            let shift = solved_shift(state);
            scratch[state + SHIFT] = vec4(shift, 0.0);
            if i + 1u < chain.count {
                let stretch = solved_shift(node_state(chain, read_chain_node(chain.nodes, i).parent)) - shift;
                let at_contact = shift + stretch * load_active_plane(state + LINK_PLANE).share;
                is_exact &= improve_link(state, stretch);
                is_exact &= improve_plane(state + LINK_PLANE, scratch[state + CONTACT_CHANGE].xyz, at_contact, newton);
                pull_parent(chain, i);
            }
            let force = shift / max(load_active_plane(state + VERTEX_PLANE).inv_mass, TINY) - solved_pull(state);
            is_exact &= improve_plane(state + VERTEX_PLANE, force, shift, newton);
            dynamic_contacts += count_if_dynamic(state + VERTEX_PLANE) + count_if_dynamic(state + LINK_PLANE);
        }
        if is_exact {
            break;
        }
    }
    return newton.split_count > 1.0;
}
