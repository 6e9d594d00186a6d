//! Keeps numbers from Rapier that its arithmetic would turn into NaN. It could not recover from that.

use pliant_core::Error;

/// Its square and its cube are still finite, and so are those of its inverse.
const LARGEST: f32 = 1e12;

pub(crate) fn check(what: &str, values: &[f32]) -> Result<(), Error> {
    if values.iter().all(|value| value.abs() <= LARGEST) {
        return Ok(());
    }
    Err(Error::Coupling(format!(
        "{what} is {values:?}, and Rapier is given nothing above {LARGEST:e}"
    )))
}
