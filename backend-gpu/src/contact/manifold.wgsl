// One vertex's contact manifold, and its solver. The CPU's manifold.rs gives the reasons.

const NO_DEPTH = -1e30;

struct Contact {
    obstacle: u32,
    is_sensor: bool,
    weight: f32,
    normal: vec3f,
    point: vec3f,
    slip: vec3f,
    surface: vec3f,
    impulse_scale: f32,
    // The position and velocity changes that it needs along the normal.
    bias: vec2f,
    // The first of those for the vertex alone. It is `NO_DEPTH` if only its faces have been hit.
    vertex_depth: f32,
    contact_material: vec3f,
    // The normal position and velocity changes so far. Then friction's change of velocity, and its limit.
    normal_change: vec2f,
    friction: vec3f,
    limit: f32,
    // Whether `solve_contacts` may still change them.
    is_open: bool,
}

var<private> contacts: array<Contact, MAX_MANIFOLD_CONTACTS>;
var<private> contact_count: u32;

fn change_of(contact: Contact, h: f32) -> mat2x3f {
    return mat2x3(contact.normal * contact.normal_change.x + contact.friction * h, contact.normal * contact.normal_change.y + contact.friction);
}

fn rank_of(contact: Contact) -> f32 {
    return select(contact.bias.x, -HUGE, contact.is_sensor);
}

// `alike` is the least cosine at which it merges with the hits of faces.
fn add_contact(fresh: Contact, has_manifolds: bool, alike: f32) {
    var rival = 0u;
    var has_twin = false;
    for (var i = 0u; i < contact_count && !has_twin; i++) {
        let old = contacts[i];
        has_twin = old.obstacle == fresh.obstacle && (!has_manifolds || dot(old.normal, fresh.normal) > select(ALIKE, alike, old.vertex_depth == NO_DEPTH));
        rival = select(rival, i, has_twin || rank_of(old) < rank_of(contacts[rival]));
    }
    var kept = contacts[rival];
    if has_twin && has_manifolds {
        kept.weight += fresh.weight;
        let share = fresh.weight / kept.weight;
        kept.normal = normalize(kept.normal + (fresh.normal - kept.normal) * share);
        kept.point += (fresh.point - kept.point) * share;
        kept.slip += (fresh.slip - kept.slip) * share;
        kept.surface += (fresh.surface - kept.surface) * share;
        kept.impulse_scale += (fresh.impulse_scale - kept.impulse_scale) * share;
        kept.bias = max(kept.bias, fresh.bias);
        kept.vertex_depth = max(kept.vertex_depth, fresh.vertex_depth);
    } else if !has_twin && contact_count < MAX_MANIFOLD_CONTACTS - 1u {
        rival = contact_count;
        contact_count++;
        kept = fresh;
    } else if rank_of(fresh) > rank_of(kept) {
        kept = fresh;
    }
    contacts[rival] = kept;
}

// Solves the open contacts by projected Gauss-Seidel, as if their obstacles were static. Returns the vertex's
// position and velocity changes.
fn solve_contacts(h: f32) -> mat2x3f {
    var total: mat2x3f;
    var open = 0u;
    for (var i = 0u; i < contact_count; i++) {
        total += change_of(contacts[i], h);
        open += u32(contacts[i].is_open);
    }
    for (var visit = 0u; visit < select(1u, MANIFOLD_ITERATIONS, open > 1u) * contact_count; visit++) {
        let old = contacts[visit % contact_count];
        if !old.is_open {
            continue;
        }
        var next = old;
        next.normal_change = max(old.normal_change + old.bias - old.normal * total, vec2f());
        let slip = old.slip + total[1];
        let wanted = old.friction - rejected(slip, old.normal);
        let sticks = length(wanted) <= old.contact_material.y * next.normal_change.y;
        next.limit = select(old.contact_material.x, old.contact_material.y, sticks) * next.normal_change.y;
        next.friction = select(direction_or(wanted, vec3f()) * next.limit, wanted, sticks);
        total += change_of(next, h) - change_of(old, h);
        contacts[visit % contact_count] = next;
    }
    return total;
}
