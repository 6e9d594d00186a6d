//! What a sample simulates on.

use std::fmt;

use pliant::{Backend, CpuBackend, Error, GpuBackend};

use super::options::{BackendChoice, Options};

/// Makes a backend for the start and for each reset.
pub enum Processor {
    Cpu { threads: usize },
    Gpu(Box<GpuBackend>),
}

impl Processor {
    pub fn choose(options: &Options) -> Result<Self, Error> {
        Ok(match options.backend {
            BackendChoice::Cpu => Self::Cpu { threads: options.threads },
            BackendChoice::Gpu => Self::Gpu(GpuBackend::new()?.into()),
        })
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
