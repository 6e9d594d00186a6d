//! A file that is written under another name, and renamed once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::{Builder, NamedTempFile};

/// A path that can be written. Make it before long work, so that a wrong path fails at once.
pub struct Destination {
    given: PathBuf,
    /// With links followed, so that a rename replaces the file and leaves the link.
    target: PathBuf,
}

impl Destination {
    pub fn new(path: &Path) -> Result<Self> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let destination = Self { given: path.into(), target };
        destination.check().with_context(|| destination.failure())?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.given
    }

    /// If `contents` or the disk fails, what was at the path stays as it was.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        self.replace(contents).with_context(|| self.failure())
    }

    pub(super) fn failure(&self) -> String {
        format!("cannot write {}", self.given.display())
    }

    fn check(&self) -> Result<()> {
        if let Ok(metadata) = fs::metadata(&self.target) {
            ensure!(metadata.is_file(), "it is not a regular file");
            ensure!(!metadata.permissions().readonly(), "it is read-only");
        }
        let folder = folder_of(&self.target);
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        // The full error names the temporary file, which means nothing to the user.
        self.temporary().map(drop).map_err(|error| anyhow!(error.kind()))
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        // `tempfile_in` would make a file that only its owner can read.
        staging().make_in(folder_of(&self.target), |path| File::create_new(path))
    }

    fn replace(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let temporary = self.temporary()?;
        let file = temporary.as_file();
        if let Ok(metadata) = fs::metadata(&self.target) {
            file.set_permissions(metadata.permissions())?;
        }
        write_through(file, contents)?;
        temporary.persist(&self.target).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// Returns once the contents are on the disk, so that a rename cannot overtake them.
pub(super) fn write_through(
    file: &File,
    contents: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut writer = BufWriter::new(file);
    contents(&mut writer)?;
    writer.flush()?;
    Ok(file.sync_all()?)
}

pub(super) fn staging() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".pliant-");
    builder
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
