//! The kernels, and the WGSL files that each is put together from.

mod pipelines;

pub(crate) use pipelines::Pipelines;

use pliant_core::internal::TILE_VERTICES;

use crate::constraint;

/// How many vertices of a tile each thread takes.
pub(crate) const TURNS: usize = 4;

/// The size of a workgroup. Narrow ones let a device keep more small bodies going at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Narrow,
    Wide,
}

impl Width {
    pub fn for_vertices(count: usize) -> Self {
        if count <= Self::Narrow.vertices() { Self::Narrow } else { Self::Wide }
    }

    pub const fn threads(self) -> usize {
        match self {
            Self::Narrow => 64,
            Self::Wide => 256,
        }
    }

    fn vertices(self) -> usize {
        TILE_VERTICES.min(TURNS * self.threads())
    }
}

/// A set of WGSL files that is compiled together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Module {
    WholeNarrow,
    WholeWide,
    Tiled,
    Edit,
    Output,
}

impl Module {
    pub const ALL: [Self; 5] =
        [Self::WholeNarrow, Self::WholeWide, Self::Tiled, Self::Edit, Self::Output];

    pub fn source(self) -> String {
        let solver = |kernels: &str| {
            let files = [
                include_str!("tile.wgsl"),
                include_str!("vertex.wgsl"),
                include_str!("contact.wgsl"),
                include_str!("obstacle.wgsl"),
                include_str!("surface.wgsl"),
                include_str!("reduce.wgsl"),
            ];
            files.concat() + &constraint::source() + kernels
        };
        let files = match self {
            Self::WholeNarrow | Self::WholeWide => solver(include_str!("whole.wgsl")),
            Self::Tiled => solver(include_str!("tiled.wgsl")),
            Self::Edit => include_str!("edit.wgsl").to_owned(),
            Self::Output => [include_str!("surface.wgsl"), include_str!("output.wgsl")].concat(),
        };
        let width = if self == Self::WholeNarrow { Width::Narrow } else { Width::Wide };
        format!(
            "const THREADS = {}u;\nconst TURNS = {TURNS}u;\nconst TILE_VERTICES = {}u;\n{}{files}",
            width.threads(),
            width.vertices(),
            include_str!("bindings.wgsl"),
        )
    }
}

/// An entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    module: Module,
    entry: &'static str,
}

impl Kernel {
    pub const OPEN: Self = Self { module: Module::Tiled, entry: "open_tiles" };
    pub const END: Self = Self { module: Module::Tiled, entry: "end_tiles" };
    pub const MEASURE: Self = Self { module: Module::Tiled, entry: "measure_tiles" };
    pub const SOLVE: Self = Self { module: Module::Tiled, entry: "solve_tiles" };
    pub const CLOSE: Self = Self { module: Module::Tiled, entry: "close_tiles" };
    pub const REPORT: Self = Self { module: Module::Tiled, entry: "report_tiles" };
    pub const EDIT: Self = Self { module: Module::Edit, entry: "edit" };
    pub const OUTPUT: Self = Self { module: Module::Output, entry: "write_output" };

    pub fn whole(width: Width) -> Self {
        let module = if width == Width::Narrow { Module::WholeNarrow } else { Module::WholeWide };
        Self { module, entry: "step_whole" }
    }
}
