// The planes of two contacts that the cached plane does not cover, for soft contacts to push against. The CPU's
// further_planes.rs gives the reasons.
//
// Each has four vectors: the normal and the level in the first substep, the surface's velocity and the obstacle,
// the contact material and the last substep that it holds for, and the lever on a dynamic collider. The normal is zero if there is no such plane.

fn further_plane_address(body: Body, slot: u32, index: u32) -> u32 {
    return body.further_planes + 8u * slot + 4u * index;
}

fn clear_further_planes(body: Body, slot: u32) {
    for (var i = 0u; i < 8u && body.further_planes != NONE; i++) {
        scratch[further_plane_address(body, slot, 0u) + i] = vec4f();
    }
}

// A plane in this substep. A vertex that is below it already is left to the contact pass.
fn further_plane(body: Body, slot: u32, index: u32, position: vec3f) -> vec4f {
    if body.further_planes == NONE || scratch[further_plane_address(body, slot, index) + 2u].w < f32(dispatch.substep) {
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
    let obstacle = obstacle_at(body, u32(surface.w));
    if any(obstacle.response != vec2f()) {
        let impulse = (before - vertex.velocity) / vertex.inv_mass;
        let linear = vec4(impulse, WHOLE_LOAD * length(impulse));
        let angular = vec4(cross(scratch[at + 3u].xyz, impulse), 0.0);
        add_to_sums(obstacle.rigid, 0u, mat4x4(vec4(impulse * body.h, linear.w), angular * body.h, linear, angular));
    }
    if body.records != NONE {
        let point = vertex.position - normal * obstacle.clearance;
        mark_touched(body, u32(surface.w));
        record_contact(body, slot, u32(surface.w), point, normal, (vertex.velocity - before) / vertex.inv_mass);
    }
    return vertex;
}
