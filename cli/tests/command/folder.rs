//! A temporary folder in which the command runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use pliant::mesh::Model;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    /// A folder of one file.
    pub fn with(name: &str, contents: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write(name, contents);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn model(&self, name: &str) -> Model {
        Model::load(self.path(name)).unwrap()
    }

    /// The name and contents of each file, hidden ones too.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(&self.0).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&name))).collect()
    }

    /// The command with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pliant"));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    /// Expects success with no warning and no progress bar, and returns what was printed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let (status, printed, complaints) = outcome(&mut self.command(line));
        assert_eq!((status, complaints.as_str()), (Some(0), ""), "{line}");
        printed
    }

    /// Expects `status`, an error that holds `cause`, and no change to any file.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, cause: &str) {
        let before = self.files();
        let (found, printed, error) = outcome(&mut self.command(line));
        assert_eq!((found, printed.as_str()), (Some(status), ""), "{line}: {error}");
        assert!(error.starts_with("error: ") && error.contains(cause), "{line}: {error}");
        assert!(self.files() == before, "{line} changed the folder");
    }
}

/// The exit status, standard output and standard error.
pub fn outcome(command: &mut Command) -> (Option<i32>, String, String) {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

/// The number that follows `name` in a report.
#[track_caller]
pub fn figure(report: &str, name: &str) -> f64 {
    let rest = report.lines().find_map(|line| line.trim_start().strip_prefix(name));
    let word = rest.and_then(|rest| rest.split_whitespace().next()).expect(report);
    word.trim_end_matches('%').parse().expect(report)
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
