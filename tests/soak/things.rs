//! Random bodies, colliders and attachments.

use glam::{Mat4, Vec3};
use pliant::mesh::{CookSettings, CookedSolid, MeshError, MeshFacts, Model, Remesh, SurfaceMesh};
use pliant::mesh::{Simplify, SimplifySettings, TetMesh, TetrahedralizeSettings, WeldSettings};
use pliant::*;

use crate::dice::{Dice, vary};

/// Like [`Error`], for what may also come from the mesh pipeline.
pub type Made<T> = Result<T, MeshError>;

pub fn shared(dice: &mut Dice) -> Made<SoftBodySharedSettings> {
    let mut body = if dice.one_in(60) { cooked(dice)? } else { SoftBodyBuilder::default() };
    for _ in 0..dice.pick(&[1, 1, 1, 2]) {
        append_part(dice, &mut body)?;
    }
    for _ in 0..dice.below(5) {
        change(dice, &mut body)?;
    }
    Ok(body.optimize()?)
}

/// Half of them are closed.
fn triangles(dice: &mut Dice) -> Made<(Vec<Vec3>, Vec<[u32; 3]>)> {
    let mut ball = SoftBodyBuilder::default();
    ball.append_icosphere(0.4, dice.below(2))?;
    let roughness = dice.pick(&[0.0, 0.05, 0.5]);
    let points =
        ball.vertices().iter().map(|vertex| Vec3::from(vertex.position()) + dice.point(roughness));
    let (mut points, mut faces) = (Vec::from_iter(points), ball.faces().to_vec());
    points[0] += dice.vector(0.1);
    if dice.one_in(2) {
        faces.truncate(1 + dice.below(faces.len() as u32) as usize);
        faces.extend((0..dice.below(4)).map(|_| dice.indices(points.len())));
    }
    Ok((points, faces))
}

/// They overlap, and have either orientation.
fn tetrahedra(dice: &mut Dice) -> (Vec<Vec3>, Vec<[u32; 4]>) {
    let points = Vec::from_iter((0..4 + dice.below(6)).map(|_| dice.vector(0.4)));
    let tetrahedra = (0..=dice.below(5)).map(|_| dice.indices(points.len())).collect();
    (points, tetrahedra)
}

fn cooked(dice: &mut Dice) -> Made<SoftBodyBuilder> {
    let (points, faces) = triangles(dice)?;
    let (surface, has_tetrahedra) = (SurfaceMesh::new(&points, &faces)?, dice.one_in(4));
    let model = if has_tetrahedra {
        let (points, tetrahedra) = tetrahedra(dice);
        Model::from(TetMesh::new(&points, &tetrahedra)?)
    } else if dice.one_in(3) {
        let welded = surface
            .weld(&WeldSettings::default().with_tolerance(dice.number(0.0, 0.1)))?
            .into_mesh();
        let simpler = welded
            .simplify(&SimplifySettings::default().with_target_triangles(dice.count(4, 30)))?;
        simpler
            .tetrahedralize(
                &TetrahedralizeSettings::default().with_tolerance(dice.number(0.01, 0.1)),
            )?
            .into()
    } else {
        surface.into()
    };
    MeshFacts::of(&model);
    let remesh = Remesh::Resolution(dice.count(2, 8));
    let settings = CookSettings::default()
        .with_resolution(dice.count(1, 3))
        .with_remesh(dice.pick(&[remesh, Remesh::Off]));
    let solid = CookedSolid::cook(
        &model,
        &vary!(dice, 4, settings; with_weld_tolerance(dice.number(0.0, 0.1)), with_own_tets(has_tetrahedra), with_simplify(Simplify::Triangles(dice.count(4, 40)))),
    )?;
    let opened = CookedSolid::from_bytes(&solid.to_bytes()?).expect("what was written opens");
    Ok(opened.to_builder(material(dice)))
}

fn material(dice: &mut Dice) -> SolidMaterial {
    vary!(dice, 3, SolidMaterial::new(dice.number(1e3, 1e5), dice.number(0.0, 0.499));
        with_density(dice.number(10.0, 2e3)), with_damping(dice.number(0.0, 0.1)), with_friction(dice.number(0.0, 1.0)))
}

fn append_part(dice: &mut Dice, body: &mut SoftBodyBuilder) -> Made<()> {
    let spacing = dice.number(0.05, 0.3);
    match dice.below(10) {
        // Of more than one tile.
        0 if dice.one_in(30) => _ = body.append_grid(33, 31, spacing)?,
        0 | 1 => _ = body.append_grid(dice.count(2, 7), dice.count(2, 7), spacing)?,
        2 => _ = body.append_icosphere(spacing, dice.count(0, 1))?,
        3 => {
            _ = body.append_foam_cube(
                dice.count(2, 3),
                spacing,
                dice.compliance(),
                dice.compliance(),
            )?
        }
        4 => {
            _ = body.append_solid_block(
                [(); 3].map(|()| dice.count(1, 2)),
                spacing,
                material(dice),
            )?
        }
        5 => {
            _ = body.append_rod(
                dice.vector(1.0),
                dice.vector(1.0),
                dice.count(1, 8),
                dice.compliance(),
            )?
        }
        6 => {
            let line = body.append_line(
                dice.vector(1.0),
                dice.vector(1.0),
                dice.count(1, 8),
                dice.compliance(),
            )?;
            if dice.one_in(2) {
                body.add_chain(&Vec::from_iter(line), dice.compliance());
            }
        }
        7 => {
            let first = body.vertices().len() as u32;
            let (points, tetrahedra) = tetrahedra(dice);
            points.iter().for_each(|&point| _ = body.add_vertex(Vertex::new(point)));
            let placed =
                tetrahedra.iter().map(|corners| corners.map(|vertex| vertex.saturating_add(first)));
            body.add_solid(&Vec::from_iter(placed), material(dice));
        }
        8 if dice.one_in(2) => {
            let (points, tetrahedra) = tetrahedra(dice);
            body.append_line_mesh(
                &points,
                tetrahedra.as_flattened().as_chunks().0,
                dice.compliance(),
            )?;
        }
        _ => {
            let (points, faces) = triangles(dice)?;
            body.append_triangle_mesh(&points, &faces)?;
        }
    }
    if dice.one_in(5) {
        let cloth = ClothMaterial::new(dice.number(0.1, 1.0), dice.number(10.0, 1e3));
        _ = body.create_cloth(cloth.with_bend_stiffness(dice.number(0.0, 1e-3)));
    } else if !dice.one_in(4) {
        constrain(dice, body)?;
    }
    Ok(())
}

fn constrain(dice: &mut Dice, body: &mut SoftBodyBuilder) -> Result<(), Error> {
    let attributes = vary!(dice, 3, VertexAttributes::default();
        with_compliance(dice.compliance()), with_shear_compliance(dice.compliance()), with_bend_compliance(dice.compliance()),
        with_damping(dice.number(0.0, 0.01)), with_tether(dice.pick(&[TetherType::Euclidean, TetherType::Geodesic])),
        with_tether_length_multiplier(dice.number(0.9, 1.2)));
    let bends =
        dice.pick(&[BendType::None, BendType::Distance, BendType::Dihedral, BendType::Triangle]);
    body.create_constraints(&[attributes], bends)
}

pub fn change(dice: &mut Dice, body: &mut SoftBodyBuilder) -> Result<(), Error> {
    let count = body.vertices().len();
    let vertex = dice.below(count as u32) as usize;
    match dice.below(19) {
        0..=2 => body.vertices_mut()[vertex].set_inv_mass(0.0),
        3 => body.vertices_mut()[vertex].set_inv_mass(dice.number(0.01, 100.0)),
        4 => body.vertices_mut()[vertex].set_velocity(dice.vector(10.0)),
        5 => body.vertices_mut()[vertex].set_position(dice.vector(1.0)),
        6 => _ = body.add_edge_constraint(vary!(dice, 2, Edge::new(dice.indices(count)); with_rest_length(dice.number(0.0, 1.0)), with_compliance(dice.compliance()), with_damping(dice.number(0.0, 1.0)))),
        7 => _ = body.add_dihedral_constraint(vary!(dice, 2, Dihedral::new(dice.indices(count)); with_rest_angle(dice.number(-3.0, 3.0)))),
        8 => _ = body.add_volume_constraint(vary!(dice, 2, Volume::new(dice.indices(count)); with_rest_volume(dice.number(0.0, 0.1)))),
        9 => _ = body.add_triangle_bend_constraint(TriangleBend::new(dice.indices(count))),
        10 => _ = body.add_tether_constraint(Tether::new(dice.indices(count))),
        11 => _ = body.add_rod(vary!(dice, 2, Rod::new(dice.indices(count)); with_inertia(dice.number(0.01, 1.0)), with_rotation(dice.rotation()))),
        12 => body.set_total_mass(dice.number(0.01, 100.0))?,
        13 => _ = body.set_density(Density::PerArea(dice.number(0.1, 2.0))),
        14 => constrain(dice, body)?,
        15 => body.edges_mut().retain(|_| !dice.one_in(5)),
        17 if body.rods().len() > 1 => _ = body.add_bend_twist(BendTwist::new(dice.indices(body.rods().len())).with_rest_rotation(dice.rotation())),
        16 => {
            for tetrahedron in body.tetrahedra().to_vec().iter().take(4) {
                let weights = [dice.number(0.25, 0.25), 0.25, 0.25, 0.25];
                body.add_collision_vertex(BodyPoint::in_tetrahedron(tetrahedron.vertices(), weights));
            }
        }
        _ => {
            let joint = body.add_joint(joint(dice));
            let skinned = vary!(dice, 2, SkinnedVertex::new(0, [joint; 4], [dice.number(0.1, 1.0); 4]); with_max_distance(dice.number(0.0, 0.3)));
            let backstop = (!body.faces().is_empty() && dice.one_in(2)).then(|| [dice.number(0.0, 0.1), dice.number(0.1, 1.0)]);
            for vertex in 0..count as u32 {
                let limited = SkinnedVertex::new(vertex, skinned.joints(), skinned.weights()).with_max_distance(skinned.max_distance());
                body.add_skinned_vertex(backstop.map_or(limited, |[distance, radius]| limited.with_backstop(distance, radius)));
            }
        }
    }
    Ok(())
}

pub fn joint(dice: &mut Dice) -> [[f32; 4]; 4] {
    (Mat4::from_translation(dice.vector(0.5))
        * Mat4::from_scale(Vec3::splat(dice.number(0.9, 1.1))))
    .to_cols_array_2d()
}

pub fn settings(dice: &mut Dice, shared: &SoftBodySharedSettings) -> SoftBodyCreationSettings {
    let plain = SoftBodyCreationSettings::new(shared)
        .with_position(dice.vector(0.7))
        .with_substeps(dice.count(1, 4));
    let plain = vary!(dice, 4, plain; with_rotation(dice.rotation()), with_contact_reports(true), with_soft_collision(dice.number(0.005, 0.05)));
    let gas = if shared.enclosed_volume().is_ok() || dice.is_wild() {
        dice.number(0.0, 100.0)
    } else {
        0.0
    };
    vary!(dice, 10, plain;
        with_auto_substeps(dice.count(1, 12)), with_pressure(gas), with_position_iterations(dice.count(1, 3)),
        with_self_collision(dice.number(0.005, 0.05)), with_vertex_radius(dice.number(0.0, 0.1)), with_face_contacts(false),
        with_sleep_threshold(dice.number(0.0, 10.0)), with_sleep_delay(dice.number(0.0, 0.03)), with_restitution(dice.number(0.0, 1.0)),
        with_speed_limit(dice.number(1.0, 1e3)), with_parent_motion_scale(dice.number(0.0, 1.0)),
        with_position_f64(dice.vector(1e3).as_dvec3() * f64::from(dice.number(0.0, 1e3))))
}

fn shape(dice: &mut Dice, depth: u32) -> Made<Shape> {
    let [a, b, c] = [(); 3].map(|()| dice.number(0.05, 0.8));
    Ok(match dice.below(10) {
        0 => Shape::plane(Vec3::Y + dice.vector(0.3)),
        1 => Shape::cuboid([a, b, c]),
        2 => Shape::capsule(a, b),
        3 => Shape::tapered_capsule(a, b, c),
        4 => Shape::cylinder(a, b),
        5 => Shape::convex_hull(triangles(dice)?.0),
        6 => {
            let (points, faces) = triangles(dice)?;
            let materials =
                vec![SurfaceMaterial::default().with_friction(dice.number(0.0, 1.0)); faces.len()];
            vary!(dice, 2, TriangleMesh::new(points, faces); with_two_sided(true), with_materials(materials)).into()
        }
        7 => Shape::height_field(dice.count(3, 3), [a, b, c, c, a, b, b, b, a], [a, c]),
        8 if depth < 2 => {
            let children = (0..dice.below(4)).map(|_| placed(dice, depth + 1));
            Shape::compound(children.collect::<Made<Vec<_>>>()?)
        }
        _ => Shape::sphere(a),
    })
}

fn placed(dice: &mut Dice, depth: u32) -> Made<Collider> {
    let collider = Collider::new(shape(dice, depth)?).with_position(dice.vector(0.8));
    Ok(vary!(dice, 6, collider;
        with_rotation(dice.rotation()), with_scale(Vec3::ONE + dice.vector(0.5)), with_friction(dice.number(0.0, 2.0)),
        with_restitution(dice.number(0.0, 1.0)), with_sensor(dice.one_in(2))))
}

pub fn collider(dice: &mut Dice) -> Made<Collider> {
    let collider = vary!(dice, 4, placed(dice, 0)?;
        with_mass(dice.number(0.1, 100.0)), with_linear_velocity(dice.vector(5.0)), with_angular_velocity(dice.vector(5.0)));
    Ok(vary!(dice, 15, collider;
        with_centre_of_mass(dice.vector(0.3)), with_locked_rotations([true, false, true]), with_locked_translations([false, true, false]),
        with_inertia(glam::Mat3::from_diagonal(Vec3::ONE + dice.vector(0.5)).to_cols_array_2d()),
        with_acceleration(dice.vector(10.0), dice.vector(10.0)), with_layers(dice.below(4)),
        with_supports([Support::new(dice.vector(1.0), dice.vector(1.0)).with_load(dice.number(0.0, 100.0)).with_friction(dice.number(0.0, 1.0))])))
}

pub fn attachment(
    dice: &mut Dice,
    body: SoftBodyId,
    vertices: usize,
    target: AttachmentTarget,
) -> Made<Attachment> {
    let attachment = Attachment::new(body, target);
    let attachment = match dice.below(4) {
        0 => attachment
            .with_point_at(dice.index(vertices), dice.vector(1.0))
            .with_length(dice.number(0.0, 0.3)),
        1 => attachment.with_points([BodyPoint::in_face(
            dice.indices(vertices),
            [dice.number(0.5, 0.5), 0.25, 0.25],
        )]),
        2 => {
            let mask = placed(dice, 0)?;
            attachment.with_automatic(
                vary!(dice, 3, AutoAttachment::default().with_overlap_offset(dice.number(0.0, 0.5));
                with_surface_sampling(dice.number(0.1, 0.5)), with_mask(mask)),
            )
        }
        _ => attachment.with_points([dice.index(vertices), dice.index(vertices)]),
    };
    let attachment = dice.maybe(12, attachment, |attachment, dice| {
        attachment.with_ignored_pairs([dice.indices(vertices)])
    });
    Ok(vary!(dice, 4, attachment;
        with_compliance(dice.compliance()), with_breaking_force(dice.number(1.0, 1e3)), with_filtering_offset(dice.number(0.0, 0.3))))
}
