//! What a sample simulates on.

use std::fmt;
use std::rc::Rc;

use pliant::{Backend, CpuBackend, Error, GpuBackend};

use super::options::BackendChoice;

/// Makes a backend for the start and for each reset.
#[derive(Clone)]
pub enum Processor {
    Cpu { threads: usize },
    Gpu(Rc<GpuBackend>),
}

impl Processor {
    pub fn choose(choice: BackendChoice, threads: usize) -> Result<Self, Error> {
        Ok(match choice {
            BackendChoice::Cpu => Self::Cpu { threads },
            BackendChoice::Gpu => Self::Gpu(GpuBackend::new()?.into()),
        })
    }

    pub fn choice(&self) -> BackendChoice {
        match self {
            Self::Cpu { .. } => BackendChoice::Cpu,
            Self::Gpu(_) => BackendChoice::Gpu,
        }
    }

    pub fn backend(&self) -> Box<dyn Backend> {
        match self {
            Self::Cpu { threads } => Box::new(CpuBackend::with_threads(*threads)),
            Self::Gpu(gpu) => Box::new(gpu.sibling()),
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu { .. } => f.write_str("the CPU"),
            Self::Gpu(gpu) => gpu.adapter().fmt(f),
        }
    }
}
