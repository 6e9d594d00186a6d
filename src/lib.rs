//! Fast soft-body physics: rope, cloth, foam and balloons.
//!
//! Describe a body with a [`SoftBodyBuilder`], [`optimize`](SoftBodyBuilder::optimize) it once, add
//! it to a [`World`] as often as you like, and [`step`](World::step).
//!
//! ```
//! use pliant::{BendType, Collider, CpuBackend, Shape, SoftBodyCreationSettings};
//! use pliant::{SoftBodySharedSettings, VertexAttributes, World};
//!
//! let mut cloth = SoftBodySharedSettings::builder();
//! cloth.append_grid(21, 21, 0.1)?;
//! cloth.create_constraints(&[VertexAttributes::default()], BendType::None)?;
//! let cloth = cloth.optimize()?;
//!
//! let mut world = World::new(CpuBackend::new());
//! world.add_collider(Collider::new(Shape::sphere(0.5)))?;
//! let settings = SoftBodyCreationSettings::new(&cloth).with_position([0.0, 1.0, 0.0]);
//! let body = world.add_soft_body(settings)?;
//! for _ in 0..60 {
//!     world.step(1.0 / 60.0)?;
//! }
//! let [_, top, _] = world.bounds(body)?.max();
//! assert!((top - 0.5).abs() < 0.05, "the cloth lies on the sphere");
//! # Ok::<(), pliant::Error>(())
//! ```
//!
//! # Conventions
//!
//! Units are metres, kilograms and seconds. Vectors go in as anything that converts to `[f32; 3]`,
//! such as glam's `Vec3`, and come out as arrays. Vertices and constraints keep the indices they
//! were added with. Bad input gives an [`Error`] that names the cause, and changes nothing.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `gpu` | `GpuBackend`. Write `GpuBackend::new()?` in place of `CpuBackend::new()` |
//! | `wgpu-30` | The module `wgpu_30`: your own device, and writing into your vertex buffers |
//! | `mesh` | The module `mesh`: mesh files, and the pipeline from a render mesh to a solid |
//! | `rapier-036` | The module `rapier_036`: two-way coupling with Rapier |
//! | `serde` | `to_bytes` and `from_bytes` on [`SoftBodySharedSettings`] and [`Snapshot`], and serde's traits for those and for ids |
//!
//! # The method
//!
//! Pliant uses extended position-based dynamics (XPBD) with small steps. Each substep moves the
//! vertices freely, and then visits each constraint once, moving its vertices towards a position
//! that satisfies it. A constraint's *compliance* is one over its stiffness, and means the same at
//! any step length. Compliance 0 asks for a rigid constraint, and what stretch remains falls with
//! the square of the substep count. Each body [chooses that](SoftBodyCreationSettings::with_auto_substeps)
//! from its materials and loads.

pub use pliant_core::backend;
pub use pliant_core::kinds::*;
pub use pliant_core::{
    Attachment, AttachmentId, AttachmentTarget, AutoAttachment, Backend, BendTwist, BendType,
    BodyPoint, Bounds, Chain, ClothMaterial, Collider, ColliderId, ColourGroup, Compound,
    Constraint, ConstraintKind, ConstraintList, Contact, ContactPair, ConvexHull, DebugGeometry,
    DebugLine, DebugPoint, DebugView, Density, Element, EmbeddedMesh, Error, Event, FixedTimeStep,
    Hit, MassProperties, QueryFilter, Ray, Reaction, RenderMap, Rod, RodMaterial, RodState,
    ScheduleStats, Shape, SkinnedVertex, Snapshot, SoftBodyBuilder, SoftBodyCreationSettings,
    SoftBodyId, SoftBodyParameters, SoftBodySharedSettings, SoftContact, SolidMaterial,
    StepProfile, StepStage, Stress, SubstepReport, Support, SurfaceFault, SurfaceMaterial,
    Teleport, TetherType, TriangleMesh, Vertex, VertexAttributes, VertexIndices, Wind, World,
};
pub use pliant_cpu::CpuBackend;
#[cfg(feature = "wgpu-30")]
pub use pliant_gpu::wgpu_30;
#[cfg(feature = "gpu")]
pub use pliant_gpu::{GpuAdapter, GpuBackend, GpuCounters};

/// Mesh files, and the pipeline from a render mesh to a solid.
#[cfg(feature = "mesh")]
pub mod mesh {
    pub use pliant_mesh::{
        CookReport, CookSettings, CookStage, CookedSolid, Format, MeshError, MeshFacts, Model,
        Remesh, RemeshSettings, Simplify, SimplifySettings, SimulationMesh, SurfaceMesh, TetMesh,
        TetrahedralizeSettings, WeldReport, WeldSettings, Welded,
    };
}

/// Two-way coupling with Rapier 0.36.
#[cfg(feature = "rapier-036")]
pub mod rapier_036 {
    pub use pliant_rapier::{Proxies, RapierCoupling, rapier3d};
}

/// Compiles and runs the manual's snippets. `tests/manual.rs` checks that no page is left out.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!($path)]
            struct $name;
        )*};
    }

    pages! {
        Readme: "../README.md",
        Attachments: "../docs/attachments.md",
        Characters: "../docs/characters.md",
        Cloth: "../docs/cloth.md",
        Contact: "../docs/contact.md",
        Cooking: "../docs/cooking.md",
        FoamAndBalloons: "../docs/foam-and-balloons.md",
        Gpu: "../docs/gpu.md",
        MeshFiles: "../docs/mesh-files.md",
        Queries: "../docs/queries.md",
        RigidBodies: "../docs/rigid-bodies.md",
        Ropes: "../docs/ropes.md",
        SoftContact: "../docs/soft-contact.md",
        Solids: "../docs/solids.md",
        StoredData: "../docs/stored-data.md",
        Substeps: "../docs/substeps.md",
        Tuning: "../docs/tuning.md",
        WindAndSleep: "../docs/wind-and-sleep.md",
    }
}
