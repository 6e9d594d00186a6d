// The constraint C = |middle vertex - centroid| - rest height, of Kelager, Niebe and Erleben, "A triangle
// bending constraint model for position-based dynamics", 2010. These are the true gradients: the paper's
// weights conserve momentum only for equal masses.
fn triangle_bend(corners: Corners, rest: f32) -> Linearized {
    const THIRD = 1.0 / 3.0;
    let height = ((corners[1].xyz - corners[0].xyz) + (corners[1].xyz - corners[2].xyz)) * THIRD;
    let span = sqrt(dot(height, height));
    let at_ends = -height * THIRD;
    let weight = (corners[0].w + 4.0 * corners[1].w + corners[2].w) * (THIRD * THIRD);
    let constraint = span - rest;
    let gradients = array(at_ends, -2.0 * at_ends, at_ends, vec3f());
    return Linearized(constraint, gradients, span, weight);
}
