//! What a simulation came to, and what went wrong with it.

use anyhow::Result;
use pliant::{Backend, SoftBodyId, SoftBodySharedSettings, SubstepReport, World};

use super::FRAME;
use super::material::Kind;
use crate::number::{counted, significant};
use crate::terminal::row;

const TETRAHEDRA: [&str; 2] = ["tetrahedron", "tetrahedra"];

pub struct Summary {
    shared: SoftBodySharedSettings,
    /// In kg.
    mass: f32,
    frames: u32,
    is_at_rest: bool,
    substeps: SubstepReport,
    substep_flag: &'static str,
    /// A balloon's volume, over that at the start.
    swelling: Option<f32>,
    inverted: usize,
}

impl Summary {
    pub fn of(
        world: &World<impl Backend>,
        body: SoftBodyId,
        kind: Kind,
        frames: u32,
    ) -> Result<Self> {
        let shared = world.shared_settings(body)?.clone();
        let is_automatic = world.parameters(body)?.substeps().is_none();
        Ok(Self {
            mass: world.mass_properties(body)?.mass(),
            frames,
            is_at_rest: world.is_sleeping(body)?,
            substeps: world.substep_report(body)?,
            substep_flag: if is_automatic { "--max-substeps" } else { "--substeps" },
            swelling: match kind {
                Kind::Balloon => Some(world.volume(body)? / shared.enclosed_volume()?),
                Kind::Cloth | Kind::Solid => None,
            },
            inverted: count_inverted(&shared, &world.positions(body)?),
            shared,
        })
    }

    pub fn rows(&self) -> String {
        let elements = match self.shared.tetrahedra().len() {
            0 => counted(self.shared.faces().len(), ["triangle", "triangles"]),
            count => counted(count, TETRAHEDRA),
        };
        let state = if self.is_at_rest { "at rest" } else { "not yet at rest" };
        let seconds = self.frames as f32 * FRAME;
        let percent = |share: f32| significant(f64::from(share) * 100.0, 3);
        let rows = [
            ("elements", Some(elements)),
            ("mass", Some(format!("{} kg", significant(self.mass.into(), 4)))),
            ("volume", self.swelling.map(|share| format!("{}% of the mesh's", percent(share)))),
            ("frames", Some(format!("{} ({seconds:.2} s), {state}", self.frames))),
            ("substeps", (self.frames > 0).then(|| format!("{} a frame", self.substeps.used()))),
        ];
        rows.into_iter().filter_map(|(name, value)| Some(row(name, value?))).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let too_soft = (self.frames > 0 && self.substeps.is_too_soft()).then(|| {
            format!(
                "the body was softer than its material, which needs {} substeps and had {}: \
                 raise {}, or use a coarser mesh",
                self.substeps.needed(),
                self.substeps.used(),
                self.substep_flag
            )
        });
        let inverted = (self.inverted > 0).then(|| {
            let count = counted(self.inverted, TETRAHEDRA);
            format!(
                "{count} ended inverted: try a stiffer material, a smaller --size or more substeps"
            )
        });
        too_soft.into_iter().chain(inverted)
    }
}

fn count_inverted(shared: &SoftBodySharedSettings, positions: &[[f32; 3]]) -> usize {
    let is_inverted = |corners: &[usize; 4]| {
        let built = corners.map(|vertex| shared.vertices()[vertex].position());
        orientation(built) * orientation(corners.map(|vertex| positions[vertex])) <= 0.0
    };
    let corners = shared.tetrahedra().iter().map(|tet| tet.vertices().map(|v| v as usize));
    corners.filter(is_inverted).count()
}

/// Six times the signed volume.
fn orientation([from, to @ ..]: [[f32; 3]; 4]) -> f64 {
    let [u, v, w] = to.map(|to| [0, 1, 2].map(|axis| f64::from(to[axis]) - f64::from(from[axis])));
    [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
        .map(|[i, j, k]| u[i] * (v[j] * w[k] - v[k] * w[j]))
        .iter()
        .sum()
}
