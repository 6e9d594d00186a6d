//! What the public types promise: they cross threads, and give back what was set.

use pliant::*;

#[test]
fn worlds_and_their_data_cross_threads() {
    fn is_shareable<T: Send + Sync + std::fmt::Debug + 'static>() {}
    is_shareable::<(World<CpuBackend>, World<GpuBackend>, Snapshot, Error, DebugGeometry)>();
    is_shareable::<(SoftBodyBuilder, SoftBodySharedSettings, SoftBodyCreationSettings, EmbeddedMesh)>(
    );
    is_shareable::<(Collider, Attachment, mesh::Model, mesh::CookedSolid, mesh::MeshError)>();
}

#[test]
fn a_world_gives_back_what_was_set() -> Result<(), Error> {
    let mut rope = SoftBodySharedSettings::builder();
    rope.append_line([0.0; 3], [1.0, 0.0, 0.0], 1, 0.25)?;
    let edge = rope.edges()[0].with_damping(0.5).with_rest_length(2.0);
    assert_eq!((edge.compliance(), edge.damping(), edge.rest_length()), (0.25, 0.5, Some(2.0)));

    let mut world = World::new(CpuBackend::new());
    let settings = SoftBodyCreationSettings::new(&rope.optimize()?)
        .with_auto_substeps(7)
        .with_self_collision(0.1);
    let body = world.add_soft_body(
        settings.with_allow_sleeping(false).with_linear_attachments(true).with_self_collision(None),
    )?;
    let parameters = world.parameters(body)?;
    assert_eq!(
        (parameters.substeps(), parameters.auto_substep_limit(), parameters.self_collision()),
        (None, Some(7), None)
    );
    assert!(
        !parameters.allows_sleeping()
            && parameters.has_linear_attachments()
            && parameters.has_skinning()
    );

    let support = Support::new([1.0, 2.0, 3.0], [0.0, 1.0, 0.0]).with_friction(0.5).with_load(4.0);
    let ball = Collider::new(Shape::sphere(1.0)).with_mass(2.0).with_supports([support]);
    let ball = world.add_collider(
        ball.with_locked_rotations([true; 3]).with_acceleration([1.0; 3], [2.0; 3]),
    )?;
    let collider = world.collider(ball)?;
    assert_eq!(
        [collider.locked_translations(), collider.locked_rotations()],
        [[false; 3], [true; 3]]
    );
    assert_eq!(
        [collider.linear_acceleration(), collider.angular_acceleration()],
        [Some([1.0; 3]), Some([2.0; 3])]
    );
    assert_eq!((collider.centre_of_mass(), collider.inertia()), (None, None));
    let support = collider.supports()[0];
    assert_eq!(
        (support.point(), support.normal(), support.friction(), support.load()),
        ([1.0, 2.0, 3.0], [0.0, 1.0, 0.0], 0.5, 4.0)
    );

    let pair =
        ContactPair::default().with_body_inv_mass_scale(2.0).with_collider_inv_mass_scale(3.0);
    world.set_contact_pair(body, ball, pair)?;
    let pair = world.contact_pair(body, ball)?;
    assert_eq!(
        [
            pair.body_inv_mass_scale(),
            pair.collider_inv_mass_scale(),
            pair.collider_inv_inertia_scale()
        ],
        [2.0, 3.0, 1.0]
    );
    assert!(pair.is_enabled() && !pair.is_sensor() && pair.material().is_none());

    let tie = Attachment::new(body, ball)
        .with_points([0])
        .with_length(1.0)
        .with_compliance(2.0)
        .with_filtering_offset(3.0);
    let tie = world.add_attachment(tie.with_breaking_force(4.0))?;
    let attachment = world.attachment(tie)?;
    assert_eq!(
        (
            attachment.length(),
            attachment.compliance(),
            attachment.filtering_offset(),
            attachment.breaking_force()
        ),
        (1.0, 2.0, 3.0, Some(4.0))
    );

    world.set_fixed_time_step(FixedTimeStep::new(0.5).with_max_steps(9))?;
    assert_eq!(
        world.fixed_time_step().map(|clock| (clock.max_steps(), clock.has_interpolation())),
        Some((9, false))
    );
    world.set_fixed_time_step(None)?;
    assert_eq!(world.fixed_time_step(), None);
    Ok(())
}
