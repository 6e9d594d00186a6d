//! The order of a substep. Every path of both backends runs this list.
//!
//! The method is XPBD (Macklin, Müller and Chentanez, "XPBD: position-based simulation of compliant
//! constrained dynamics", 2016) with one iteration in each of many substeps (Macklin and others,
//! "Small steps in physics simulation", 2019).
//!
//! A line says what a stage reads and writes, in the terms of `stages.rs`, and which bodies have it.
//! A backend compiles only if it implements each stage.

/// Hands the list to a macro.
macro_rules! stage_list {
    ($consumer:ident) => {
        $consumer! {
            |input, body|
            /// Moves kinematic and dynamic colliders on by a substep.
            MoveColliders: reads COLLIDERS, writes COLLIDERS, if input.meets_moving() || body.is_attached();
            /// Finds the enclosed volume, the gas's pressure, and the area on which it acts at each vertex.
            Pressure: reads BODY, writes BODY, if input.pressure > 0.0;
            /// Adds drag and lift to velocities, and the forces of a moving parent's frame.
            Air: reads BODY, writes VERTEX, if input.needs_air(body);
            /// Adds the user's forces on single vertices.
            Forces: reads VERTEX, writes VERTEX, if !input.forces.is_empty();
            /// Adds gravity, pressure and linear damping to velocities, and predicts positions.
            Integrate: reads VERTEX, writes VERTEX, if true;
            /// Keeps skinned vertices near their targets, and out of their backstops.
            Skin: reads VERTEX, writes VERTEX, if !input.skin.is_empty();
            /// Gives attached pins a mass, so that the force on them can be measured.
            OpenLoadCells: reads VERTEX, writes VERTEX, if body.is_attached();
            /// Projects tetrahedra, volumes, bends and edges. A position iteration begins here.
            Constraints: reads BODY, writes BODY, if true;
            /// Solves Cosserat rods, with the attachments on them.
            Rods: reads ISLAND | COLLIDERS, writes BODY, if !body.shared.rods().is_empty();
            /// Takes the torque of the constraints back out, in the body's last iteration.
            CounterRotation: reads BODY, writes BODY, if input.pivot.is_some();
            /// Solves chains directly, with the attachments on them, in the island's last iteration.
            Chains: reads ISLAND | COLLIDERS, writes ISLAND | COLLIDERS, if !body.links.is_empty();
            /// Projects attachments. A position iteration ends here.
            Attachments: reads ISLAND | COLLIDERS | ENDED, writes ISLAND | COLLIDERS, if body.is_attached();
            /// Copies the anchors of tethers, so that `Tethers` is a local stage.
            CopyAnchors: reads BODY, writes BODY, if body.has_tethers();
            /// Puts a solid's collision vertices where its tetrahedra have taken them.
            PlaceEmbedded: reads BODY | OPENED, writes VERTEX, if body.shared.0.embedding.is_some();
            /// Keeps vertices within reach of their tethers' anchors.
            Tethers: reads VERTEX, writes VERTEX, if body.has_tethers();
            /// Turns the corrections into velocity, and solves each vertex's contact with its cached plane.
            Velocities: reads VERTEX, writes VERTEX, if true;
            /// Records where each vertex has got to, for the face contacts of other tiles.
            RecordPositions: reads VERTEX, writes VERTEX, if input.meets_faces();
            /// Solves further contacts of vertices with static colliders.
            StaticContacts: reads VERTEX, writes VERTEX, if input.passes > 0 && !input.shares_contacts();
            /// Replaces `StaticContacts` if faces touch or colliders move.
            Contacts: reads BODY | COLLIDERS, writes VERTEX | COLLIDERS, if input.shares_contacts();
            /// Solves contacts between soft bodies, and within them.
            SoftContacts: reads ISLAND | OPENED, writes ISLAND, if body.participant.is_some();
            /// Hands what contacts did to collision vertices on to their tetrahedra.
            PushTetrahedra: reads BODY, writes BODY, if body.shared.0.embedding.is_some();
        }
    };
}
pub(super) use stage_list;
