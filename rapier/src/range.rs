//! Rejects values that Rapier's arithmetic would turn into NaN, from which it cannot recover.

use pliant_core::Error;

/// The square and cube of this limit, and of its inverse, are still finite.
const MAX_MAGNITUDE: f32 = 1e12;

pub(crate) fn check(what: &str, values: &[f32]) -> Result<(), Error> {
    if values.iter().all(|value| value.abs() <= MAX_MAGNITUDE) {
        return Ok(());
    }
    Err(Error::Coupling(format!(
        "{what} is {values:?}, and Rapier is given nothing above {MAX_MAGNITUDE:e}"
    )))
}
