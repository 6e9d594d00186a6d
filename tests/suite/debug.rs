//! Debug geometry is where the body is, and shows what it says.

use glam::Vec3;
use pliant::{Attachment, AttachmentTarget, Collider, DebugView, Shape};
use pliant_samples::scenes::{hello_foam, hello_plants};

use crate::rig::*;
use crate::shapes::*;

cases![
    constraints_and_groups,
    strain_by_colour,
    pins_attachments_and_filters,
    contacts_on_the_floor
];

fn constraints_and_groups(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(swinging_cloth(6)?)?;
    world.run(3)?;
    let (shared, points) = (world.shared_settings(body)?, world.points(body));
    let drawn = world.debug_geometry(body, DebugView::Constraints)?;
    for edge in shared.constraints(pliant::ConstraintKind::Edge).iter() {
        let ends = [0, 1].map(|end| points[edge.vertices()[end] as usize].to_array());
        assert!(drawn.lines().iter().any(|line| line.ends() == ends));
    }
    let groups = world.debug_geometry(body, DebugView::ColourGroups)?;
    assert_eq!(groups.lines().len(), drawn.lines().len());
    let colours = groups.lines().chunk_by(|a, b| a.colour() == b.colour());
    assert_eq!(colours.count(), shared.colour_groups().len());

    for (scene, lines) in [(hello_foam::scene()?, [6, 0]), (hello_plants::scene()?, [0, 2])] {
        let (world, body) = rig.start(&scene)?;
        let shared = world.shared_settings(body)?;
        let expected = lines[0] * shared.tetrahedra().len() + lines[1] * shared.rods().len();
        assert_eq!(world.debug_geometry(body, DebugView::Constraints)?.lines().len(), expected);
    }
    Ok(())
}

fn strain_by_colour(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(settings(link(Vec3::X, 0.0))?)?;
    let start = world.points(body)[0];
    for (length, colour) in
        [(1.0, [1.0; 3]), (1.05, [1.0, 0.5, 0.5]), (2.0, [1.0, 0.0, 0.0]), (0.5, [0.0, 0.3, 1.0])]
    {
        world.set_vertex_position(body, 1, start + Vec3::Y * length)?;
        assert_at(
            "colour",
            world.debug_geometry(body, DebugView::Strain)?.lines()[0].colour(),
            colour,
            1e-4,
        );
    }
    Ok(())
}

fn pins_attachments_and_filters(rig: Rig) -> Outcome {
    let (mut world, body) = rig.with(swinging_cloth(6)?)?;
    let points = world.points(body);
    let shown = |world: &AnyWorld, view| {
        Vec::from_iter(
            world
                .debug_geometry(body, view)
                .unwrap()
                .points()
                .iter()
                .map(|vertex| Vec3::from(vertex.position())),
        )
    };
    let pins = shown(&world, DebugView::Pins).len();
    world.set_inv_mass(body, 20, 0.0)?;
    assert!(
        shown(&world, DebugView::Pins).len() == pins + 1
            && shown(&world, DebugView::Pins).contains(&points[20])
    );

    let anchor = points[9] + Vec3::Y;
    world
        .add_attachment(Attachment::new(body, AttachmentTarget::World).with_point_at(9, anchor))?;
    assert_below(
        "points",
        widest_gap(&shown(&world, DebugView::Attachments), &[anchor, points[9]]),
        1e-6,
    );

    let (mut world, body) = rig.with(swinging_cloth(6)?)?;
    let ball = world.add_collider(Collider::new(Shape::sphere(0.1)))?;
    world.add_attachment(Attachment::new(body, ball).with_points([14]))?;
    let filtered = world.debug_geometry(body, DebugView::Filtered)?;
    assert!(
        filtered.points().len() == 1 && Vec3::from(filtered.points()[0].position()) == points[14]
    );
    // A spoke and a piece of the rim for each face round it.
    let faces = world.shared_settings(body)?.faces().iter().filter(|face| face.contains(&14));
    assert_eq!(filtered.lines().len(), 2 * faces.count());
    Ok(())
}

fn contacts_on_the_floor(rig: Rig) -> Outcome {
    let mut cloth = pliant::SoftBodySharedSettings::builder();
    cloth.append_grid(3, 3, 0.5)?;
    let (mut world, body) = rig.with(settings(cloth)?)?;
    world.add_collider(Collider::new(Shape::plane(Vec3::Y)))?;
    assert_says(world.debug_geometry(body, DebugView::Contacts), &["contact reporting is off"]);
    world.set_contact_reports(body, true)?;
    world.run(2)?;
    let drawn = world.debug_geometry(body, DebugView::Contacts)?;
    assert_eq!([drawn.points().len(), drawn.lines().len()], [9, 9]);
    for [foot, tip] in drawn.lines().iter().map(|line| line.ends().map(Vec3::from)) {
        assert_near("a contact's height", foot.y, 0.0, 1e-4);
        assert_at("its normal", (tip - foot).normalize(), Vec3::Y, 1e-4);
    }
    Ok(())
}
