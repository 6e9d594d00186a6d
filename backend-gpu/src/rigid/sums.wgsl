// Banks of sixteen atomic sums for each rigid body. They are 128-bit integers in units of 2^-80, so the order of the
// additions changes no bit.

const LIMB = 4294967296.0;

// Each pinch has two banks, from this one on.
const PINCH_BANKS = 2u;

fn sum_address(rigid: u32, bank: u32, index: u32) -> u32 {
    return dispatch.tables.sums + 4u * (16u * (SUM_BANKS * rigid + bank) + index);
}

// The lowest limb is `x`.
fn negated(limbs: vec4u) -> vec4u {
    let is_zero = limbs == vec4u();
    return ~limbs + vec4u(vec4(true, is_zero.x, all(is_zero.xy), all(is_zero.xyz)));
}

fn add_to_sums(rigid: u32, bank: u32, terms: mat4x4f) {
    // Terms from 2^46 on come from a body that is blowing up. Their bits are tested, as in reduce.wgsl.
    let size = dot(abs(terms[0]) + abs(terms[1]) + abs(terms[2]) + abs(terms[3]), vec4(1.0));
    if (bitcast<u32>(size) & 0x7fffffffu) >= 0x56800000u {
        return;
    }
    var copy = terms;
    for (var index = 0u; index < 16u; index++) {
        let term = copy[index / 4u][index % 4u];
        // Each of these steps is exact.
        let top = abs(term) / 65536.0;
        let high = (top - floor(top)) * LIMB;
        let low = (high - floor(high)) * LIMB;
        var limbs = vec4u(vec4((low - floor(low)) * LIMB, low, high, top));
        limbs = select(limbs, negated(limbs), term < 0.0);
        var carry = 0u;
        for (var limb = 0u; limb < 4u && term != 0.0; limb++) {
            let addend = limbs[limb] + carry;
            carry = u32(addend < carry);
            if addend != 0u {
                let old = atomicAdd(&words[sum_address(rigid, bank, index) + limb], addend);
                carry += u32(old + addend < old);
            }
        }
    }
}

// Returns the sums, and resets them to zero.
fn take_sums(rigid: u32, bank: u32) -> mat4x4f {
    var sums = mat4x4f();
    for (var index = 0u; index < 16u; index++) {
        let at = sum_address(rigid, bank, index);
        let limbs = vec4(
            atomicExchange(&words[at], 0u), atomicExchange(&words[at + 1u], 0u),
            atomicExchange(&words[at + 2u], 0u), atomicExchange(&words[at + 3u], 0u),
        );
        let is_negative = limbs.w >= 0x80000000u;
        let parts = vec4f(select(limbs, negated(limbs), is_negative));
        let size = (((parts.x / LIMB + parts.y) / LIMB + parts.z) / LIMB + parts.w) * 65536.0;
        sums[index / 4u][index % 4u] = select(size, -size, is_negative);
    }
    return sums;
}
