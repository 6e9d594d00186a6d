// The active-set contact of a chain's vertex with its cached plane, as on the CPU. It takes two vectors of
// `scratch`: the normal and the gap, and then the inverse mass and whether the contact is active.

// Returns whether the vertex has a plane.
fn find_active_plane(body: Body, slot: u32, at: u32) -> bool {
    let vertex = load_with_plane(body, slot);
    if vertex.plane.w == NO_PLANE.w {
        return false;
    }
    let gap = max(dot(vertex.plane.xyz, vertex.position) - vertex.plane.w, 0.0);
    scratch[at] = vec4(vertex.plane.xyz, gap);
    scratch[at + 1u] = vec4(vertex.inv_mass, f32(gap < BEARING_SLOP), 0.0, 0.0);
    return true;
}

// Sets how the vertex moves under a force, and without one.
fn free_on_active_plane(state: u32) {
    let plane = scratch[state + ACTIVE_PLANE];
    let normal = plane.xyz * scratch[state + ACTIVE_PLANE + 1u].y;
    let along = mat3x3(normal * normal.x, normal * normal.y, normal * normal.z);
    store_matrix(state + MOBILITY, (diagonal(vec3(1.0)) - along) * scratch[state + ACTIVE_PLANE + 1u].x);
    scratch[state + DRIFT] = vec4(normal * -plane.w, 0.0);
}

// Returns whether `force` on the vertex agrees with its contact's being active or not. If not, flips that.
fn check_active_plane(state: u32, force: vec3f) -> bool {
    let plane = scratch[state + ACTIVE_PLANE];
    let contact = scratch[state + ACTIVE_PLANE + 1u];
    let height = plane.w + dot(plane.xyz, force) * contact.x;
    if contact.x == 0.0 || select(height >= -BEARING_SLOP, height <= BEARING_SLOP, contact.y > 0.0) {
        return true;
    }
    scratch[state + ACTIVE_PLANE + 1u].y = 1.0 - contact.y;
    free_on_active_plane(state);
    return false;
}
