//! Every shader passes naga and Tint, and naga translates it for every native API.
//!
//! Tint is the compiler of Chrome's WebGPU. Its test needs Node.js and `npm ci` in `tests/tint`, and
//! is ignored without them unless `PLIANT_REQUIRE_GPU` is set.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const TINT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tint");

/// naga lets this through, so it shows that the second opinion is real.
const DIVERGENT_BARRIER: &str = "@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) { if lane == 0u { workgroupBarrier(); } }";

/// naga writes the zero value once for each of this type's names.
const REPEATED_ZERO: &str = "alias Pair = mat2x3f; var<private> both: array<Pair, 2>;
@compute @workgroup_size(1) fn main() { both[0] = Pair(); both[1] = mat2x3f(); }";

fn main() -> ExitCode {
    let has_tint = Path::new(TINT).join("node_modules").exists()
        || std::env::var_os("PLIANT_REQUIRE_GPU").is_some();
    let mut trials = vec![
        Trial::test("tint::refuses_a_divergent_barrier", || match tint(DIVERGENT_BARRIER) {
            Err(why) if why.message().is_some_and(|text| text.contains("uniform")) => Ok(()),
            other => Err(format!("expected an error about uniformity, and got {other:?}").into()),
        })
        .with_ignored_flag(!has_tint),
        Trial::test("naga::a_repeated_function_is_found", || match naga(REPEATED_ZERO) {
            Err(why) if why.message().is_some_and(|text| text.contains("twice")) => Ok(()),
            other => Err(format!("expected an error about a repeat, and got {other:?}").into()),
        }),
    ];
    for (name, source) in pliant_gpu::shaders() {
        let copy = source.clone();
        trials.push(Trial::test(format!("naga::{name}"), move || naga(&copy)));
        let trial = Trial::test(format!("tint::{name}"), move || tint(&source));
        trials.push(trial.with_ignored_flag(!has_tint));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn naga(source: &str) -> Result<(), Failed> {
    let module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    let info = validator.validate(&module).map_err(|e| e.emit_to_string(source))?;

    spv::write_vec(&module, &info, &spv::Options::default(), None)?;
    let options = msl::Options { lang_version: (2, 0), ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default())?;
    let (mut text, options, pipeline) = (String::new(), Default::default(), Default::default());
    let direct3d = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None)?;
    // Both writers report each entry point's failure here, and not in their result.
    metal.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    direct3d.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    check_definitions(&text)
}

/// FXC refuses HLSL that defines a function twice. naga starts each definition on an unindented line.
fn check_definitions(hlsl: &str) -> Result<(), Failed> {
    let is_head = |line: &&str| {
        line.starts_with(char::is_alphabetic) && (line.ends_with(')') || line.ends_with(") {"))
    };
    let mut seen = HashSet::new();
    match hlsl.lines().filter(is_head).find(|head| !seen.insert(*head)) {
        Some(head) => Err(format!("the HLSL defines `{head}` twice").into()),
        None => Ok(()),
    }
}

fn tint(source: &str) -> Result<(), Failed> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, source)?;
    let output =
        Command::new("node").current_dir(TINT).arg("validate.mjs").arg(file.path()).output();
    let output = output.map_err(|error| format!("cannot run node: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr)?.into()) }
}
