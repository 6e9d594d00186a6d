//! Packs records into `lists`, word by word, and writes the WGSL that reads them in the same order.

use glam::{Mat3, Vec3};

use crate::records::Span;

/// A record, or a part of one.
pub(crate) trait Field: Sized {
    const WORDS: usize;
    /// How many entries of `lists` it takes.
    const ENTRIES: u32 = Self::WORDS.div_ceil(4) as u32;

    fn type_name() -> String;

    /// The WGSL expression for it, from the `word`th on of the entries `e0`, `e1` and so on.
    fn read(word: &mut usize) -> String;

    fn write(&self, put: &mut impl FnMut(u32));

    /// Overwrites the entries from `at` on.
    fn write_at(&self, lists: &mut [[u32; 4]], at: u32) {
        let mut words = lists[at as usize..].as_flattened_mut()[..Self::WORDS].iter_mut();
        self.write(&mut |word| words.next().into_iter().for_each(|place| *place = word));
    }

    /// Appends it, and returns where it is.
    fn append_to(&self, lists: &mut Vec<[u32; 4]>) -> u32 {
        let at = Self::reserve(lists, 1);
        self.write_at(lists, at);
        at
    }

    /// Appends room for `count`, and returns where that is.
    fn reserve(lists: &mut Vec<[u32; 4]>, count: usize) -> u32 {
        let at = lists.len();
        lists.resize(at + count * Self::ENTRIES as usize, [0; 4]);
        at as u32
    }

    /// A WGSL function that reads the `index`th of the table at `first`.
    fn reader(name: &str) -> String {
        let entry = |i| format!("let e{i} = lists[first + {}u * index + {i}u];\n", Self::ENTRIES);
        let entries: String = (0..Self::ENTRIES).map(entry).collect();
        let (result, value) = (Self::type_name(), Self::read(&mut 0));
        format!("fn {name}(first: u32, index: u32) -> {result} {{\n{entries}return {value};\n}}\n")
    }
}

/// Implements `Field` for types that are another in WGSL, up to a conversion.
macro_rules! converted {
    ($($type:ty as $name:literal by $function:literal from $inner:ty: $to_inner:expr;)*) => {$(
        impl Field for $type {
            const WORDS: usize = <$inner>::WORDS;

            fn type_name() -> String {
                $name.to_owned()
            }

            fn read(word: &mut usize) -> String {
                format!("{}({})", $function, <$inner>::read(word))
            }

            fn write(&self, put: &mut impl FnMut(u32)) {
                <$inner>::write(&$to_inner(*self), put);
            }
        }
    )*};
}

converted! {
    f32 as "f32" by "bitcast<f32>" from u32: f32::to_bits;
    bool as "bool" by "bool" from u32: u32::from;
    Vec3 as "vec3f" by "" from [f32; 3]: <[f32; 3]>::from;
    Mat3 as "mat3x3f" by "" from [Vec3; 3]: |matrix: Mat3| [0, 1, 2].map(|i| matrix.col(i));
}

impl Field for u32 {
    const WORDS: usize = 1;

    fn type_name() -> String {
        "u32".to_owned()
    }

    fn read(word: &mut usize) -> String {
        let index = std::mem::replace(word, *word + 1);
        format!("e{}[{}]", index / 4, index % 4)
    }

    fn write(&self, put: &mut impl FnMut(u32)) {
        put(*self);
    }
}

/// A vector of scalars, or a matrix of `Vec3` columns.
impl<T: Field, const N: usize> Field for [T; N] {
    const WORDS: usize = N * T::WORDS;

    fn type_name() -> String {
        if T::WORDS == 1 { format!("vec{N}<{}>", T::type_name()) } else { format!("mat{N}x3f") }
    }

    fn read(word: &mut usize) -> String {
        format!("{}({})", Self::type_name(), [(); N].map(|()| T::read(word)).join(", "))
    }

    fn write(&self, put: &mut impl FnMut(u32)) {
        self.iter().for_each(|item| item.write(put));
    }
}

/// Implements `Field` for a struct.
macro_rules! record_field {
    ($name:ident as $wgsl:ident { $($field:ident: $type:ty),* }) => {
        impl crate::field::Field for $name {
            const WORDS: usize = 0 $(+ <$type as crate::field::Field>::WORDS)*;

            fn type_name() -> String {
                stringify!($wgsl).to_owned()
            }

            fn read(word: &mut usize) -> String {
                format!("{}({})", stringify!($wgsl), [$(<$type>::read(word)),*].join(", "))
            }

            fn write(&self, put: &mut impl FnMut(u32)) {
                $(self.$field.write(put);)*
            }
        }
    };
}

record_field!(Span as Span { first: u32, count: u32 });

impl Span {
    /// The `items` of the table of `T` at `first`.
    pub fn of<T: Field>(first: u32, items: &std::ops::Range<usize>) -> Self {
        Self { first: first + T::ENTRIES * items.start as u32, count: items.len() as u32 }
    }
}

/// Defines records, and `tables_source` with their WGSL structs and readers.
macro_rules! listed_records {
    ($($(#[$doc:meta])* $name:ident as $wgsl:ident, $reader:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Default)]
            pub(crate) struct $name { $($(#[$note])* pub $field: $type,)* }

            crate::field::record_field!($name as $wgsl { $($field: $type),* });
        )*

        pub(crate) fn tables_source() -> String {
            use crate::field::Field;
            [$({
                let fields = [$(format!("{}: {}", stringify!($field), <$type>::type_name())),*];
                format!("struct {} {{ {} }}\n", stringify!($wgsl), fields.join(", "))
                    + &$name::reader(stringify!($reader))
            }),*]
            .concat()
        }
    };
}

pub(crate) use {listed_records, record_field};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_from_the_words_that_it_was_written_to() {
        let mut lists = vec![[9; 4]];
        assert_eq!([Vec3::X, Vec3::Y * 2.0].append_to(&mut lists), 1);
        assert_eq!(bytemuck::cast_slice::<_, f32>(&lists[1..]), [1., 0., 0., 0., 2., 0., 0., 0.]);
        assert_eq!(Span::read(&mut 3), "Span(e0[3], e1[0])");
    }
}
