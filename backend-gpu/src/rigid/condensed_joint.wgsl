// A ball joint that is condensed into a chain's system, so that the chain feels the mass that it carries.

struct Condensed {
    // From the anchor to the vertex.
    gap: vec3f,
    // The compliance of the joint and its target together.
    compliance: mat3x3f,
    // The inverse of that plus the vertex's inverse mass.
    stiffness: mat3x3f,
}

fn is_loaded(joint: BallJoint) -> bool {
    return joint.rigid != NONE && rigid_at(joint.rigid).mass > 0.0;
}

fn load_mobility(joint: BallJoint) -> Mobility {
    return mobility_of(rigid_at(joint.rigid), matrix_of(load_motion(joint.rigid, NOW).rotation), vec4f(), mat3x3f());
}

// `condensed_joint` is twice the ball joint's index, plus which of its ends is the vertex. `other` is the
// mass-splitting count at a dynamic rigid body, and otherwise the inverse mass of the other end.
fn condensed(condensed_joint: u32, other: f32, inv_mass: f32) -> Condensed {
    let joint = ball_joint_at(condensed_joint / 2u);
    let anchor = anchor_of(joint);
    var compliance = diagonal(vec3(min(joint.alpha_tilde + select(other, 0.0, is_loaded(joint)), 1e30)));
    if is_loaded(joint) {
        let mobility = load_mobility(joint);
        compliance += other * mat3x3(
            at_point(response_at(mobility, anchor[1], vec3(1.0, 0.0, 0.0)), anchor[1]),
            at_point(response_at(mobility, anchor[1], vec3(0.0, 1.0, 0.0)), anchor[1]),
            at_point(response_at(mobility, anchor[1], vec3(0.0, 0.0, 1.0)), anchor[1]),
        );
    }
    let scale = 1.0 / (inv_mass + compliance[0].x + compliance[1].y + compliance[2].z);
    let stiffness = inverse_or_zero((compliance + diagonal(vec3(inv_mass))) * scale) * scale;
    return Condensed(gap_of(joint, anchor) * select(1.0, -1.0, condensed_joint % 2u == 1u), compliance, stiffness);
}

fn pull_corner(vertex: u32, pull: vec3f, weight: f32) {
    if weight != 0.0 {
        points[vertex] += vec4(pull * (abs(weight) * points[vertex].w), 0.0);
    }
}

fn pull_target(condensed_joint: u32, pull: vec3f) {
    let joint = ball_joint_at(condensed_joint / 2u);
    var other = joint.second;
    if condensed_joint % 2u == 1u {
        other = joint.first;
    }
    pull_corner(other.vertices.x, pull, other.weights.x);
    pull_corner(other.vertices.y, pull, other.weights.y);
    pull_corner(other.vertices.z, pull, other.weights.z);
    pull_corner(other.vertices.w, pull, other.weights.w);
    // A pull whose square is 2^89 or more comes from a chain that is blowing up.
    if is_loaded(joint) && (bitcast<u32>(dot(pull, pull)) & 0x7fffffffu) < 0x6c000000u {
        let rigid = rigid_at(joint.rigid);
        let wrench = Spatial(pull, cross(anchor_of(joint)[1], pull));
        let response = response_to(load_mobility(joint), wrench, rigid.support_points, rigid.h * rigid.h);
        disturb(joint.rigid, rigid, response, response * (1.0 / rigid.h));
        store_motion(joint.rigid, SEEN, load_motion(joint.rigid, NOW));
    }
}
