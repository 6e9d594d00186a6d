// A tie at a chain's vertex, through which the chain feels the mass of what it carries.

// A vertex and its tie.
struct Condensed {
    // From the anchor to the vertex.
    gap: vec3f,
    // How far the tie and its target yield to a force.
    give: mat3x3f,
    // The inverse of that plus the vertex's inverse mass.
    stiffness: mat3x3f,
}

fn is_loaded(ball_joint: BallJoint) -> bool {
    return ball_joint.rigid != NONE && rigid_at(ball_joint.rigid).mass > 0.0;
}

fn load_mobility(ball_joint: BallJoint) -> Mobility {
    return mobility_of(rigid_at(ball_joint.rigid), turn_of(load_motion(ball_joint.rigid, NOW).versor), vec4f(), mat3x3f());
}

// `condensed_joint` is twice the tie's index, plus which of its ends is the vertex. `other` is the crowd at a
// dynamic rigid, and else the inverse mass of the other end.
fn condensed(condensed_joint: u32, other: f32, inv_mass: f32) -> Condensed {
    let ball_joint = ball_joint_at(condensed_joint / 2u);
    let anchor = anchor_of(ball_joint);
    var give = diagonal(vec3(min(ball_joint.softness + select(other, 0.0, is_loaded(ball_joint)), 1e30)));
    if is_loaded(ball_joint) {
        let mobility = load_mobility(ball_joint);
        give += other * mat3x3(
            at_point(answer_at(mobility, anchor[1], vec3(1.0, 0.0, 0.0)), anchor[1]),
            at_point(answer_at(mobility, anchor[1], vec3(0.0, 1.0, 0.0)), anchor[1]),
            at_point(answer_at(mobility, anchor[1], vec3(0.0, 0.0, 1.0)), anchor[1]),
        );
    }
    let scale = 1.0 / (inv_mass + give[0].x + give[1].y + give[2].z);
    let stiffness = inverse_or_zero((give + diagonal(vec3(inv_mass))) * scale) * scale;
    return Condensed(gap_of(ball_joint, anchor) * select(1.0, -1.0, condensed_joint % 2u == 1u), give, stiffness);
}

fn pull_corner(vertex: u32, pull: vec3f, weight: f32) {
    if weight != 0.0 {
        points[vertex] += vec4(pull * (abs(weight) * points[vertex].w), 0.0);
    }
}

fn pull_target(condensed_joint: u32, pull: vec3f) {
    let ball_joint = ball_joint_at(condensed_joint / 2u);
    let other = ball_joint.address + 2u * (1u - condensed_joint % 2u);
    let weights = list_floats(other + 1u);
    pull_corner(lists[other].x, pull, weights.x);
    pull_corner(lists[other].y, pull, weights.y);
    pull_corner(lists[other].z, pull, weights.z);
    pull_corner(lists[other].w, pull, weights.w);
    // One from 2^89 on comes from a chain that is blowing up.
    if is_loaded(ball_joint) && (bitcast<u32>(dot(pull, pull)) & 0x7fffffffu) < 0x6c000000u {
        let rigid = rigid_at(ball_joint.rigid);
        let wrench = Screw(pull, cross(anchor_of(ball_joint)[1], pull));
        let swing = answer(load_mobility(ball_joint), wrench, rigid.support_points, rigid.h * rigid.h);
        disturb(ball_joint.rigid, rigid, swing, swing * (1.0 / rigid.h));
        store_motion(ball_joint.rigid, SEEN, load_motion(ball_joint.rigid, NOW));
    }
}
