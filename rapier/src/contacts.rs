//! Reads the contacts that Rapier has solved for a body.

use rapier3d::prelude::{ContactManifoldData, PhysicsWorld, RigidBodyHandle, SolverFlags, Vector};

/// The largest gap that counts as touching, in m. Rapier also lists speculative contacts.
pub(crate) const TOUCHING: f32 = 0.002;

/// A contact manifold, as one of its bodies sees it.
pub(crate) struct Manifold<'a> {
    data: &'a ContactManifoldData,
    is_first: bool,
    pub other: Option<RigidBodyHandle>,
    /// It points at the body.
    pub normal: Vector,
    pub friction: f32,
    /// The normal impulse of the last step, in N s.
    pub impulse: f32,
    /// Negative if the other body does not feel the contact, and positive if this one does not.
    pub dominance: i16,
}

impl Manifold<'_> {
    /// Each point on the body, with its gap in m.
    pub fn points(&self, rapier: &PhysicsWorld) -> impl Iterator<Item = (Vector, f32)> {
        self.data.solver_contacts.iter().map(move |contact| {
            let (first, second) = self.data.solver_contact_world_points(contact, &rapier.bodies);
            (if self.is_first { first } else { second }, (second - first).dot(self.data.normal))
        })
    }

    /// The points that touch.
    pub fn touching(&self, rapier: &PhysicsWorld) -> Vec<Vector> {
        self.points(rapier).filter(|&(_, gap)| gap < TOUCHING).map(|(point, _)| point).collect()
    }

    /// Whether both bodies feel it.
    pub fn is_mutual(&self) -> bool {
        self.dominance == 0
    }
}

pub(crate) fn manifolds(
    rapier: &PhysicsWorld,
    handle: RigidBodyHandle,
) -> impl Iterator<Item = Manifold<'_>> {
    let colliders = rapier.bodies[handle].colliders().iter();
    let pairs = colliders.flat_map(move |&collider| rapier.contact_pairs_with(collider));
    pairs.flat_map(|pair| pair.solver_manifolds()).filter_map(move |manifold| {
        let (data, is_first) = (&manifold.data, manifold.data.rigid_body1 == Some(handle));
        let is_solved = data.solver_flags.contains(SolverFlags::COMPUTE_RIGID_IMPULSES);
        (is_solved && !data.solver_contacts.is_empty()).then(|| Manifold {
            data,
            is_first,
            other: if is_first { data.rigid_body2 } else { data.rigid_body1 },
            normal: if is_first { -data.normal } else { data.normal },
            friction: data.friction,
            impulse: manifold.points.iter().map(|point| point.data.impulse).sum::<f32>().max(0.0),
            dominance: if is_first { data.relative_dominance } else { -data.relative_dominance },
        })
    })
}
