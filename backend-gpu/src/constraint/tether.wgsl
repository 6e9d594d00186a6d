// Tethers move one vertex each, so they are solved in the vertex pass. tether.rs packs them, and
// the kernel supplies `anchor_point`.

fn solve_tethers(body: Body, slot: u32, substep: u32, solved: vec4f) -> vec3f {
    var point = solved;
    let end = body.tethers + shapes[body.tethers + slot + 1u];
    for (var at = body.tethers + shapes[body.tethers + slot]; at < end; at += 4u) {
        let anchor_slot = shapes[at];
        let max_length = bitcast<f32>(shapes[at + 1u]);
        let anchor = anchor_point(body, anchor_slot, substep);
        var linear = edge(Corners(anchor, point, vec4f(), vec4f()), max_length);
        if anchor.w == 0.0 && linear.error > 0.0 {
            let damping = bitcast<f32>(shapes[at + 3u]);
            if damping > 0.0 {
                let starts = body.starts + parity_offset(body, substep);
                let began = distance(scratch[starts + anchor_slot].xyz, scratch[starts + slot].xyz);
                let growth = linear.error - max(began - max_length, 0.0);
                linear = damped(linear, damping * body.frequency, growth);
                linear.error = max(linear.error, 0.0);
            }
            let softness = bitcast<f32>(shapes[at + 2u]) * (body.frequency * body.frequency);
            let back = linear.directions[1] * (point.w * xpbd_step(linear, softness));
            point = vec4(displaced(body, slot, point.xyz, -back), point.w);
        }
    }
    return point.xyz;
}
