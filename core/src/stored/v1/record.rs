//! Converting between live types and the plain records that files hold.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::tables::{Loaded, Saved};
use crate::Error;

/// The stored form of a `Live`.
pub(in crate::stored) trait Record<Live>: Sized {
    fn save(live: &Live, tables: &mut Saved) -> Self;

    /// Checks only what loading needs. `validate` checks the rest.
    fn load(self, tables: &Loaded) -> Result<Live, Error>;
}

/// Declares records whose fields have the names of the live type's.
///
/// The order and the types that are written here are the format. Each live field must be listed as
/// stored or `derived`, so a new one does not compile until it has been given a thought.
macro_rules! records {
    ($(
        $name:ident for $live:path { $($field:ident: $type:ty),* $(,)? }
        $(, derived { $($derived:ident: $value:expr),* $(,)? })?;
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) struct $name {
            $(pub $field: $type,)*
        }

        impl Record<$live> for $name {
            fn save(live: &$live, tables: &mut Saved) -> Self {
                Self { $($field: Record::save(&live.$field, tables),)* }
            }

            fn load(self, tables: &Loaded) -> Result<$live, Error> {
                type Live = $live;
                Ok(Live {
                    $($field: self.$field.load(tables)?,)*
                    $($($derived: $value,)*)?
                })
            }
        }
    )*};
}
pub(in crate::stored) use records;

/// Implements [`Record`] by two functions that cannot fail. Without them, a type is its own record.
macro_rules! conversions {
    ($($record:ty as $live:ty: $save:expr, $load:expr;)*) => {$(
        impl Record<$live> for $record {
            fn save(live: &$live, _: &mut Saved) -> Self {
                let save: fn($live) -> Self = $save;
                save(*live)
            }

            fn load(self, _: &Loaded) -> Result<$live, Error> {
                let load: fn(Self) -> $live = $load;
                Ok(load(self))
            }
        }
    )*};
    ($($plain:ty),*) => {
        conversions!($($plain as $plain: std::convert::identity, std::convert::identity;)*);
    };
}
pub(in crate::stored) use conversions;

conversions!(bool, u32, u64, f32, f64, [bool; 3], [u32; 2], [u32; 4], [f32; 2], [f32; 3], [f32; 4]);
conversions!([f32; 7], [[f32; 3]; 2], [[f32; 3]; 3]);
conversions! {
    [f32; 3] as Vec3: Vec3::into, Vec3::from;
    [f64; 3] as DVec3: DVec3::into, DVec3::from;
    [[f64; 3]; 2] as [DVec3; 2]: |pair| pair.map(DVec3::into), |pair| pair.map(DVec3::from);
    [f64; 4] as DQuat: DQuat::into, DQuat::from_array;
    [f64; 12] as DAffine3: |pose| pose.to_cols_array(), |pose| DAffine3::from_cols_array(&pose);
}

impl<L, R: Record<L>> Record<Option<L>> for Option<R> {
    fn save(live: &Option<L>, tables: &mut Saved) -> Self {
        live.as_ref().map(|live| R::save(live, tables))
    }

    fn load(self, tables: &Loaded) -> Result<Option<L>, Error> {
        self.map(|record| record.load(tables)).transpose()
    }
}

impl<K, L, Q: Record<K>, R: Record<L>> Record<(K, L)> for (Q, R) {
    fn save((first, second): &(K, L), tables: &mut Saved) -> Self {
        (Q::save(first, tables), R::save(second, tables))
    }

    fn load(self, tables: &Loaded) -> Result<(K, L), Error> {
        Ok((self.0.load(tables)?, self.1.load(tables)?))
    }
}

impl<L, R: Record<L>> Record<Vec<L>> for Vec<R> {
    fn save(live: &Vec<L>, tables: &mut Saved) -> Self {
        save_all(live, tables)
    }

    fn load(self, tables: &Loaded) -> Result<Vec<L>, Error> {
        load_all(self, tables)
    }
}

impl<L: Ord, R: Record<L>> Record<BTreeSet<L>> for Vec<R> {
    fn save(live: &BTreeSet<L>, tables: &mut Saved) -> Self {
        save_all(live, tables)
    }

    fn load(self, tables: &Loaded) -> Result<BTreeSet<L>, Error> {
        self.into_iter().map(|record| record.load(tables)).collect()
    }
}

impl<K: Ord, L, Q: Record<K>, R: Record<L>> Record<BTreeMap<K, L>> for Vec<(Q, R)> {
    fn save(live: &BTreeMap<K, L>, tables: &mut Saved) -> Self {
        live.iter().map(|(key, value)| (Q::save(key, tables), R::save(value, tables))).collect()
    }

    fn load(self, tables: &Loaded) -> Result<BTreeMap<K, L>, Error> {
        self.into_iter().map(|record| record.load(tables)).collect()
    }
}

pub(in crate::stored) fn save_all<'a, L: 'a, R: Record<L>>(
    live: impl IntoIterator<Item = &'a L>,
    tables: &mut Saved,
) -> Vec<R> {
    live.into_iter().map(|live| R::save(live, tables)).collect()
}

pub(in crate::stored) fn load_all<L>(
    records: Vec<impl Record<L>>,
    tables: &Loaded,
) -> Result<Vec<L>, Error> {
    records.into_iter().map(|record| record.load(tables)).collect()
}
