//! A cooked file holds the mesh as the flags ask, and the library and `simulate` load it.

use pliant::mesh::CookedSolid;

use crate::folder::{Folder, assert_near, figure};
use crate::shapes::{TETRAHEDRON_MESH, block, block_without_lid};

fn load(folder: &Folder) -> CookedSolid {
    CookedSolid::load(folder.path("out.pliant")).unwrap()
}

#[test]
fn the_library_loads_a_cooked_file_in_the_meshs_own_units() {
    let folder = Folder::with("brique_é.OBJ", &block([400.0, 200.0, 100.0]));
    let report = folder.run("cook brique_é.OBJ -o out.pliant --resolution 4");
    let cooked = load(&folder);
    assert_eq!(cooked.render_mesh(), folder.model("brique_é.OBJ").surface());
    assert_eq!(cooked.simulation_mesh().mesh().tets().len(), 4 * 2 * 5);
    assert_near(cooked.simulation_mesh().volume(), 8e6, 0.01 * 8e6);
    assert_near(figure(&report, "volume:"), 8e6, 0.01 * 8e6);
    assert!(report.contains("weld: merged 16 vertices"), "{report}");
    assert_eq!(Vec::from_iter(folder.files().keys()), ["brique_é.OBJ", "out.pliant"]);
    assert!(folder.run("inspect out.pliant").contains("cooked solid"));
}

#[test]
fn an_open_mesh_is_closed_unless_remeshing_is_off() {
    let folder = Folder::with("a.obj", &block_without_lid([1.0; 3]));
    folder.refuses("cook a.obj -o out.pliant --remesh off", 1, "need a closed surface");
    let report = folder.run("cook a.obj -o out.pliant --resolution 2 --remesh 16 --simplify 100");
    assert!(report.contains("remesh at resolution 16") && report.contains("to 100\n"), "{report}");
    assert_near(load(&folder).simulation_mesh().volume(), 1.0, 0.05);
}

#[test]
fn a_files_own_tetrahedra_can_be_the_simulation_mesh() {
    let folder = Folder::with("a.mesh", TETRAHEDRON_MESH);
    folder.run("cook a.mesh -o out.pliant --own-tets");
    assert_eq!(Some(load(&folder).simulation_mesh().mesh()), folder.model("a.mesh").tets());
    // A third as long, so 1/27 of the volume.
    let report = folder.run("simulate out.pliant --density 27 --frames 0 --out out.obj");
    assert_near(figure(&report, "mass"), 1.0, 1e-3);
}

#[test]
fn a_cooked_file_moves_exactly_as_its_mesh_does() {
    let folder = Folder::with("a.obj", &block([3.0, 2.0, 1.0]));
    folder.run("cook a.obj -o cooked --resolution 3");
    let scene = "--material jelly --size 0.3 --frames 20";
    folder.run(&format!("simulate cooked {scene} --out first.obj"));
    folder.run(&format!("simulate a.obj --as solid --resolution 3 {scene} --out second.obj"));
    assert!(folder.model("first.obj").bounds()[0][1] < 0.1, "it has fallen");
    assert_eq!(folder.read("first.obj"), folder.read("second.obj"));
}

#[test]
fn a_cooked_file_never_replaces_a_mesh() {
    let folder = Folder::with("a.obj", &block([1.0; 3]));
    folder.refuses("cook a.obj -o b.OBJ", 1, "named like a mesh");
}
