// Four rows of the core's `SkinLimits`, for one vertex. A row of 16 takes four entries of the lists.
fn skin_limits(body: Body, slot: u32, first_row: u32) -> vec4f {
    let at = body.skin + slot / 16u * 48u + first_row * 4u + slot / 4u % 4u;
    let part = slot % 4u;
    return vec4(list_floats(at)[part], list_floats(at + 4u)[part], list_floats(at + 8u)[part], list_floats(at + 12u)[part]);
}

// Keeps a skinned vertex near its target at the end of `substep`, and out of its backstop.
fn held_to_skin(body: Body, slot: u32, substep: u32, free: vec3f) -> vec3f {
    if body.skin == NONE {
        return free;
    }
    let start = skin_limits(body, slot, 0u);
    let end = skin_limits(body, slot, 4u);
    let backstop = skin_limits(body, slot, 8u);
    let left = f32(body.substeps - 1u - substep) / f32(body.substeps);
    let goal = end.xyz + (start.xyz - end.xyz) * left;
    let normal = backstop.xyz;
    var offset = free - goal;
    var position = free;

    // The square of the radius, less that of the distance from the centre, without their large terms.
    let centre = end.w + backstop.w;
    let room = end.w * (end.w + 2.0 * backstop.w);
    let inside = -(dot(offset, offset) + 2.0 * centre * dot(offset, normal) + room);
    if backstop.w > 0.0 && inside > 0.0 {
        let outwards = offset + normal * centre;
        offset += direction_or(outwards, normal) * (inside / (backstop.w + length(outwards)));
        position = goal + offset;
    }

    let limit_squared = start.w * start.w;
    if dot(offset, offset) > limit_squared {
        offset = direction_or(offset, vec3f()) * start.w;
        // That may have led back into the backstop. Then it goes to the circle where both limits meet.
        let lowest = min(-(limit_squared + room) / max(2.0 * centre, TINY), start.w);
        if backstop.w > 0.0 && dot(offset, normal) < lowest {
            let sideways = direction_or(rejected(offset, normal), vec3f());
            offset = normal * lowest + sideways * sqrt(max(limit_squared - lowest * lowest, 0.0));
        }
        position = goal + offset;
    }
    return position;
}

fn hold_to_skin(body: Body, slot: u32, substep: u32, before: Vertex) -> Vertex {
    var vertex = before;
    vertex.position = held_to_skin(body, slot, substep, vertex.position);
    if vertex.inv_mass == 0.0 {
        // Tethers look for pins among the predicted points, so this one becomes its own prediction.
        vertex.velocity += (vertex.position - vertex.predicted) * body.inv_h;
        vertex.predicted = vertex.position;
    }
    return vertex;
}
