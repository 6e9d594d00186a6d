// Reductions over a workgroup. Their results do not depend on the order in which its threads run.

const HALF_THREADS = THREADS / 2u;

// Half as many as there are threads, since a full tile leaves only 1 KiB.
var<workgroup> partial_sums: array<f32, HALF_THREADS>;
var<workgroup> maxima: array<atomic<u32>, 8>;

fn sum_over_group(lane: u32, term: f32) -> f32 {
    if lane >= HALF_THREADS {
        partial_sums[lane - HALF_THREADS] = term;
    }
    workgroupBarrier();
    if lane < HALF_THREADS {
        partial_sums[lane] += term;
    }
    for (var width = HALF_THREADS / 2u; width > 0u; width /= 2u) {
        workgroupBarrier();
        if lane < width {
            partial_sums[lane] += partial_sums[lane + width];
        }
    }
    workgroupBarrier();
    let sum = partial_sums[0];
    workgroupBarrier();
    return sum;
}

// The bounds, top speed and finiteness of some vertices. Every component merges by taking the larger.
struct Summary {
    // Minus the lowest corner, and the top speed squared.
    low: vec4f,
    // The highest corner, and 1 if anything is not finite.
    high: vec4f,
}

const EMPTY = Summary(vec4(-HUGE, -HUGE, -HUGE, 0.0), vec4(-HUGE, -HUGE, -HUGE, 0.0));

fn merged(a: Summary, b: Summary) -> Summary {
    return Summary(max(a.low, b.low), max(a.high, b.high));
}

fn summary_of(vertex: Vertex) -> Summary {
    let speed_squared = dot(vertex.velocity, vertex.velocity);
    // By bit pattern, since Metal's compiler assumes that no NaN exists. The limit is 2^127 and not
    // infinity, so that it cannot know the test for what it is.
    let bits = bitcast<u32>(dot(vertex.position, vertex.position) + speed_squared);
    if (bits & 0x7fffffffu) >= 0x7f000000u {
        return Summary(EMPTY.low, vec4(EMPTY.high.xyz, 1.0));
    }
    return Summary(vec4(-vertex.position, speed_squared), vec4(vertex.position, 0.0));
}

fn is_finite(summary: Summary) -> bool {
    return summary.high.w == 0.0;
}

// May be called once in a kernel.
fn summary_over_group(lane: u32, summary: Summary) -> Summary {
    if lane < 8u {
        atomicStore(&maxima[lane], 0u);
    }
    workgroupBarrier();
    raise_maxima(0u, summary.low);
    raise_maxima(4u, summary.high);
    workgroupBarrier();
    return Summary(load_maxima(0u), load_maxima(4u));
}

const SIGN = vec4(0x80000000u);

// There are no float atomics, so floats are mapped to integers of the same order.
fn raise_maxima(first: u32, values: vec4f) {
    let bits = bitcast<vec4u>(values);
    let keys = select(bits | SIGN, ~bits, bits >= SIGN);
    atomicMax(&maxima[first], keys.x);
    atomicMax(&maxima[first + 1u], keys.y);
    atomicMax(&maxima[first + 2u], keys.z);
    atomicMax(&maxima[first + 3u], keys.w);
}

fn load_maxima(first: u32) -> vec4f {
    let keys = vec4(
        atomicLoad(&maxima[first]), atomicLoad(&maxima[first + 1u]),
        atomicLoad(&maxima[first + 2u]), atomicLoad(&maxima[first + 3u]),
    );
    return bitcast<vec4f>(select(~keys, keys ^ SIGN, keys >= SIGN));
}

// Writes a body's report. The serial shows the host that the step ran, and is negative if it was undone.
fn report(body_index: u32, summary: Summary) {
    let serial = select(-dispatch.serial, dispatch.serial, is_finite(summary));
    scratch[2u * body_index] = summary.low;
    scratch[2u * body_index + 1u] = vec4(summary.high.xyz, serial);
}
