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

fn rigid_mobility(index: u32) -> Mobility {
    return mobility_of(rigid_at(index), matrix_of(load_motion(index, NOW).rotation), vec4f(), mat3x3f());
}

// The inverse mass matrix of the point at `lever`.
fn point_mobility(mobility: Mobility, lever: vec3f) -> mat3x3f {
    return mat3x3(
        at_point(response_at(mobility, lever, vec3(1.0, 0.0, 0.0)), lever),
        at_point(response_at(mobility, lever, vec3(0.0, 1.0, 0.0)), lever),
        at_point(response_at(mobility, lever, vec3(0.0, 0.0, 1.0)), lever),
    );
}

fn condensed_from(gap: vec3f, compliance: mat3x3f, inv_mass: f32) -> Condensed {
    let scale = 1.0 / (inv_mass + compliance[0].x + compliance[1].y + compliance[2].z);
    return Condensed(gap, compliance, inverse_or_zero((compliance + diagonal(vec3(inv_mass))) * scale) * scale);
}

// `condensed_joint` is twice the ball joint's index, plus which of its ends is the vertex. `other` is the
// mass-splitting count at a dynamic rigid body, and otherwise the inverse mass of the other end.
fn condensed(condensed_joint: u32, other: f32, inv_mass: f32) -> Condensed {
    let joint = ball_joint_at(condensed_joint / 2u);
    let anchor = anchor_of(joint);
    var compliance = diagonal(vec3(min(joint.alpha_tilde + select(other, 0.0, is_loaded(joint)), 1e30)));
    if is_loaded(joint) {
        compliance += other * point_mobility(rigid_mobility(joint.rigid), anchor[1]);
    }
    return condensed_from(gap_of(joint, anchor) * select(1.0, -1.0, condensed_joint % 2u == 1u), compliance, inv_mass);
}

// In a projection a dynamic target has unit mass, like the vertices, and any other stays put.
fn condensed_on_chain(node: ChainNode, inv_mass: f32) -> Condensed {
    if !projects_chains() {
        return condensed(node.condensed_joint, node.other, inv_mass);
    }
    let joint = ball_joint_at(node.condensed_joint / 2u);
    var compliance = mat3x3f();
    if is_loaded(joint) {
        compliance = point_mobility(rigid_mobility(joint.rigid), anchor_of(joint)[1]) * (node.other * rigid_at(joint.rigid).mass);
    }
    return condensed_from(vec3f(), compliance, inv_mass);
}

fn pull_corner(vertex: u32, pull: vec3f, weight: f32) {
    if weight != 0.0 && !projects_chains() {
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
    if is_loaded(joint) && is_sane_force(pull) {
        let mass = select(1.0, rigid_at(joint.rigid).mass, projects_chains());
        push_rigid(joint.rigid, Spatial(pull, cross(anchor_of(joint)[1], pull)) * mass);
    }
}
