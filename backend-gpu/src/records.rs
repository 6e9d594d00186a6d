//! The records and constants that Rust and WGSL share. Their WGSL is generated from what stands here.

use std::num::NonZero;

use bytemuck::{Pod, Zeroable};

use crate::wgsl::{shared_constants, shared_records};

shared_constants! {
    /// The address of something that is absent.
    NONE: u32 = u32::MAX;
    /// How many vertices of a tile each thread takes.
    THREAD_VERTICES: usize = 4;
    /// The workgroup size of a kernel whose threads each have one item, and share nothing.
    ITEM_THREADS: usize = 64;

    /// Body flag: a vertex may touch an obstacle at several points.
    HAS_MANIFOLDS: u32 = 1;
    /// Body flag: its last local stages are deferred to the next substep's first dispatch of constraints.
    DEFERS_TO_SOLVE: u32 = 2;
    /// Body flag: they run in its first contact pass. With neither flag, they have their own dispatch.
    DEFERS_TO_CONTACTS: u32 = 4;
    /// Body flag: its damped constraints have their multipliers from the step before.
    HAS_HISTORY: u32 = 8;
    /// Body flag: air or gas acts on its collision vertices, so their earlier velocities are kept.
    MARKS_VELOCITIES: u32 = 16;
    /// Body flag: nothing reads its vertices before its first phase, which then opens the step too.
    OPENS_IN_SOLVE: u32 = 32;
    /// Body flag: all its edges are links of chains.
    IS_CHAIN: u32 = 64;
    /// Body flag: some of its rods are solved directly.
    HAS_ROD_TREES: u32 = 128;

    /// The size of a tile's record.
    TILE_WORDS: usize = 6;
    /// The size of a wave's header.
    HEADER_WORDS: usize = 4;
    /// The size of a vertex index in a bundle. A word holds three.
    VERTEX_BITS: usize = 10;
    /// Wave flag: each constraint has its own compliance.
    OWN_COMPLIANCE: u32 = 1;
    /// Wave flag: each constraint has its own damping.
    OWN_DAMPING: u32 = 2;

    /// The size of a rigid body's state.
    MOTION_VECTORS: u64 = 29;
    /// The banks of sums of a rigid body.
    SUM_BANKS: u64 = 14;
    /// The size of a chain node's state.
    CHAIN_STATE_VECTORS: u64 = 48;
    /// Flag of a ball joint's vertex: its thread accumulates the joint's multiplier and impulse.
    ACCUMULATES: u32 = 1;
    /// Flag of a ball joint's vertex: it is a pin.
    IS_PIN: u32 = 2;

    /// Edit flag: it sets the vertex's position.
    SETS_POSITION: u32 = 1 << 31;
    /// Edit flag: it adds to the velocity, instead of replacing it.
    KEEPS_VELOCITY: u32 = 1 << 30;
    /// Edit job flag: the job is for rods.
    IS_RODS: u32 = 1;
    /// Edit job flag: it clears the velocities.
    STOPS: u32 = 2;

    /// Dispatch flag: this soft-contact iteration removes the speed gained from overlaps, and moves nothing.
    RELAXES: u32 = 1;
    /// Dispatch flag: this contact pass sums the impulses on rigid bodies, and moves no vertex.
    PUSHES_RIGIDS: u32 = 2;
    /// Dispatch flag: trees of rods integrate their rotations, and are not solved.
    INTEGRATES_ONLY: u32 = 4;
    /// Overflow flag of soft contacts: the list of pairs or of contacts was full.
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
        /// 1 / h.
        inv_h: f32,
        velocity_kept: f32,
        speed_limit: f32,
        /// n R T, in J.
        pressure: f32,
        /// How far a vertex is brought out of an obstacle in a substep.
        depenetration: f32,
        /// Its friction, its static friction, and its restitution or -1 for none.
        contact_material: [f32; 3],
        bounce_speed: f32,
        /// How many contact passes each substep has, besides the cached planes.
        passes: u32,
        flags: u32,
        substeps: u32,
        iterations: u32,
        first_vertex: u32,
        /// Where its layout and its tethers are in `shapes`.
        shape: u32,
        tethers: u32,
        /// Where its faces and its patches are in `surfaces`.
        surface: u32,
        patches: u32,
        /// Where its constraints' multipliers and its obstacles' touch flags are in `words`.
        first_lambda: u32,
        touched: u32,
        /// Up to `records`, addresses in `scratch` or `NONE`. Only a tiled body needs more than `starts`.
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
        /// Where its rods are in `shapes`, and their state in `scratch`.
        rods: u32,
        rod_scratch: u32,
        /// Where its skin targets, its air and its parent's motion are in `lists`.
        skin: u32,
        air: u32,
        frame_motion: u32,
        /// Its tetrahedra's strains: where they are in `points`, how many, and their backup in `scratch`.
        first_strain: u32,
        strain_count: u32,
        saved_strains: u32,
        /// Where its collision vertices' embedding is in `shapes`, and their state in `scratch`.
        embedding: u32,
        followed: u32,
        /// The slots below this make no contacts.
        hidden: u32,
        /// In `shapes`: what the friction of each slot is multiplied by.
        friction_scales: u32,
        /// In `scratch`, for compensated summation in short substeps. Each slot has what f32 has rounded off
        /// this substep's corrections, and then off its position.
        remainders: u32,
        /// The weight and the compensation of the solver's relaxation.
        relaxation: [f32; 2],
        /// The step's length, as a fraction of the time that its substeps cover.
        fraction: f32,
        /// The slot about which its constraints must have no torque, and its inverse mass or 0 at a pin.
        pivot: u32,
        pivot_inv_mass: f32,
        /// Where its torque sums are in `scratch`: three vectors for each tile.
        moments: u32,
        /// A bit for each stage that it has.
        stages: u32,
        /// In `scratch`: six vectors for each slot, if it has soft contacts and a contact pass.
        further_planes: u32,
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
        /// How many items a kernel with a thread for each has.
        item_count: u32,
        substep: u32,
        /// The position iteration, the contact pass, or the CCD round of soft contacts.
        iteration: u32,
        /// The phase of the tiles that are solved.
        phase: u32,
        /// The BVH level that a refit starts from.
        level: u32,
        /// The iteration within a round of soft contacts.
        jacobi_iteration: u32,
        /// Where in `lists` each body's entry for `solve_trees` is.
        rod_entries: u32,
        flags: u32,
        /// Marks this step's reports.
        serial: f32,
        /// Always 2. Compilers cannot know that, so they cannot fold what depends on it.
        two: u32,
        tables: Tables,
    }
}

impl DispatchRecord {
    pub const SIZE: Option<NonZero<u64>> = NonZero::new(size_of::<Self>() as u64);

    pub fn of_jobs(first_job: u32, job_count: usize) -> Self {
        Self { first_job, job_count: job_count as u32, ..Self::default() }
    }

    /// The record for a kernel with a thread for each item.
    pub fn of_items(first: u32, count: usize) -> Self {
        Self { item_count: count as u32, ..Self::of_jobs(first, count.div_ceil(ITEM_THREADS)) }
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
