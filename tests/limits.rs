//! Input past each stated limit is refused at once. On Linux this runs in 2 GiB of address space, with
//! the input. It prints the time of each refusal.

use std::fmt::Display;
use std::time::Instant;

use glam::{Quat, Vec3};
use pliant::mesh::{CookSettings, CookedSolid, Format, MeshError, Model, Remesh};
use pliant::*;

fn refused<T, E: Display>(what: &str, phrase: &str, call: impl FnOnce() -> Result<T, E>) {
    let start = Instant::now();
    let error = call().err().unwrap_or_else(|| panic!("{what}: it was taken")).to_string();
    println!("{:8.1} ms  {what}: {error}", start.elapsed().as_secs_f64() * 1e3);
    assert!(error.contains(phrase), "{what}: `{error}` should say {phrase}");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(target_os = "linux")]
    rlimit::Resource::AS.set(1 << 31, 1 << 31)?;
    bodies()?;
    colliders()?;
    files()
}

fn bodies() -> Result<(), Error> {
    const VERTICES: &str = "limit is 16777216";
    const ELEMENTS: &str = "limit is 134217728";
    let mut body = SoftBodyBuilder::default();
    refused("grid", VERTICES, || body.append_grid(4_097, 4_096, 0.1));
    refused("line", VERTICES, || body.append_line(Vec3::ZERO, Vec3::X, 1 << 24, 0.0));
    refused("rod", VERTICES, || body.append_rod(Vec3::ZERO, Vec3::X, u32::MAX, 0.0));
    refused("icosphere", VERTICES, || body.append_icosphere(1.0, 11));
    refused("block", VERTICES, || body.append_solid_block([256; 3], 0.1, SolidMaterial::FOAM));
    refused("constraints", ELEMENTS, || body.append_foam_cube(256, 0.1, 0.0, 0.0));
    let faces = vec![[0; 3]; (1 << 27) + 1];
    refused("faces", ELEMENTS, || body.append_triangle_mesh(&[Vec3::ZERO], &faces));
    drop(faces);
    let mut large = SoftBodyBuilder::default();
    (0..=1 << 24).for_each(|_| _ = large.add_vertex(Vertex::new(Vec3::ZERO)));
    refused("vertices", VERTICES, || large.optimize());

    body.append_grid(2, 2, 1.0)?;
    let (mut world, body) =
        (World::new(CpuBackend::new()), SoftBodyCreationSettings::new(&body.optimize()?));
    let body = world.add_soft_body(body)?;
    refused("substeps", "10000", || world.set_substeps(body, 10_001));
    refused("automatic substeps", "10000", || world.set_auto_substeps(body, 10_001));
    refused("position iterations", "1000", || world.set_position_iterations(body, 1_001));
    refused("velocity iterations", "1000", || world.set_velocity_iterations(body, 1_001));
    refused("projection iterations", "1000", || world.set_projection_iterations(body, 1_001));
    refused("fixed steps", "1,000", || {
        world.set_fixed_time_step(FixedTimeStep::new(0.1).with_max_steps(1_001))
    });
    let floor = world.add_collider(Collider::new(Shape::plane(Vec3::Y)))?;
    let sampled = AutoAttachment::default().with_surface_sampling(1e-7);
    refused("samples", "surface samples", || {
        world.add_attachment(Attachment::new(body, floor).with_automatic(sampled))
    });
    Ok(())
}

fn colliders() -> Result<(), Error> {
    let mut world = World::new(CpuBackend::new());
    let mut add =
        |what, phrase, shape| refused(what, phrase, || world.add_collider(Collider::new(shape)));
    let triangles = std::iter::repeat_n([0, 1, 2], (1 << 24) + 1);
    add("triangles", "triangles in a collider", Shape::triangle_mesh(Vec3::AXES, triangles));
    let heights = std::iter::repeat_n(0.0, 2_900 * 2_900);
    add("height field", "triangles in a collider", Shape::height_field(2_900, heights, [1.0; 2]));
    for count in [4_097, 100_000] {
        let on_ball = |i: u32| {
            let height = 2.0 * (i as f32 + 0.5) / count as f32 - 1.0;
            Quat::from_rotation_y((f64::from(i) * 2.399_963 % std::f64::consts::TAU) as f32)
                * Vec3::new((1.0 - height * height).sqrt(), height, 0.0)
        };
        add("hull", "corners of a convex hull", Shape::convex_hull((0..count).map(on_ball)));
    }
    let nested = |children, levels| {
        let wrap = |inner, _| Shape::compound(std::iter::repeat_n(Collider::new(inner), children));
        (0..levels).fold(Shape::sphere(1.0), wrap)
    };
    add("compound", "shapes in a compound", nested(65_537, 1));
    add("10¹⁶ shapes", "shapes in a compound", nested(10, 16));
    add("17 levels", "levels of compounds", nested(1, 17));
    add("a million levels", "levels of compounds", nested(1, 1_000_000));
    let held = Collider::new(Shape::sphere(1.0))
        .with_mass(1.0)
        .with_supports([Support::new(Vec3::ZERO, Vec3::Y); 9]);
    refused("supports", "limit is 8", || world.add_collider(held));
    Ok(())
}

fn files() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.obj");
    // It takes no room where files can be sparse.
    std::fs::File::create(&path)?.set_len((1 << 31) + 1)?;
    refused("mesh file", "2 GiB", || Model::load(&path));
    refused("cooked file", "2 GiB", || CookedSolid::load(&path));
    // The other formats state their counts in a header. The readers' own tests have those.
    let facet =
        "facet\nouter loop\n vertex 0 0 0\n vertex 1 0 0\n vertex 0 1 0\nendloop\nendfacet\n";
    let facets = (1u32 << 24).div_ceil(3);
    let binary = [&[0; 80][..], &facets.to_le_bytes()].concat();
    for (what, limit, format, head, item, count) in [
        ("OBJ vertices", "16777216", Format::Obj, &b""[..], &b"V\t0 0 0\r\n"[..], (1 << 24) + 1),
        ("OBJ faces", "67108864", Format::Obj, b"v 0 0 0\n", b"f 1 1 1\n", (1 << 26) + 1),
        ("text STL", "16777216", Format::Stl, b"solid\n", facet.as_bytes(), facets),
        ("binary STL", "16777216", Format::Stl, &binary, &[0; 50], facets),
    ] {
        let bytes = [head, &item.repeat(count as usize)].concat();
        // An error from the parser would begin with its line or byte.
        let is_early = |error: &MeshError| error.to_string().starts_with("the mesh has more");
        refused(what, limit, || {
            Model::from_bytes(&bytes, format)
                .inspect_err(|error| assert!(is_early(error), "{error}"))
        });
    }

    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
    let (model, settings) =
        (Model::from_bytes(text.as_bytes(), Format::Obj)?, CookSettings::default);
    refused("resolution", "512", || CookedSolid::cook(&model, &settings().with_resolution(513)));
    refused("remeshing", "512", || {
        CookedSolid::cook(&model, &settings().with_remesh(Remesh::Resolution(513)))
    });
    Ok(())
}
