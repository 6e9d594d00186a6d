// Measures the strain of sampled edges, with a thread for each group of samples.

// An item is a body's first point, the group's address in `shapes`, its size, and where in `scratch`
// the sum and the largest of its strains go. A sample is two slots and one over a length.
fn measure_strain(index: u32) {
    let item = lists[dispatch.first_job + index];
    var sum = 0.0;
    var largest = 0.0;
    for (var at = item.y; at < item.y + 3u * item.z; at += 3u) {
        let a = points[item.x + shapes[at]];
        let b = points[item.x + shapes[at + 1u]];
        let strain = select(0.0, abs(distance(a.xyz, b.xyz) * bitcast<f32>(shapes[at + 2u]) - 1.0), a.w + b.w > 0.0);
        sum += strain;
        largest = max(largest, strain);
    }
    scratch[item.w] = vec4(sum, largest, 0.0, 0.0);
}
