fn volume(corners: Corners, rest: f32) -> Linear {
    let ab = corners[1].xyz - corners[0].xyz;
    let ac = corners[2].xyz - corners[0].xyz;
    let ad = corners[3].xyz - corners[0].xyz;
    let at_b = cross(ac, ad);
    let at_c = cross(ad, ab);
    let at_d = cross(ab, ac);
    let error = dot(at_d, ad) - 6.0 * rest;
    return from_gradients(error, array(-(at_b + at_c + at_d), at_b, at_c, at_d), corners);
}
