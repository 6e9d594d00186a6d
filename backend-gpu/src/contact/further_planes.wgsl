// The planes of two contacts that the cached plane does not cover, for soft contacts to push against. The CPU's
// further_planes.rs gives the reasons.
//
// Each has three vectors: the normal and the level in the first substep, the surface's velocity and the obstacle,
// and the contact material. The normal is zero if there is no such plane.

fn further_plane_address(body: Body, slot: u32, index: u32) -> u32 {
    return body.further_planes + 6u * slot + 3u * index;
}

fn clear_further_planes(body: Body, slot: u32) {
    for (var i = 0u; i < 6u && body.further_planes != NONE; i++) {
        scratch[further_plane_address(body, slot, 0u) + i] = vec4f();
    }
}

// A plane in this substep. A vertex that is below it already is left to the contact pass.
fn further_plane(body: Body, slot: u32, index: u32, position: vec3f) -> vec4f {
    if body.further_planes == NONE {
        return vec4f();
    }
    let plane = scratch[further_plane_address(body, slot, index)];
    let surface = scratch[further_plane_address(body, slot, index) + 1u].xyz;
    return vec4(plane.xyz, min(plane.w + dot(plane.xyz, surface) * body.h * f32(dispatch.substep), dot(plane.xyz, position)));
}

// Gives friction to a vertex that a plane has pushed back by `lift`, and reports that load.
fn rest_on_further_plane(body: Body, slot: u32, index: u32, lift: f32, lifted: Vertex) -> Vertex {
    if lift <= 0.0 {
        return lifted;
    }
    let at = further_plane_address(body, slot, index);
    let normal = scratch[at].xyz;
    let surface = scratch[at + 1u];
    var vertex = lifted;
    let before = vertex.velocity - normal * (lift * body.inv_h);
    let change = plane_response(body, vec4(normal, lift), scratch[at + 2u].xy, before - surface.xyz, true);
    vertex.position += change[0] - normal * lift;
    vertex.velocity = change[1] + surface.xyz;
    if body.records != NONE {
        let point = vertex.position - normal * obstacle_at(body, u32(surface.w)).clearance;
        mark_touched(body, u32(surface.w));
        record_contact(body, slot, u32(surface.w), point, normal, (vertex.velocity - before) / vertex.inv_mass);
    }
    return vertex;
}
