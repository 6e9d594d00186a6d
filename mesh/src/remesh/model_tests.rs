//! Welding, remeshing and simplifying together, on the models in `PLIANT_TEST_MESHES`.

use std::path::Path;

use crate::spatial::{Bounds, TriangleBvh};
use crate::test_shapes as shapes;
use crate::{Model, RemeshSettings, SimplifySettings, WeldSettings};

/// Each file, whether it needs no remeshing, and its volume if its parts do not overlap.
const MODELS: [(&str, bool, Option<f64>); 12] = [
    ("octopus_5KFaces.ply", true, Some(0.009_919_878)),
    ("plate_holes.STL", true, Some(767_362.113)),
    ("spot.obj", true, Some(0.718_258_788)),
    ("Fox.glb", true, Some(66_487.746)),
    ("RiggedSimple.gltf", true, Some(11.382_856)),
    ("CesiumMan.glb", true, Some(0.053_713_263)),
    ("f_smpl_average_A40.obj", false, Some(0.068_295_751)),
    ("suzanne.ply", false, None),
    ("rabbit.obj", false, None),
    ("thumbwheel.stl", false, None),
    ("cornell_box.obj", false, None),
    ("CesiumMilkTruck.glb", false, None),
];

#[test]
fn real_models_become_one_simple_solid_that_holds_their_vertices() {
    let Some(folder) = std::env::var_os("PLIANT_TEST_MESHES") else {
        return eprintln!("skipped: PLIANT_TEST_MESHES is not set");
    };
    for (name, is_clean, volume) in MODELS {
        let model = Model::load(Path::new(&folder).join(name)).unwrap();
        let welded = model.surface().weld(&WeldSettings::default()).unwrap().into_mesh();
        assert_eq!(welded.to_clean_solid().is_some(), is_clean, "{name}");
        let remeshed = welded.remesh(&RemeshSettings::default()).unwrap();
        let simple = remeshed.simplify(&SimplifySettings::default()).unwrap();
        assert!(simple.to_clean_solid().is_some(), "{name}");
        assert_eq!(super::tests::shells(&simple), 1, "{name}");
        assert!(simple.triangles.len() < 3000, "{name}");

        let size = Bounds::of_triangles(&welded).size();
        let bvh = TriangleBvh::new(&simple);
        let outside = welded.points.iter().filter(|&&point| bvh.winding_number(point) < 0.5);
        let overhang = outside.map(|&point| bvh.nearest(point).2.sqrt()).fold(0.0, f64::max) / size;
        let strayed = shapes::distance(&simple, &remeshed) / size;
        let ratio = volume.map_or(1.0, |volume| shapes::volume(&simple) / volume);
        eprintln!("{name}: overhang {overhang:.4}, strayed {strayed:.4}, volume ratio {ratio:.4}");
        assert!(overhang < 0.01 && strayed < 0.0075 && (ratio - 1.0).abs() < 0.015, "{name}");
    }
}
