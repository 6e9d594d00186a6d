// Friction against vertices that rest on a collider, as in the CPU's grip.rs.
//
// A contact's grip is one vector: how its free side must move to stick, and the held side's friction on its
// collider. That has the sign of the free side's weights, and is 0 unless just one side is held.

// The static friction of a plane that a vertex rests on, or else 0. It has `slid` in the substep before.
fn resting_friction(plane: vec4f, friction: f32, position: vec3f, slid: vec3f, h: f32) -> f32 {
    let rests = any(plane.xyz != vec3f()) && dot(plane.xyz, position) < plane.w + SLOP && length(slid) < GRIP_SPEED * h;
    return select(0.0, friction, rests);
}

// `frictions` are the corners' own.
fn signed_grip(weights: vec4f, frictions: vec4f) -> f32 {
    let first = select(vec4(HUGE), frictions, weights > vec4f());
    let second = select(vec4(HUGE), frictions, weights < vec4f());
    let least = vec2(min(min(first.x, first.y), min(first.z, first.w)), min(min(second.x, second.y), min(second.z, second.w)));
    return select(least.y - least.x, 0.0, all(least > vec2f()));
}

// Takes the held side's moves out of a contact's `slip`, and puts in those of the substep before.
fn renew_grip(island: SoftIsland, at: u32, contact: SoftContact, now: mat4x4f, slip: vec3f) {
    let grip = scratch[at + 6u].w;
    if grip != 0.0 {
        let surplus = now - gather_four(island, contact.pair, START) - gather_four(island, contact.pair, DISPLACEMENT);
        let held = select(vec4f(), contact.weights, contact.weights * grip < vec4f());
        let moves = mat4x3(surplus[0].xyz, surplus[1].xyz, surplus[2].xyz, surplus[3].xyz);
        scratch[at + 6u] = vec4(moves * held - slip, grip);
    }
}

// Raises a friction impulse `across` the normal to what stops the free side, as far as the collider bears that under
// a `push`. `mobilities` are the corners' shares for each unit of the contact's `claim`.
fn raise_friction(at: u32, contact: SoftContact, mobilities: vec4f, claim: f32, across: vec3f, push: f32) -> vec3f {
    let grip = scratch[at + 6u];
    let mobility = dot(mobilities, select(vec4f(), vec4(1.0), contact.weights * grip.w > vec4f()));
    if mobility <= 0.0 || (dispatch.flags & RELAXES) != 0u {
        return across;
    }
    let wanted = rejected(contact.impulse + grip.xyz * (GRIP_RELAXATION * claim / max(mobility, TINY)), contact.normal);
    let size = max(length(wanted), TINY);
    let borne = abs(grip.w) * GRIP_SHARE * push;
    return select(across, wanted * min(borne / size, 1.0), size < borne || dot(across, wanted) < borne * size);
}
