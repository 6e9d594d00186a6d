//! The backend comparison gives a table, JSON and a plot, and never passes software off as a GPU.

use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

fn main() -> std::process::ExitCode {
    let has_gpu =
        pliant::GpuBackend::new().is_ok() || std::env::var_os("PLIANT_REQUIRE_GPU").is_some();
    let trial = |name, with_gpu| {
        Trial::test(name, move || {
            outputs_hold_every_engine(with_gpu);
            Ok(())
        })
    };
    let trials = vec![
        trial("without_an_adapter", false),
        trial("gpu::with_an_adapter", true).with_ignored_flag(!has_gpu),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn outputs_hold_every_engine(with_gpu: bool) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pliant-benches"));
    command.args("--scene hello_rope --scene cloth_1k --threads 2 --repeats 1".split(' '));
    if !with_gpu {
        command.env("WGPU_ADAPTER_NAME", "abacus");
    }
    let output = command.current_dir(&folder).output().unwrap();
    let [table, progress] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    assert!(output.status.success() && progress.contains("[2/2] cloth_1k"), "{progress}");

    let read = |name| std::fs::read_to_string(folder.path().join("target").join(name)).unwrap();
    let rows: Vec<Value> = serde_json::from_str(&read("backends.json")).unwrap();
    let mut expected =
        vec![("pliant-cpu", 1), ("pliant-cpu", 2), ("pliant-cpu-default", 1), ("pliant-scalar", 1)];
    if with_gpu {
        expected.extend([
            ("pliant-gpu", 1),
            ("pliant-gpu-resident", 1),
            ("pliant-gpu-overlapped", 1),
        ]);
    }
    assert_eq!(rows.len(), 2 * expected.len());
    let plot = read("backends.svg");
    for (row, &(engine, threads)) in rows.iter().zip(expected.iter().cycle()) {
        assert!(row["engine"] == engine && row["threads"] == threads, "{row}");
        assert!(row["ms_per_step"].is_f64() && row["mean_strain"].is_f64(), "{row}");
        assert!(table.contains(engine) && plot.contains(engine));
    }
    assert_eq!(table.contains("pliant-gpu is left out"), !with_gpu);
    let is_software = rows.iter().any(|row| row["is_software"] == true);
    for text in [table, plot] {
        assert_eq!(text.contains("not GPU performance"), is_software);
    }
}
