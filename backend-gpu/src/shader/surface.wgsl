// The faces at a vertex, as surface.rs packs them. The kernel supplies `surface_point`.

// Twice the summed area vectors of the faces at a vertex.
fn doubled_area(surface: u32, first_vertex: u32, slot: u32) -> vec3f {
    let centre = surface_point(first_vertex, slot);
    let end = surface + surfaces[surface + 2u + slot];
    var area = vec3f();
    for (var at = surface + surfaces[surface + 1u + slot]; at < end; at += 2u) {
        let a = surface_point(first_vertex, surfaces[at]) - centre;
        let b = surface_point(first_vertex, surfaces[at + 1u]) - centre;
        area += cross(a, b);
    }
    return area;
}

// The gas's impulse on a vertex in one substep, for each unit of its doubled area. `cones` is the
// sum of position times doubled area over all vertices.
fn gas_push(body: Body, cones: f32) -> f32 {
    // A cone is a third of base times height, a face is met thrice, and areas are doubled.
    let enclosed = max(cones / 18.0, bitcast<f32>(surfaces[body.surface]));
    // A vertex takes a third of the force on each of its faces.
    return body.pressure / enclosed * body.h / 6.0;
}
