// A tetrahedron's volume constraint, C = 6 (V - rest volume). See Bender, Müller and Macklin, "A survey on
// position based dynamics", 2017.
fn volume(corners: Corners, rest: f32) -> Linearized {
    let ab = corners[1].xyz - corners[0].xyz;
    let ac = corners[2].xyz - corners[0].xyz;
    let ad = corners[3].xyz - corners[0].xyz;
    let at_b = cross(ac, ad);
    let at_c = cross(ad, ab);
    let at_d = cross(ab, ac);
    let constraint = dot(at_d, ad) - 6.0 * rest;
    let gradients = array(-(at_b + at_c + at_d), at_b, at_c, at_d);
    return from_gradients(constraint, gradients, corners);
}
