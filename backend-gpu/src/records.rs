//! The records and constants that Rust and WGSL share. Their WGSL is generated from what stands here.

use std::num::NonZero;

use bytemuck::{Pod, Zeroable};

use crate::wgsl::{shared_constants, shared_records};

shared_constants! {
    /// An address of something that is absent.
    NONE: u32 = u32::MAX;
    /// How many vertices of a tile each thread takes.
    TURNS: usize = 4;
    /// The workgroup of a kernel whose threads each have one vertex, rigid or tie, and share nothing.
    ITEM_THREADS: usize = 64;

    /// The flags of a body begin here. A vertex may touch an obstacle at several points.
    HAS_MANIFOLDS: u32 = 1;
    /// Its last local stages are deferred to the next substep's first dispatch of constraints.
    DEFERS_TO_SOLVE: u32 = 2;
    /// They run in its first pass of contacts. With neither flag, they have a dispatch of their own.
    DEFERS_TO_CONTACTS: u32 = 4;
    /// Its damped constraints have their errors from the step before.
    HAS_HISTORY: u32 = 8;
    /// Air or gas acts on its collision vertices, so their velocities from before that are kept.
    MARKS_VELOCITIES: u32 = 16;
    /// Nothing reads its vertices before its first phase, which then opens the step too.
    OPENS_IN_SOLVE: u32 = 32;

    /// The size of a tile's record.
    TILE_WORDS: usize = 6;
    /// The size of a wave's header.
    HEADER_WORDS: usize = 4;
    /// A word holds three vertices of a bundle.
    VERTEX_BITS: usize = 10;
    /// The flags of a wave begin here. Each constraint has its own compliance.
    OWN_COMPLIANCE: u32 = 1;
    /// Each has its own damping.
    OWN_DAMPING: u32 = 2;

    /// The size of a rigid's state.
    MOTION_VECTORS: u64 = 15;
    /// The size of a chain node's state.
    CHAIN_STATE_VECTORS: u64 = 15;
    /// The flags of a tie begin here. It sums up its impulse for the host.
    KEEPS_BOOKS: u32 = 1;
    /// Its vertex is a pin.
    IS_PIN: u32 = 2;

    /// The flags of an edit begin here. It sets the vertex's position.
    SETS_POSITION: u32 = 1 << 31;
    /// It adds to the velocity, and does not replace that.
    KEEPS_VELOCITY: u32 = 1 << 30;
    /// The flags of a job of edits begin here. It is for rods.
    IS_RODS: u32 = 1;
    /// It clears their velocities.
    STOPS: u32 = 2;

    /// In a soft-contact dispatch's phase: this iteration removes speed, and moves nothing.
    RELAXES: u32 = 0x100;
    /// Among the reasons for which soft contacts overflowed.
    LIST_IS_FULL: u64 = 1;
}

shared_records! {
    /// A run of `lists`.
    Span as Span {
        first: u32,
        count: u32,
    }

    /// One body in one step. Vectors are relative to its origin.
    BodyRecord as Body {
        acceleration: [f32; 3],
        /// The length of a substep, in s.
        h: f32,
        /// How far the origin moves before the first substep.
        shift: [f32; 3],
        frequency: f32,
        velocity_kept: f32,
        speed_limit: f32,
        /// n R T, in J.
        pressure: f32,
        /// How far a vertex is brought out of an obstacle in a substep.
        depenetration: f32,
        /// Its side of a contact: friction, static friction, and restitution or -1 for none.
        contact_material: [f32; 3],
        bounce_speed: f32,
        /// Over the contacts beyond the planes, in each substep.
        passes: u32,
        flags: u32,
        substeps: u32,
        iterations: u32,
        first_vertex: u32,
        /// In `shapes`.
        shape: u32,
        tethers: u32,
        /// In `surfaces`.
        surface: u32,
        patches: u32,
        /// In `words`.
        first_error: u32,
        touched: u32,
        /// The rest are in `scratch`, if the body needs them. Only a tiled one needs more than `starts`.
        starts: u32,
        saved: u32,
        predicted: u32,
        planes: u32,
        areas: u32,
        tile_sums: u32,
        /// Its vertices before a contact pass, for their neighbours.
        ended: u32,
        records: u32,
        /// Added to `starts` and `predicted` in odd substeps, so that tethers can read the last one's.
        odd_offset: u32,
        obstacles: Span,
        forces: Span,
        pin_targets: Span,
        vertex_count: u32,
        /// In `shapes`, and in `scratch`.
        rods: u32,
        rod_scratch: u32,
        /// In `lists`.
        skin: u32,
        air: u32,
        drift: u32,
        /// Of its tetrahedra: among the points, and in `scratch`.
        first_strain: u32,
        strain_count: u32,
        saved_strains: u32,
        /// Of its collision vertices: in `shapes`, and in `scratch`.
        embedding: u32,
        followed: u32,
        /// The slots below this make no contacts.
        hidden: u32,
        /// In `shapes`: what the friction of each slot is multiplied by.
        friction_scales: u32,
        /// In `scratch`, if its substeps are fine. A slot has what f32 has rounded off the corrections of
        /// this substep, and then off its position.
        remainders: u32,
        /// The weight and the compensation of its sweeps.
        relaxation: [f32; 2],
        /// The step's share of the time that its substeps cover.
        fraction: f32,
        /// The slot about which its constraints must have no torque, and its inverse mass or 0 at a pin.
        pivot: u32,
        pivot_inv_mass: f32,
        /// In `scratch`: three vectors for each tile.
        moments: u32,
        padding: [u32; 2],
    }

    /// Where the step's tables are: in `lists`, in `scratch`, and the last in `words`.
    Tables as Tables {
        rigids: u32,
        ball_joints: u32,
        motions: u32,
        joint_states: u32,
        ball_joint_impulses: u32,
        first_load_cell: u32,
        load_cell_count: u32,
        sums: u32,
    }

    /// What one dispatch works on.
    DispatchRecord as Dispatch {
        first_job: u32,
        job_count: u32,
        substep: u32,
        iteration: u32,
        phase: u32,
        /// Marks this step's reports.
        serial: f32,
        /// Always 2, which no compiler knows.
        two: u32,
        padding: u32,
        tables: Tables,
    }
}

impl DispatchRecord {
    pub const SIZE: Option<NonZero<u64>> = NonZero::new(size_of::<Self>() as u64);

    pub fn of_jobs(first_job: u32, job_count: usize) -> Self {
        Self { first_job, job_count: job_count as u32, ..Self::default() }
    }

    /// For a kernel with a thread for each item. It finds their number in `phase`.
    pub fn of_items(first: u32, count: usize) -> Self {
        Self { phase: count as u32, ..Self::of_jobs(first, count.div_ceil(ITEM_THREADS)) }
    }
}

/// An entry of the lists.
pub(crate) fn entry(vector: impl Into<[f32; 3]>, w: u32) -> [u32; 4] {
    let [x, y, z] = vector.into();
    [x.to_bits(), y.to_bits(), z.to_bits(), w]
}

#[cfg(test)]
mod tests {
    use naga::TypeInner;

    /// WGSL aligns vectors, and Rust does not align arrays.
    #[test]
    fn each_field_is_where_wgsl_puts_it() {
        let module = naga::front::wgsl::parse_str(&super::records_source()).unwrap();
        for (name, size, offsets) in super::LAYOUTS {
            let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name));
            let TypeInner::Struct { members, span } = &found.unwrap().1.inner else { panic!() };
            let found = Vec::from_iter(members.iter().map(|member| member.offset as usize));
            assert_eq!((*span as usize, &found[..]), (*size, *offsets), "{name}");
        }
    }
}
