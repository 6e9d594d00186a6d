// A tie at a chain's vertex, through which the chain feels the mass of what it carries.

// A vertex and its tie.
struct Hitched {
    // From the anchor to the vertex.
    gap: vec3f,
    // How far the tie and its target yield to a force.
    give: mat3x3f,
    // The inverse of that plus the vertex's inverse mass.
    stiffness: mat3x3f,
}

fn is_loaded(tie: Tie) -> bool {
    return tie.rigid != NONE && rigid_at(tie.rigid).mass > 0.0;
}

fn load_mobility(tie: Tie) -> Mobility {
    return mobility_of(rigid_at(tie.rigid), turn_of(load_motion(tie.rigid, NOW).versor), vec4f(), mat3x3f());
}

// `hitch` is twice the tie's index, plus which of its ends is the vertex. `other` is the crowd at a
// dynamic rigid, and else the inverse mass of the other end.
fn hitched(hitch: u32, other: f32, inv_mass: f32) -> Hitched {
    let tie = tie_at(hitch / 2u);
    let anchor = anchor_of(tie);
    var give = diagonal(vec3(min(tie.softness + select(other, 0.0, is_loaded(tie)), 1e30)));
    if is_loaded(tie) {
        let mobility = load_mobility(tie);
        give += other * mat3x3(
            at_point(answer_at(mobility, anchor[1], vec3(1.0, 0.0, 0.0)), anchor[1]),
            at_point(answer_at(mobility, anchor[1], vec3(0.0, 1.0, 0.0)), anchor[1]),
            at_point(answer_at(mobility, anchor[1], vec3(0.0, 0.0, 1.0)), anchor[1]),
        );
    }
    let scale = 1.0 / (inv_mass + give[0].x + give[1].y + give[2].z);
    let stiffness = inverse_or_zero((give + diagonal(vec3(inv_mass))) * scale) * scale;
    return Hitched(gap_of(tie, anchor) * select(1.0, -1.0, hitch % 2u == 1u), give, stiffness);
}

fn pull_corner(vertex: u32, pull: vec3f, weight: f32) {
    if weight != 0.0 {
        points[vertex] += vec4(pull * (abs(weight) * points[vertex].w), 0.0);
    }
}

fn pull_target(hitch: u32, pull: vec3f) {
    let tie = tie_at(hitch / 2u);
    let other = tie.address + 2u * (1u - hitch % 2u);
    let weights = list_floats(other + 1u);
    pull_corner(lists[other].x, pull, weights.x);
    pull_corner(lists[other].y, pull, weights.y);
    pull_corner(lists[other].z, pull, weights.z);
    pull_corner(lists[other].w, pull, weights.w);
    // One from 2^89 on comes from a chain that is blowing up.
    if is_loaded(tie) && (bitcast<u32>(dot(pull, pull)) & 0x7fffffffu) < 0x6c000000u {
        let rigid = rigid_at(tie.rigid);
        let wrench = Screw(pull, cross(anchor_of(tie)[1], pull));
        let swing = answer(load_mobility(tie), wrench, rigid.footings, rigid.h * rigid.h);
        disturb(tie.rigid, rigid, swing, swing * (1.0 / rigid.h));
        store_motion(tie.rigid, SEEN, load_motion(tie.rigid, NOW));
    }
}
