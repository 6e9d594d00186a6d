//! Cloths and balls that touch, are attached, and come and go.

use pliant::{Attachment, AttachmentId, Backend, BendType, Collider, ColliderId, Error, Shape};
use pliant::{
    SoftBodyCreationSettings, SoftBodyId, SoftBodySharedSettings, VertexAttributes, World,
};

pub struct Churn<B: Backend> {
    pub world: World<B>,
    /// How many contacts and attachments there have been, summed over the steps.
    pub contacts: usize,
    pub attachments: usize,
    cloth: SoftBodyCreationSettings,
    places: [Place; 35],
    seed: u64,
}

#[derive(Clone, Copy, Default)]
struct Place {
    cloth: Option<SoftBodyId>,
    ball: Option<ColliderId>,
    attachment: Option<AttachmentId>,
}

impl<B: Backend> Churn<B> {
    pub fn new(backend: B) -> Self {
        let mut cloth = SoftBodySharedSettings::builder();
        cloth.append_grid(5, 5, 0.1).unwrap();
        cloth.create_constraints(&[VertexAttributes::default()], BendType::None).unwrap();
        let cloth =
            SoftBodyCreationSettings::new(&cloth.optimize().unwrap()).with_contact_reports(true);
        Self {
            world: World::new(backend),
            contacts: 0,
            attachments: 0,
            cloth,
            places: [Place::default(); 35],
            seed: 1,
        }
    }

    /// Removes or adds back about half of everything, and checks the ids.
    pub fn step(&mut self) {
        (0..self.places.len()).for_each(|index| self.change(index));
        let world = &mut self.world;
        world.step(1.0 / 60.0).unwrap();
        let attached = self.places.iter().filter_map(|place| place.attachment).count();
        assert_eq!(world.attachments().count(), attached);
        self.attachments += attached;
        self.contacts +=
            world.soft_bodies().map(|body| world.contacts(body).unwrap().len()).sum::<usize>();
    }

    fn change(&mut self, index: usize) {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let (world, place, x) = (&mut self.world, &mut self.places[index], index as f32 * 0.3);
        let [changes_cloth, changes_ball] = [63, 62].map(|bit| self.seed >> bit & 1 == 1);
        if let Some(cloth) = place.cloth.take_if(|_| changes_cloth) {
            world.remove_soft_body(cloth).unwrap();
            assert_eq!(world.contacts(cloth), Err(Error::StaleSoftBody(cloth)));
        } else if changes_cloth {
            place.cloth = world.add_soft_body(self.cloth.clone().with_position([x, 0.0, 0.0])).ok();
        }
        if let Some(ball) = place.ball.take_if(|_| changes_ball) {
            world.remove_collider(ball).unwrap();
            assert_eq!(world.collider_position(ball), Err(Error::StaleCollider(ball)));
        } else if changes_ball {
            let ball = Collider::new(Shape::sphere(0.1)).with_position([x + 0.15, 0.09, 0.0]);
            place.ball =
                world.add_collider(ball.with_linear_velocity([0.0, -1.0, 0.0]).with_mass(2.0)).ok();
        }
        if let Some(gone) = place.attachment.take_if(|_| changes_cloth || changes_ball) {
            assert_eq!(world.attachment_force(gone), Err(Error::StaleAttachment(gone)));
        }
        if let Place { cloth: Some(cloth), ball: Some(ball), attachment: None } = *place
            && index.is_multiple_of(2)
        {
            place.attachment =
                Some(world.add_attachment(Attachment::new(cloth, ball).with_points([13])).unwrap());
        }
    }
}
