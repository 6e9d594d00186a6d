// The distance constraint, C = |b - a| - rest length. See Müller, Heidelberger, Hennix and Ratcliff, "Position
// based dynamics", 2007.
fn edge(corners: Corners, rest: f32) -> Linearized {
    let along = corners[1].xyz - corners[0].xyz;
    let span = sqrt(dot(along, along));
    let constraint = span - rest;
    let gradients = array(-along, along, vec3f(), vec3f());
    return Linearized(constraint, gradients, span, corners[0].w + corners[1].w);
}
