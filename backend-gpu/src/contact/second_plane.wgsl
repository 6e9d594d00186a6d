// The plane of a contact that the cached plane does not cover, for soft contacts to push against. The CPU's
// second_plane.rs gives the reasons.
//
// A vertex has three vectors: the normal and the level in the first substep, the surface's velocity and the
// obstacle, and the contact material. The normal is zero if it has no such plane.

fn second_plane_address(body: Body, slot: u32) -> u32 {
    return body.second_planes + 3u * slot;
}

fn clear_second_plane(body: Body, slot: u32) {
    if body.second_planes != NONE {
        scratch[second_plane_address(body, slot)] = vec4f();
        scratch[second_plane_address(body, slot) + 1u] = vec4f();
    }
}

// The plane in this substep. One that is below it already is left to the contact pass.
fn second_plane(body: Body, slot: u32, position: vec3f) -> vec4f {
    if body.second_planes == NONE {
        return vec4f();
    }
    let plane = scratch[second_plane_address(body, slot)];
    let surface = scratch[second_plane_address(body, slot) + 1u].xyz;
    return vec4(plane.xyz, min(plane.w + dot(plane.xyz, surface) * body.h * f32(dispatch.substep), dot(plane.xyz, position)));
}

// Pushes a vertex back by `lift`, with friction.
fn rest_on_second_plane(body: Body, slot: u32, lift: f32, sunk: Vertex) -> Vertex {
    let at = second_plane_address(body, slot);
    let surface = scratch[at + 1u];
    var vertex = sunk;
    let change = plane_response(body, vec4(scratch[at].xyz, lift), scratch[at + 2u].xy, vertex.velocity - surface.xyz);
    vertex.position += change[0];
    vertex.velocity = change[1] + surface.xyz;
    if body.records != NONE {
        let point = vertex.position - scratch[at].xyz * obstacle_at(body, u32(surface.w)).clearance;
        mark_touched(body, u32(surface.w));
        record_contact(body, slot, u32(surface.w), point, scratch[at].xyz, (vertex.velocity - sunk.velocity) / vertex.inv_mass);
    }
    return vertex;
}
