//! A world refuses, by name, whatever its backend does not support.

use pliant::backend::{BodySlot, Edit, Feature, NewBody, Output, Step, StepReport};
use pliant::{Backend, BendType, Collider, ConstraintKind, Error, Shape};
use pliant::{SoftBodyCreationSettings, SoftBodySharedSettings, VertexAttributes, World};

/// Accepts edges, and nothing else.
struct EdgesOnly;

impl Backend for EdgesOnly {
    fn name(&self) -> &str {
        "edges-only"
    }

    fn supports(&self, feature: Feature) -> bool {
        feature == Feature::Constraints(ConstraintKind::Edge)
    }

    fn add_body(&mut self, _: BodySlot, _: &NewBody<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn remove_body(&mut self, _: BodySlot) -> Result<(), Error> {
        Ok(())
    }

    fn edit_body(&mut self, _: BodySlot, _: Edit) -> Result<(), Error> {
        Ok(())
    }

    fn step(&mut self, _: &Step<'_>, _: &mut StepReport) -> Result<(), Error> {
        Ok(())
    }

    fn read(&self, _: BodySlot, _: Output) -> Result<(), Error> {
        Ok(())
    }
}

#[test]
fn each_missing_feature_is_named() -> Result<(), Error> {
    let ball = |attributes| {
        let mut ball = SoftBodySharedSettings::builder();
        ball.append_icosphere(1.0, 0)?;
        ball.vertices_mut()[0].set_inv_mass(0.0);
        ball.create_constraints(&[attributes], BendType::Dihedral)?;
        Ok::<_, Error>(SoftBodyCreationSettings::new(&ball.optimize()?))
    };
    let plain = VertexAttributes::default();
    let mut world = World::new(EdgesOnly);
    let body = world.add_soft_body(ball(plain)?)?;
    let refusals = [
        (world.add_soft_body(ball(plain.with_bend_compliance(1.0))?).err(), "dihedral constraints"),
        (world.add_soft_body(ball(plain.with_damping(1.0))?).err(), "constraint damping"),
        (world.add_soft_body(ball(plain)?.with_pressure(1.0)).err(), "pressure"),
        (world.set_position_iterations(body, 2).err(), "position iterations"),
        (world.set_self_collision(body, Some(0.1)).err(), "self-collision and soft collision"),
        (world.add_vertex_force(body, 1, [1.0; 3]).err(), "vertex forces"),
        (world.move_pin(body, 0, [1.0; 3]).err(), "moving pins"),
        (world.add_collider(Collider::new(Shape::sphere(1.0))).err(), "sphere colliders"),
    ];
    for (error, feature) in refusals {
        let expected = format!("the edges-only backend does not support {feature}");
        assert_eq!(error.map(|error| error.to_string()), Some(expected));
    }
    assert_eq!((world.soft_bodies().count(), world.colliders().count()), (1, 0));
    Ok(())
}
