//! The file that a subcommand reads.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use pliant::mesh::{CookedSolid, Model};

use crate::terminal::with_spinner;

/// How every one of Pliant's own files begins, in every version.
const SIGNATURE: [u8; 8] = *b"\x89PLIANT\n";

pub enum Input {
    Model(Model),
    Cooked(Box<CookedSolid>),
}

impl Input {
    /// A cooked file is known by its signature, and any other by its extension.
    pub fn read(path: &Path) -> Result<Self> {
        with_spinner("Reading", || {
            // The library says best why a missing file or a folder cannot be read, whatever its name.
            Ok(if !path.is_file() || has_signature(path) {
                Self::Cooked(Box::new(CookedSolid::load(path)?))
            } else {
                Self::Model(Model::load(path)?)
            })
        })
    }
}

fn has_signature(path: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == SIGNATURE
}

/// Refuses an `output` that would take the place of the file that it is made from.
pub fn protect(input: &Path, output: &Path) -> Result<()> {
    let both = fs::canonicalize(input).ok().zip(fs::canonicalize(output).ok());
    ensure!(
        both.is_none_or(|(input, output)| input != output),
        "cannot write {}: it is the input file",
        output.display()
    );
    Ok(())
}
