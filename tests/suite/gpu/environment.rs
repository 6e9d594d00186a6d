//! Drivers, environment variables and memory. These belong to a process, so each case starts this
//! program again, with Mesa's software driver.

use std::process::Command;

use pliant::GpuBackend;

use crate::rig::*;

cases![gpu: no_driver, adapter_by_name, api_by_name, missing_adapter_never_passes, out_of_memory];

const NO_DRIVERS: [(&str, &str); 3] = [
    ("VK_ICD_FILENAMES", "missing.json"),
    ("VK_DRIVER_FILES", "missing.json"),
    ("__EGL_VENDOR_LIBRARY_FILENAMES", "missing.json"),
];

const SOFTWARE: [(&str, &str); 1] = [("WGPU_ADAPTER_NAME", "LLVMpipe")];

pub fn can_run() -> bool {
    cfg!(target_os = "linux") && (is_child() || super::find_adapter("llvmpipe").is_some())
}

fn is_child() -> bool {
    std::env::var_os("PLIANT_TEST_CHILD").is_some()
}

/// What this program prints when it runs one test.
fn run_alone(test: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture", "--color", "never"]);
    command.env_remove("PLIANT_REQUIRE_GPU").envs(variables.iter().copied());
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Runs `body` in a new process, by way of the test `case`.
fn isolated(case: &str, variables: &[(&str, &str)], body: fn() -> Outcome) -> Outcome {
    if is_child() {
        return body();
    }
    let variables =
        [variables, &[("PLIANT_TEST_CHILD", "1"), ("PLIANT_REQUIRE_GPU", "1")]].concat();
    let text = run_alone(&format!("gpu::environment::{case}"), &variables);
    println!("{text}");
    assert!(text.contains("ok. 1 passed"), "{text}");
    Ok(())
}

fn no_driver() -> Outcome {
    isolated("no_driver", &NO_DRIVERS, || {
        assert_says(GpuBackend::new(), &["no usable GPU adapter", "no driver"]);
        Ok(())
    })
}

fn adapter_by_name() -> Outcome {
    isolated("adapter_by_name", &SOFTWARE, || {
        let adapter = GpuBackend::new()?.adapter().clone();
        assert!(adapter.name().contains("llvmpipe") && adapter.is_software(), "{adapter}");
        Ok(())
    })
}

fn api_by_name() -> Outcome {
    isolated("api_by_name", &[("WGPU_BACKEND", "metal")], || {
        assert_says(GpuBackend::new(), &["no usable GPU adapter", "WGPU_BACKEND=metal"]);
        Ok(())
    })
}

fn missing_adapter_never_passes() -> Outcome {
    let test = "gpu::overlap::request_that_a_step_outdates";
    let unknown = ("WGPU_ADAPTER_NAME", "abacus");
    let text = run_alone(test, &[unknown]);
    assert!(text.contains("0 passed; 0 failed; 1 ignored"), "{text}");
    let text = run_alone(test, &[unknown, ("PLIANT_REQUIRE_GPU", "1")]);
    assert!(text.contains("1 failed") && text.contains("abacus matches none of"), "{text}");
    Ok(())
}

/// The software driver's memory is the process's own, so a limit on that makes it run out.
fn out_of_memory() -> Outcome {
    isolated("out_of_memory", &SOFTWARE, || {
        let mut world = pliant::World::new(GpuBackend::new()?);
        let cloud = (0..1_000).map(|i| pliant::Vertex::new([i as f32, 0.0, 0.0]));
        let cloud = crate::shapes::undamped(crate::shapes::dust(cloud))?.with_substeps(1);
        let body = world.add_soft_body(cloud.clone())?;
        world.step(DT)?;
        (0..2_000).try_for_each(|_| world.add_soft_body(cloud.clone()).map(drop))?;

        // The step needs 96 MB for these bodies.
        limit_growth(Some(32 << 20));
        let refused = world.step(DT);
        limit_growth(None);
        assert_says(refused, &["the device is out of memory", "working data"]);
        world.step(DT)?;
        assert_at("velocity", world.motions(body)[0], [0.0, -2.0 * G * DT, 0.0], 1e-6);
        Ok(())
    })
}

#[cfg(target_os = "linux")]
fn limit_growth(bytes: Option<u64>) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    let size = 1_024 * size.trim_end_matches("kB").trim().parse::<u64>().unwrap();
    let most = rlimit::Resource::AS.get_hard().unwrap();
    rlimit::Resource::AS.set(bytes.map_or(most, |bytes| size + bytes), most).unwrap();
}

#[cfg(not(target_os = "linux"))]
fn limit_growth(_: Option<u64>) {
    unreachable!("these cases are ignored here");
}
