//! Real models cook into solids that weigh and rest as they should. They are read from the folder
//! `PLIANT_TEST_MESHES`, whose `manifest.json` has their volumes as trimesh and meshio find them.

use glam::Vec3;
use pliant::mesh::{CookSettings, CookedSolid, Model};
use pliant::{Attachment, AttachmentTarget, SoftBodyCreationSettings, SolidMaterial};
use pliant_samples::benchmarks::{mesh_folder, read_mesh};

use crate::cooked::drawn;
use crate::rig::{Outcome, Probe, Rig, assert_below, assert_near, cases, largest};
use crate::solids::{awake, floor, volumes};

cases![
    one_arm_of_the_octopus_moves_alone;
    slow:
        the_arms_of_the_octopus_move_apart,
        each_drops_and_rests_on_the_floor,
        a_graded_mesh_of_its_own_comes_to_rest;
    falls_short:
        each_is_drawn_within_2_mm_of_the_floor,
];

/// With a longest side of 1 m, and the scale that gave it that.
fn cooked(file: &str) -> (CookedSolid, f32) {
    let model = read_mesh(file).unwrap();
    let [min, max] = model.bounds().map(Vec3::from);
    let model: Model = model.centred().unwrap().scaled_to(1.0).unwrap();
    let solid = CookedSolid::cook(&model, &CookSettings::default()).unwrap();
    (solid, (max - min).max_element().recip())
}

fn lowest(points: &[Vec3]) -> f32 {
    -largest(points.iter().map(|point| -point.y))
}

fn each_drops_and_rests_on_the_floor(rig: Rig) -> Outcome {
    drop_each(rig, 0.01)
}

fn each_is_drawn_within_2_mm_of_the_floor(rig: Rig) -> Outcome {
    drop_each(rig, 0.002)
}

/// The drawn mesh must end within `tolerance` of the floor, in m.
fn drop_each(rig: Rig, tolerance: f32) -> Outcome {
    let manifest = std::fs::read(mesh_folder().unwrap().join("manifest.json")).unwrap();
    let mut models: Vec<serde_json::Value> = serde_json::from_slice(&manifest).unwrap();
    models.retain(|model| !matches!(model["kind"].as_str(), Some("cloth" | "level")));
    assert_eq!(models.len(), 22);
    for model in &models {
        let (file, facts) = (model["file"].as_str().unwrap(), &model["facts"]);
        let (solid, scale) = cooked(file);
        let (mesh, start) =
            (solid.embedded_render_mesh().unwrap(), solid.render_mesh().positions());
        let height = 0.2 - lowest(&Vec::from_iter(start.into_iter().map(Vec3::from)));
        let shared = solid.to_builder(SolidMaterial::default()).optimize()?;
        let body = SoftBodyCreationSettings::new(&shared).with_position([0.0, height, 0.0]);
        let (mut world, body) = rig.with(body)?;
        world.add_collider(floor(0.5))?;
        let volume = facts["tet_volume_sum"].as_f64().or(facts["enclosed_volume"].as_f64());
        // The rabbit's parts overlap, and its listed volume counts the overlaps twice.
        if let Some(volume) = volume.filter(|_| file != "rabbit.obj") {
            let (found, mass) =
                (world.mass_properties(body)?, 1e3 * volume.abs() as f32 * scale.powi(3));
            assert_near(&format!("{file}: mass"), found.mass(), mass, 0.05 * mass);
        }
        world.run(600)?;
        assert!(world.is_sleeping(body)?, "{file} still moves");
        let gap = lowest(&drawn(&world, body, &mesh)?);
        assert_near(&format!("{file}: gap to the floor"), gap, 0.0, tolerance);
        assert!(volumes(&world, body)?.iter().all(|&volume| volume > 0.0), "{file} is inverted");
    }
    Ok(())
}

/// Its lightest vertices have a hundred-thousandth of the mass of its heaviest.
fn a_graded_mesh_of_its_own_comes_to_rest(rig: Rig) -> Outcome {
    let shark = read_mesh("shark_22_ascii_fTetWild.msh").unwrap().centred().unwrap();
    let settings = CookSettings::default().with_own_tets(true);
    let solid = CookedSolid::cook(&shark.scaled_to(1.0).unwrap(), &settings).unwrap();
    let shared = solid.to_builder(SolidMaterial::FOAM).optimize()?;
    let (mut world, body) = rig.with(SoftBodyCreationSettings::new(&shared))?;
    let [low, high] = [world.bounds(body)?.min()[1], world.bounds(body)?.max()[1]];
    world.add_collider(floor(0.5).with_position([0.0, low - 0.05, 0.0]))?;
    world.run(240)?;
    assert_below("its top", world.bounds(body)?.max()[1], high);
    assert!(volumes(&world, body)?.iter().all(|&volume| volume > 0.0), "it is inverted");
    assert!(world.is_sleeping(body)?, "it still moves");
    Ok(())
}

fn the_arms_of_the_octopus_move_apart(rig: Rig) -> Outcome {
    pull_arms(rig, 8)
}

fn one_arm_of_the_octopus_moves_alone(rig: Rig) -> Outcome {
    pull_arms(rig, 1)
}

/// Each arm in turn is pulled aside by a fifth of the body's size, while the web that joins them is held. No other tip
/// comes along by a quarter of that, as one would whose cells were shared.
fn pull_arms(rig: Rig, arms: usize) -> Outcome {
    let (solid, _) = cooked("octopus_5KFaces.ply");
    let mut builder = solid.to_builder(SolidMaterial::new(2e4, 0.3).with_damping(0.05));
    let points =
        Vec::from_iter(builder.vertices().iter().map(|vertex| Vec3::from(vertex.position())));
    let tips = tips(&points, builder.faces_mut());
    crate::solids::pin(&mut builder, |point| point.distance(tips.head) < 0.2);
    let octopus = awake(builder)?.with_linear_damping(5.0);
    for &tip in tips.vertices.iter().take(arms) {
        let (mut world, body) = rig.with(octopus.clone())?;
        world.set_gravity([0.0; 3])?;
        let goal = points[tip as usize] + Vec3::Y * 0.2;
        let pull = Attachment::new(body, AttachmentTarget::World).with_point_at(tip, goal);
        world.add_attachment(pull.with_compliance(2e-3))?;
        world.run(40)?;
        let now = world.points(body);
        let moved = |vertex: u32| now[vertex as usize].distance(points[vertex as usize]);
        assert_near("the tip's move", moved(tip), 0.2, 0.02);
        let others = tips.vertices.iter().filter(|&&other| other != tip);
        assert_below("the other tips' move", largest(others.map(|&other| moved(other))), 0.05);
    }
    Ok(())
}

struct Tips {
    /// Where the arms meet.
    head: Vec3,
    vertices: Vec<u32>,
}

/// The ends of the eight longest branches, as measured over the surface from the middle.
fn tips(points: &[Vec3], faces: &[[u32; 3]]) -> Tips {
    let distances_from = |source: u32| {
        let mut distances = vec![f32::INFINITY; points.len()];
        distances[source as usize] = 0.0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for [a, b] in faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
                let [a, b] = [a as usize, b as usize];
                let way = distances[a] + points[a].distance(points[b]);
                has_changed |= way < distances[b];
                distances[b] = distances[b].min(way);
            }
        }
        distances
    };
    let highest = |value: &dyn Fn(usize) -> f32| {
        let surface = faces.as_flattened().iter().copied();
        surface.max_by(|&a, &b| value(a as usize).total_cmp(&value(b as usize))).unwrap()
    };
    let head = crate::rig::centroid(points);
    let from_head = distances_from(highest(&|vertex| -points[vertex].distance(head)));
    let mut branches = from_head.clone();
    let vertices = (0..8).map(|_| {
        let tip = highest(&|vertex| branches[vertex]);
        for (vertex, from_tip) in distances_from(tip).into_iter().enumerate() {
            let beyond_fork = (from_tip + from_head[vertex] - from_head[tip as usize]) / 2.0;
            branches[vertex] = branches[vertex].min(beyond_fork);
        }
        tip
    });
    Tips { head, vertices: vertices.collect() }
}
