// Vertex contacts: one plane for each vertex, found once a step and enforced every substep.

const NO_PLANE = vec4f(0.0, 0.0, 0.0, -HUGE);

fn with_nearest_plane(body: Body, loose: Vertex) -> Vertex {
    var vertex = loose;
    var nearest = HUGE;
    for (var i = 0u; i < body.obstacles.count; i++) {
        let surface = nearest_on_obstacle(obstacle_at(body, i), vertex.position);
        if surface.distance < nearest && vertex.inv_mass > 0.0 {
            nearest = surface.distance;
            let level = dot(surface.normal, vertex.position) - nearest + body.vertex_radius;
            vertex.plane = vec4(surface.normal, level);
            vertex.obstacle = i;
        }
    }
    return vertex;
}

// Pushes a vertex out of its plane. `approach` is its velocity from before the constraints.
fn resolve_contact(body: Body, unresolved: Vertex, approach: vec3f) -> Vertex {
    var vertex = unresolved;
    let normal = vertex.plane.xyz;
    let depth = vertex.plane.w - dot(normal, vertex.position);
    if depth > 0.0 {
        let obstacle = obstacle_at(body, vertex.obstacle);
        let sliding = vertex.velocity - normal * dot(normal, vertex.velocity);
        let braking = obstacle.friction * depth * body.frequency;
        let kept = max(1.0 - braking / max(length(sliding), TINY), 0.0);
        // Slower than two substeps of falling, a vertex does not bounce, or it would never settle.
        let impact = -dot(normal, approach);
        let bounces = impact > 2.0 * length(body.acceleration * body.h);
        vertex.position += normal * depth;
        vertex.velocity = sliding * kept + normal * select(0.0, obstacle.restitution * impact, bounces);
    }
    return vertex;
}
