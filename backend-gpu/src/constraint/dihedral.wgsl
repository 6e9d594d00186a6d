// The dihedral bending constraint, C = angle - rest angle, with the gradients of Bridson, Marino and Fedkiw,
// "Simulation of clothing with folds and wrinkles", 2003.

const PI = 3.14159265358979;

// A wing tip's gradient is its face's normal over its height above the hinge. The hinge's ends take the
// opposite, split as by a lever, which conserves linear and angular momentum.
fn dihedral(corners: Corners, rest: f32) -> Linearized {
    let hinge = corners[1].xyz - corners[0].xyz;
    let ac = corners[2].xyz - corners[0].xyz;
    let ad = corners[3].xyz - corners[0].xyz;
    let normal_c = cross(hinge, ac);
    let normal_d = cross(ad, hinge);
    let span_squared = dot(hinge, hinge);
    let span = sqrt(span_squared);
    let angle = angle_of(span * dot(normal_d, ac), dot(normal_c, normal_d));

    let at_c = normal_c * (span / max(dot(normal_c, normal_c), TINY));
    let at_d = normal_d * (span / max(dot(normal_d, normal_d), TINY));
    let per_span_squared = 1.0 / max(span_squared, TINY);
    let towards_b = at_c * (dot(ac, hinge) * per_span_squared)
        + at_d * (dot(ad, hinge) * per_span_squared);
    let gradients = array(towards_b - (at_c + at_d), -towards_b, at_c, at_d);
    let constraint = short_way_round(angle - rest);
    return from_gradients(constraint, gradients, corners);
}

fn short_way_round(turn: f32) -> f32 {
    let wrapped = select(turn, turn - 2.0 * PI, turn > PI);
    return select(wrapped, wrapped + 2.0 * PI, wrapped < -PI);
}

// The CPU backend's polynomial for atan2, within 1e-6 rad. WGSL lets its `atan2` be 4,096 ulp off.
fn angle_of(y: f32, x: f32) -> f32 {
    let rise = abs(y);
    let run = abs(x);
    let t = min(rise, run) / max(max(rise, run), 1.17549435e-38);
    let t2 = t * t;
    let t4 = t2 * t2;
    let low = -0.33325395 + 0.19861858 * t2;
    let middle = -0.13398805 + 0.08216787 * t2;
    let high = -0.035519976 + 0.0073740375 * t2;
    var angle = t + (t * t2) * (low + t4 * (middle + t4 * high));
    angle = select(angle, PI / 2.0 - angle, run < rise);
    angle = select(angle, PI - angle, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

// As `Relaxation::for_kind`. A plain sweep has no compensation.
fn dihedral_relaxation(body: Body) -> vec2f {
    return select(body.relaxation, vec2(CALM_WEIGHT, CALM_WEIGHT - 0.5), body.relaxation.y > 0.0);
}
