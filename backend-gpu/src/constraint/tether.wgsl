// A tether is the constraint C = |x - anchor| - max length <= 0. See Kim, Chentanez and Müller-Fischer, "Long
// range attachments: a method to simulate inextensible clothing in computer games", 2012.
//
// It moves one vertex, so the vertex pass solves it. tether.rs packs it, and the kernel supplies
// `anchor_point`.

fn solve_tethers(body: Body, slot: u32, substep: u32, solved: vec4f) -> vec3f {
    var point = solved;
    let end = body.tethers + shapes[body.tethers + slot + 1u];
    for (var at = body.tethers + shapes[body.tethers + slot]; at < end; at += 4u) {
        let anchor_slot = shapes[at];
        let max_length = bitcast<f32>(shapes[at + 1u]);
        let anchor = anchor_point(body, anchor_slot, substep);
        var linearized = edge(Corners(anchor, point, vec4f(), vec4f()), max_length);
        if anchor.w == 0.0 && linearized.constraint > 0.0 {
            let damping = bitcast<f32>(shapes[at + 3u]);
            if damping > 0.0 {
                let starts = body.starts + parity_offset(body, substep);
                let began = distance(scratch[starts + anchor_slot].xyz, scratch[starts + slot].xyz);
                let growth = linearized.constraint - max(began - max_length, 0.0);
                linearized = damped(linearized, damping * body.inv_h, growth);
                linearized.constraint = max(linearized.constraint, 0.0);
            }
            let alpha_tilde = bitcast<f32>(shapes[at + 2u]) * (body.inv_h * body.inv_h);
            let multiplier = delta_lambda(linearized, alpha_tilde);
            let back = linearized.gradients[1] * (point.w * multiplier);
            point = vec4(displaced(body, slot, point.xyz, -back), point.w);
        }
    }
    return point.xyz;
}
