//! Ids and arenas.

use serde::{Deserialize, Serialize};

use super::record::{Record, conversions};
use super::tables::{Loaded, Saved};
use crate::id::Key;
use crate::world::state as live;
use crate::{AttachmentId, ColliderId, Error, SoftBodyId};

/// The index, the generation and the arena's tag.
#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct Id(u32, u64, u32);

impl Id {
    pub fn of(key: Key) -> Self {
        Self(key.index, key.generation, key.arena)
    }

    pub fn key(self) -> Key {
        Key { index: self.0, generation: self.1, arena: self.2 }
    }
}

conversions! {
    Id as SoftBodyId: |id| Id::of(id.0), |id| SoftBodyId(id.key());
    Id as ColliderId: |id| Id::of(id.0), |id| ColliderId(id.key());
    Id as AttachmentId: |id| Id::of(id.0), |id| AttachmentId(id.key());
}

/// Vacant entries are kept, since they make old ids stale and decide the indices of new ones.
#[derive(Serialize, Deserialize)]
pub(super) struct Arena<R> {
    /// The generation, the tag and the value at each index.
    entries: Vec<(u64, u32, Option<R>)>,
    free: Vec<u32>,
}

impl<L, R: Record<L>> Record<live::Arena<L>> for Arena<R> {
    fn save(live: &live::Arena<L>, tables: &mut Saved) -> Self {
        let save = |entry: &live::Entry<L>| {
            (entry.generation, entry.arena, Record::save(&entry.value, tables))
        };
        Self { entries: live.entries.iter().map(save).collect(), free: live.free.clone() }
    }

    fn load(self, tables: &Loaded) -> Result<live::Arena<L>, Error> {
        let load = |(generation, arena, value): (_, _, Option<R>)| {
            Ok(live::Entry { generation, arena, value: value.load(tables)? })
        };
        let entries = self.entries.into_iter().map(load).collect::<Result<_, Error>>()?;
        // Nothing is inserted in a snapshot, so its own tag goes into no id.
        Ok(live::Arena { tag: 0, entries, free: self.free })
    }
}
