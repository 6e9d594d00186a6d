//! The types in which files store numbers.

use super::error::Unlocated;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The order in which these bytes are a 32-bit 1.
    pub fn of_one(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [1, 0, 0, 0] => Some(Self::Little),
            [0, 0, 0, 1] => Some(Self::Big),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// The type that PLY, legacy VTK or VTU means by a name. They agree wherever they share one.
    pub fn named(name: &[u8]) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Some(match name.strip_prefix(b"vtktype").unwrap_or(&name) {
            b"int8" | b"char" | b"signed_char" => Self::I8,
            b"uint8" | b"uchar" | b"unsigned_char" => Self::U8,
            b"int16" | b"short" => Self::I16,
            b"uint16" | b"ushort" | b"unsigned_short" => Self::U16,
            b"int32" | b"int" | b"vtkidtype" => Self::I32,
            b"uint32" | b"uint" | b"unsigned_int" => Self::U32,
            b"int64" | b"long" => Self::I64,
            b"uint64" | b"unsigned_long" => Self::U64,
            b"float32" | b"float" => Self::F32,
            b"float64" | b"double" => Self::F64,
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The number in the first [`size`](Self::size) bytes. `f64` holds every usable index exactly.
    pub fn decode(self, bytes: &[u8], order: ByteOrder) -> f64 {
        let bytes = bytes[..self.size()].iter();
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match order {
            ByteOrder::Little => bytes.rfold(0, shift_in),
            ByteOrder::Big => bytes.fold(0, shift_in),
        };
        match self {
            Self::I8 => f64::from(bits as i8),
            Self::I16 => f64::from(bits as i16),
            Self::I32 => f64::from(bits as i32),
            Self::I64 => bits as i64 as f64,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => bits as f64,
            Self::F32 => f64::from(f32::from_bits(bits as u32)),
            Self::F64 => f64::from_bits(bits),
        }
    }
}

/// `value` as an integer, if it is one that `f64` tells from its neighbours.
pub(super) fn whole(value: f64) -> Option<i64> {
    let integer = value as i64;
    (integer as f64 == value && integer.unsigned_abs() < 1 << 53).then_some(integer)
}

/// `value` as a count or an index, where `what` was expected.
pub(super) fn natural(value: f64, what: &str) -> Unlocated<usize> {
    let natural = whole(value).and_then(|value| value.try_into().ok());
    natural.ok_or_else(|| format!("expected {what}, found {value}"))
}
