//! Compiles the Jolt shim with the very flags that Jolt was built with. With other defines it would
//! still link, and disagree with Jolt about the layout of its types.

use std::path::PathBuf;

fn main() {
    let root = PathBuf::from(std::env::var_os("DEP_JOLTC_ROOT").expect("oxijolt-sys sets this"));
    let path = root.join("build/CMakeFiles/joltc_layout_checks.dir/flags.make");
    let flags = std::fs::read_to_string(&path).unwrap_or_else(|error| {
        panic!("cannot read {}, which cmake's Makefile generator writes: {error}", path.display())
    });

    let mut build = cc::Build::new();
    for (_, flags) in
        flags.lines().filter(|l| l.starts_with("CXX_")).filter_map(|l| l.split_once('='))
    {
        build.flags(flags.split_whitespace());
    }
    build.cpp(true).flags(["-fno-rtti", "-fno-exceptions"]).file("src/jolt_shim.cpp");
    build.compile("jolt_shim");
    println!("cargo:rerun-if-changed=src/jolt_shim.cpp");
}
