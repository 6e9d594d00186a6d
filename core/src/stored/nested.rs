//! Settings and snapshots inside the user's own serde data.
//!
//! They go as their files, so there is one format to keep, and no bit depends on how the user's
//! format rounds a float or spells infinity. Text formats get the file in Base64.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::damaged;
use crate::{Error, Snapshot, SoftBodySharedSettings};

macro_rules! nest {
    ($($type:ty),*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let file = self.to_bytes().map_err(ser::Error::custom)?;
                match serializer.is_human_readable() {
                    true => serializer.serialize_str(&BASE64_STANDARD.encode(file)),
                    false => serializer.serialize_bytes(&file),
                }
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match deserializer.is_human_readable() {
                    true => deserializer.deserialize_string(Opener(Self::from_bytes)),
                    false => deserializer.deserialize_byte_buf(Opener(Self::from_bytes)),
                }
            }
        }
    )*};
}

nest!(SoftBodySharedSettings, Snapshot);

struct Opener<T>(fn(&[u8]) -> Result<T, Error>);

impl<T> de::Visitor<'_> for Opener<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Pliant file, as bytes or in Base64")
    }

    fn visit_bytes<E: de::Error>(self, file: &[u8]) -> Result<T, E> {
        self.0(file).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        let refuse = |error| E::custom(damaged(format_args!("it is not Base64 ({error})")));
        self.visit_bytes(&BASE64_STANDARD.decode(text).map_err(refuse)?)
    }
}
