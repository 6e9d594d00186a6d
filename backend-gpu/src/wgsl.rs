//! Turns Rust's constants and records into WGSL.

/// A WGSL declaration of each named constant. A float must be an `f32`, and an integer fit a `u32`.
macro_rules! constants {
    ($($name:ident),* $(,)?) => {
        [$(crate::wgsl::constant(stringify!($name), $name)),*].concat()
    };
}

pub(crate) fn constant(name: &str, value: impl std::fmt::Debug) -> String {
    let literal = format!("{value:?}");
    let suffix = if literal.parse::<u32>().is_ok() { "u" } else { "" };
    format!("const {name} = {literal}{suffix};\n")
}

/// Defines constants, and `constants_source` with their WGSL.
macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: $type = $value;)*

        pub(crate) fn constants_source() -> String {
            crate::wgsl::constants!($($name),*)
        }
    };
}

/// Defines records, and `records_source` with their WGSL.
macro_rules! shared_records {
    ($($(#[$doc:meta])* $name:ident as $wgsl:ident { $($(#[$note:meta])* $field:ident: $type:tt,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Default, Pod, Zeroable)]
            #[repr(C)]
            pub(crate) struct $name { $($(#[$note])* pub $field: $type,)* }
        )*

        pub(crate) fn records_source() -> String {
            concat!($(
                "struct ", stringify!($wgsl), " {", $(stringify!($field), ": ", crate::wgsl::type_name!($type), ", ",)* "}\n",
            )*).to_owned()
        }

        /// Each record's name in WGSL, its size, and the offsets of its fields.
        #[cfg(test)]
        const LAYOUTS: &[(&str, usize, &[usize])] =
            &[$((stringify!($wgsl), size_of::<$name>(), &[$(std::mem::offset_of!($name, $field)),*])),*];
    };
}

macro_rules! type_name {
    ([$scalar:ident; $count:literal]) => {
        concat!("vec", $count, "<", stringify!($scalar), ">")
    };
    ($name:ident) => {
        stringify!($name)
    };
}

pub(crate) use {constants, shared_constants, shared_records, type_name};
