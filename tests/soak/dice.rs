//! Seeded choices. Now and then a value is one that no sane program would give.

use glam::Vec3;

pub struct Dice {
    state: u64,
    /// Of a thousand values, how many are wild.
    pub wildness: u32,
}

const WILD: &[f32] =
    &[f32::NAN, f32::INFINITY, f32::MAX, 1e30, 1e18, 1e9, 1e4, 1.0, 1e-9, 1e-20, 1e-38, 1e-44, 0.0];

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut dice = Self { state: seed, wildness: 0 };
        dice.wildness = dice.pick(&[0, 3, 15, 60]);
        dice
    }

    /// SplitMix64, by Steele, Lea and Flood.
    pub fn below(&mut self, limit: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * u64::from(limit)) >> 32) as u32
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    pub fn is_wild(&mut self) -> bool {
        self.below(1_000) < self.wildness
    }

    /// Never wild.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.below(1 << 20) as f32 / (1 << 20) as f32)
    }

    pub fn number(&mut self, low: f32, high: f32) -> f32 {
        if self.is_wild() {
            self.pick(WILD) * self.pick(&[1.0, 1.0, -1.0])
        } else {
            self.between(low, high)
        }
    }

    pub fn compliance(&mut self) -> f32 {
        let highest = self.pick(&[0.0, 1e-5, 1e-2, 10.0]);
        self.number(0.0, highest)
    }

    /// A wild one is zero, or past every limit. Valid counts in between only take long.
    pub fn count(&mut self, low: u32, high: u32) -> u32 {
        if self.is_wild() {
            self.pick(&[0, 1 << 28, u32::MAX])
        } else {
            low + self.below(high - low + 1)
        }
    }

    pub fn index(&mut self, length: usize) -> u32 {
        let length = length as u32;
        if self.is_wild() { self.pick(&[length, u32::MAX]) } else { self.below(length) }
    }

    /// They differ, unless they are wild or there are too few.
    pub fn indices<const N: usize>(&mut self, length: usize) -> [u32; N] {
        let (mut last, stride) = (self.below(length as u32), (length / N).max(1) as u32);
        [(); N].map(|()| {
            last = (last + 1 + self.below(stride)) % length.max(1) as u32;
            if self.one_in(8) && self.is_wild() { self.pick(&[0, u32::MAX]) } else { last }
        })
    }

    pub fn point(&mut self, reach: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(-reach, reach)))
    }

    pub fn vector(&mut self, reach: f32) -> Vec3 {
        let (mut vector, axis) = (self.point(reach), self.below(3) as usize);
        vector[axis] = self.number(-reach, reach);
        if self.is_wild() { vector.signum() * self.pick(WILD) } else { vector }
    }

    pub fn rotation(&mut self) -> [f32; 4] {
        if self.is_wild() {
            [self.pick(WILD); 4]
        } else {
            self.point(1.0).extend(self.number(0.1, 1.0)).into()
        }
    }

    /// `value`, or one time in `count` what `change` makes of it.
    pub fn maybe<T>(&mut self, count: u32, value: T, change: impl FnOnce(T, &mut Self) -> T) -> T {
        if self.one_in(count) { change(value, self) } else { value }
    }
}

/// Calls each setter with one chance in `$count`. Its arguments can use the dice by their name.
macro_rules! vary {
    ($dice:ident, $count:literal, $value:expr; $($setter:ident($($argument:expr),*)),* $(,)?) => {{
        let mut value = $value;
        $(if $dice.one_in($count) { value = value.$setter($($argument),*); })*
        value
    }};
}
pub(crate) use vary;
