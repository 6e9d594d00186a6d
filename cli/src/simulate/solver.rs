//! Where the simulation runs, and with how many substeps.

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use pliant::{Backend, CpuBackend, SoftBodyCreationSettings};

#[derive(Clone, Copy, ValueEnum)]
enum Device {
    Cpu,
    Gpu,
}

#[derive(Args)]
#[command(next_help_heading = "Solver")]
pub struct Solver {
    /// Where to simulate. WGPU_ADAPTER_NAME chooses among several GPUs
    #[arg(long, default_value = "cpu")]
    backend: Device,

    /// Substeps in each frame, 1 to 10000 [default: as many as the material needs]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000))]
    substeps: Option<u32>,

    /// The most substeps that are chosen automatically, 1 to 10000. Too few leave the body too soft
    #[arg(long, value_name = "N", default_value_t = 1_000, conflicts_with = "substeps")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000))]
    max_substeps: u32,
}

impl Solver {
    /// The backend, and what it runs on.
    pub fn open(&self) -> Result<(Box<dyn Backend>, String)> {
        match self.backend {
            Device::Cpu => Ok((Box::new(CpuBackend::new()), "the CPU".into())),
            Device::Gpu => open_gpu(),
        }
    }

    pub fn apply(&self, settings: SoftBodyCreationSettings) -> SoftBodyCreationSettings {
        match self.substeps {
            Some(substeps) => settings.with_substeps(substeps),
            None => settings.with_auto_substeps(self.max_substeps),
        }
    }
}

#[cfg(feature = "gpu")]
fn open_gpu() -> Result<(Box<dyn Backend>, String)> {
    let backend = crate::terminal::with_spinner("Opening the GPU", pliant::GpuBackend::new)
        .map_err(|error| anyhow::anyhow!("{error}; --backend cpu needs none"))?;
    let adapter = backend.adapter().to_string();
    Ok((Box::new(backend), adapter))
}

#[cfg(not(feature = "gpu"))]
fn open_gpu() -> Result<(Box<dyn Backend>, String)> {
    anyhow::bail!("this pliant was built without the feature `gpu`: use --backend cpu")
}
