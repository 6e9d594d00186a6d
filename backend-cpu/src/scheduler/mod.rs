//! Spreads a step over threads. It decides only who does the work, never what the result is.

#![allow(unsafe_code)]

mod clock;
mod job;
mod pool;
mod shared;
mod worker;

pub(crate) use clock::Clock;
pub(crate) use job::Job;
pub(crate) use pool::Pool;
pub(crate) use worker::Worker;
