//! The checks of sleep states and of closing gaps.

use crate::world::state::{Arena, Body, ColliderState, Gap, SleepState};
use crate::{Element, Error};

pub(super) fn rest(element: Element, rest: &SleepState) -> Result<(), Error> {
    element.non_negative("its time of settling", rest.slow_time)?;
    element.non_negative("its time at rest", rest.still_time)?;
    let Some(watch) = rest.watch else { return Ok(()) };
    element.non_negative("the time that it has been watched", watch.time)?;
    element.non_negative("its speed when that began", watch.start_speed)?;
    [watch.place, watch.start, watch.velocity].into_iter().flatten().try_for_each(|marker| {
        element.require(marker.is_finite(), "a watched point", marker.to_array(), "finite")
    })
}

pub(super) fn load(
    element: Element,
    state: &ColliderState,
    bodies: &Arena<Body>,
) -> Result<(), Error> {
    rest(element, &state.rest)?;
    if state.rest.is_asleep && (state.mass.is_none() || state.bearers.is_empty()) {
        return Err(element.not_allowed("it sleeps, but is no load of a soft body"));
    }
    state.bearers.iter().try_for_each(|body| element.issued(body.0, bodies))
}

/// `size` gives the magnitude of one share.
pub(super) fn gap<T>(
    element: Element,
    gap: &Gap<T>,
    size: impl Fn(&T) -> f32,
) -> Result<(), Error> {
    element.non_negative("the stretch before a gap", gap.unmeasured.unwrap_or(0.0))?;
    element.non_negative("the width of a gap", gap.width as f32)?;
    element.non_negative("the speed of a gap", gap.speed as f32)?;
    gap.shares.iter().map(size).try_for_each(|size| {
        element.require((0.0..1.001).contains(&size), "a share of a gap", size, "from 0 to 1")
    })
}
