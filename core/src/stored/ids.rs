//! Ids in the user's own serde data. They are strings, so that they can be the keys of JSON maps.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::id::{Key, NEXT_TAG};
use crate::world::state::Arena;
use crate::{AttachmentId, ColliderId, Snapshot, SoftBodyId};

macro_rules! ids {
    ($($type:ident as $name:literal),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let Key { index, generation, arena } = self.0;
                serializer.serialize_str(&format!("{}:{index}:{generation}:{arena}", $name))
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                let expected = concat!("an id such as \"", $name, ":3:0:1\"");
                let refuse = || de::Error::invalid_value(de::Unexpected::Str(&text), &expected);
                parse($name, &text).inspect(|key| reserve(key.arena)).map(Self).ok_or_else(refuse)
            }
        }
    )*};
}

ids!(SoftBodyId as "body", ColliderId as "collider", AttachmentId as "attachment");

fn parse(name: &str, text: &str) -> Option<Key> {
    let (index, rest) = text.strip_prefix(name)?.strip_prefix(':')?.split_once(':')?;
    let (generation, arena) = rest.split_once(':')?;
    let (index, generation, arena) = (index.parse(), generation.parse(), arena.parse());
    Some(Key { index: index.ok()?, generation: generation.ok()?, arena: arena.ok()? })
}

/// Reserves an arena tag that another process issued. A later world with the same tag would accept
/// the stored ids.
fn reserve(tag: u32) {
    // A higher one could make the counter wrap round to tags that are in use.
    if tag < u32::MAX / 2 {
        NEXT_TAG.fetch_max(tag + 1, Ordering::Relaxed);
    }
}

pub(super) fn reserve_all(snapshot: &Snapshot) {
    fn reserve_tags<T>(arena: &Arena<T>) {
        arena.entries.iter().for_each(|entry| reserve(entry.arena));
    }
    reserve_tags(&snapshot.bodies);
    reserve_tags(&snapshot.colliders);
    reserve_tags(&snapshot.attachments);
}
