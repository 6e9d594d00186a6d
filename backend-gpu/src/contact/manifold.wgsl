// All that touches one vertex, and the move that satisfies it. The CPU's manifold.rs gives the reasons.

const MAX_CONTACTS = 5u;
const ROUNDS = 6u;
const ALIKE = 0.9;

struct Contact {
    obstacle: u32,
    is_sensor: bool,
    weight: f32,
    normal: vec3f,
    point: vec3f,
    slip: vec3f,
    impulse_scale: f32,
    // The move and the added velocity that it asks for, along the normal.
    asked: vec2f,
    contact_material: vec3f,
    // What it gets of those, and the same along the surface.
    given: vec2f,
    back: vec3f,
    drag: vec3f,
    // Whether `solve_contacts` may change that.
    is_open: bool,
}

var<private> contacts: array<Contact, MAX_CONTACTS>;
var<private> contact_count: u32;

fn change_of(contact: Contact) -> mat2x3f {
    return mat2x3(contact.normal * contact.given.x + contact.back, contact.normal * contact.given.y + contact.drag);
}

fn rank_of(contact: Contact) -> f32 {
    return select(contact.asked.x, -HUGE, contact.is_sensor);
}

fn add_contact(fresh: Contact, has_manifolds: bool) {
    var rival = 0u;
    var has_twin = false;
    for (var i = 0u; i < contact_count && !has_twin; i++) {
        let old = contacts[i];
        has_twin = old.obstacle == fresh.obstacle && (!has_manifolds || dot(old.normal, fresh.normal) > ALIKE);
        rival = select(rival, i, has_twin || rank_of(old) < rank_of(contacts[rival]));
    }
    var kept = contacts[rival];
    if has_twin && has_manifolds {
        kept.weight += fresh.weight;
        let share = fresh.weight / kept.weight;
        kept.normal = normalize(kept.normal + (fresh.normal - kept.normal) * share);
        kept.point += (fresh.point - kept.point) * share;
        kept.slip += (fresh.slip - kept.slip) * share;
        kept.impulse_scale += (fresh.impulse_scale - kept.impulse_scale) * share;
        kept.asked = max(kept.asked, fresh.asked);
    } else if !has_twin && contact_count < MAX_CONTACTS - 1u {
        rival = contact_count;
        contact_count++;
        kept = fresh;
    } else if rank_of(fresh) > rank_of(kept) {
        kept = fresh;
    }
    contacts[rival] = kept;
}

// Answers the open contacts as if their obstacles could not move, and returns the vertex's move and
// change of velocity.
fn solve_contacts(h: f32) -> mat2x3f {
    var total: mat2x3f;
    var open = 0u;
    for (var i = 0u; i < contact_count; i++) {
        total += change_of(contacts[i]);
        open += u32(contacts[i].is_open);
    }
    for (var turn = 0u; turn < select(1u, ROUNDS, open > 1u) * contact_count; turn++) {
        let old = contacts[turn % contact_count];
        if !old.is_open {
            continue;
        }
        var own = old;
        own.given = max(old.given + old.asked - old.normal * total, vec2f());
        let slip = old.slip + total[1];
        let wanted = old.drag - (slip - old.normal * dot(old.normal, slip));
        let sticks = length(wanted) <= old.contact_material.y * own.given.y;
        own.drag = select(direction_or(wanted, vec3f()) * (old.contact_material.x * own.given.y), wanted, sticks);
        own.back = select(vec3f(), own.drag * h, sticks);
        total += change_of(own) - change_of(old);
        contacts[turn % contact_count] = own;
    }
    return total;
}
