// The true gradients. The paper's weights keep momentum only for equal masses.
fn triangle_bend(corners: Corners, rest: f32) -> Linear {
    const THIRD = 1.0 / 3.0;
    let height = ((corners[1].xyz - corners[0].xyz) + (corners[1].xyz - corners[2].xyz)) * THIRD;
    let span = sqrt(dot(height, height));
    let at_ends = -height * THIRD;
    let weight = (corners[0].w + 4.0 * corners[1].w + corners[2].w) * (THIRD * THIRD);
    return Linear(span - rest, array(at_ends, -2.0 * at_ends, at_ends, vec3f()), span, weight);
}
