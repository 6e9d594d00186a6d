//! The records in a step's `lists`. WGSL reads each with a function that is generated from what stands here.

use glam::{Mat3, Vec3};

use crate::field::listed_records;
use crate::records::Span;

listed_records! {
    /// A collider's sub-shape, in a body's frame.
    ObstacleRecord as Obstacle, read_obstacle {
        centre: Vec3,
        /// No point further than this from the centre can touch it in this step.
        extent: f32,
        /// Half extents, or a radius, a half height and a taper.
        size: Vec3,
        geometry: u32,
        axes: Mat3,
        /// Friction, static friction and restitution.
        contact_material: Vec3,
        pivot: Vec3,
        rigid: u32,
        clearance: f32,
        reach: f32,
        response: [f32; 2],
        /// BVHs in `surfaces`. `convex_features` is `NONE` unless the body's faces collide with it.
        facets: u32,
        convex_features: u32,
        /// Where the lifts of its triangles' corners are in `surfaces`, if that radius is above 0.
        lifts: u32,
        lifted_radius: f32,
        /// If it deforms, the BVH of this step in `surfaces`, and then its drift and vertices. Else `NONE`.
        deforming: u32,
        deforming_vertices: u32,
        /// The slots that ignore it.
        filtered: Span,
        is_sensor: bool,
        is_cacheable: bool,
        is_firm: bool,
    }

    AirRecord as Air, read_air {
        velocity: Vec3,
        drag: f32,
        lift: f32,
        rope_drag: f32,
        /// Where the body's patches are in `surfaces`, or `NONE` if it has no ropes.
        ropes: u32,
    }

    FrameMotionRecord as FrameMotion, read_frame_motion {
        pivot: Vec3,
        share: f32,
        velocity: [Vec3; 2],
        kick: [Vec3; 2],
    }

    /// A moving collider.
    RigidRecord as Rigid, read_rigid {
        velocity: [Vec3; 2],
        acceleration: [Vec3; 2],
        free_axes: [Vec3; 2],
        inertia: Mat3,
        h: f32,
        mass: f32,
        substeps: u32,
        is_linear: bool,
        support_points: Span,
        /// Where its result goes in `scratch`. `NONE` if it is kinematic.
        outcome: u32,
        /// For the first of an island, how many rigid bodies that has. Otherwise 0.
        island_size: u32,
    }

    SupportPointRecord as SupportPoint, read_support_point {
        lever: Vec3,
        friction: f32,
        normal: Vec3,
        load: f32,
        drag: Vec3,
    }

    /// One end of a ball joint. The vertices are indices in `points`.
    WeightedPoint as WeightedPoint, read_weighted_point {
        vertices: [u32; 4],
        weights: [f32; 4],
    }

    BallJointRecord as BallJoint, read_ball_joint {
        first: WeightedPoint,
        second: WeightedPoint,
        offset: Vec3,
        rigid: u32,
        lever: Vec3,
        length: f32,
        /// What each substep adds to the offset.
        closing: Vec3,
        alpha_tilde: f32,
        mass: f32,
        substeps: u32,
        iterations: u32,
        projections: u32,
        /// The inverse mass of its pin, if it is a load cell, which only measures the force on the pin.
        load_cell: f32,
        /// A load cell's body, its slot, and its tethers.
        body: u32,
        slot: u32,
        tethers: Span,
    }

    /// A tether that pulls on a load cell.
    TetherRecord as LoadCellTether, read_load_cell_tether {
        slot: u32,
        max_length: f32,
        alpha_tilde: f32,
    }

    ChainRecord as Chain, read_chain {
        body: u32,
        /// The position iterations of its island.
        iterations: u32,
        /// Where its nodes are in `lists`.
        nodes: u32,
        count: u32,
        /// Where its nodes' states and results are in `scratch`.
        states: u32,
        outcomes: u32,
    }

    /// A chain's vertex, and its link to its parent.
    ChainNodeRecord as ChainNode, read_chain_node {
        slot: u32,
        /// The first two arguments of `condensed`, or `NONE`.
        condensed_joint: u32,
        other: f32,
        multiplier: f32,
        /// Before and after the step.
        lengths: [f32; 2],
        alpha_tilde: f32,
        damping: f32,
        parent: u32,
        is_first_child: bool,
    }

    SoftIslandRecord as SoftIsland, read_soft_island {
        /// Where its pairs are in `words`, and how many fit there.
        pairs: u32,
        pair_capacity: u32,
        /// In `words`.
        counters: u32,
        rounds: u32,
        /// Whether it has one search in the step.
        is_resting: bool,
        /// In `scratch`.
        contacts: u32,
        /// Where the state of all islands' vertices is, in `scratch` and in `words`.
        vectors: u32,
        words: u32,
        h: f32,
    }

    /// One body's part of a soft island.
    BodyRangeRecord as BodyRange, read_body_range {
        body: u32,
        island: u32,
        first_vertex: u32,
        /// Where its vertex, edge and face lists are in `surfaces`.
        topology: u32,
        /// Converts its positions to the island's frame.
        offset: Vec3,
        /// Its smallest and largest thickness.
        thickness: [f32; 2],
        /// Its body pairs, in `lists`.
        links: Span,
        /// In `scratch`: the BVHs of its vertices, edges and faces, and then the impulses that it reports.
        trees: [u32; 3],
        impulses: u32,
    }

    BodyPairRecord as BodyPair, read_body_pair {
        thickness: f32,
        filter_distance: f32,
        recovery_speed: f32,
        friction: [f32; 2],
        pair_filters: Span,
        /// Where its summed impulse is in `words`.
        totals: u32,
        has_ropes: bool,
        are_closed: bool,
        /// Whether it is a body with itself.
        is_alone: bool,
    }

    /// What to write into one of the user's vertex buffers.
    OutputRecord as Output, read_output {
        first_vertex: u32,
        /// In `surfaces`: its faces, the slot of each of the user's vertices, and its embedded mesh.
        surface: u32,
        slots: u32,
        mesh: u32,
        /// In floats of the user's buffer.
        stride: u32,
        first_position: u32,
        first_normal: u32,
        /// The index of the pending step's report, or `NONE`.
        report: u32,
        /// The body's origin before that step, and after it.
        origins: [Vec3; 2],
    }
}
