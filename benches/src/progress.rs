//! Tells how far a run has come, on standard error.

use std::io::{IsTerminal, stderr};

/// A terminal gets one line that changes. A log gets a line for each stage.
pub struct Progress {
    scene: String,
    stage: String,
}

impl Progress {
    pub fn new(scene: &str, number: usize, count: usize) -> Self {
        Self { scene: format!("[{number}/{count}] {scene}"), stage: String::new() }
    }

    pub fn begin(&mut self, stage: &str) {
        self.stage = format!("{}, {stage}", self.scene);
        if !stderr().is_terminal() {
            eprintln!("{}", self.stage);
        }
        show(&self.stage);
    }

    pub fn detail(&self, detail: &str) {
        show(&format!("{}, {detail}", self.stage));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        show("");
    }
}

fn show(line: &str) {
    if stderr().is_terminal() {
        eprint!("\r{line:78}\r");
    }
}
