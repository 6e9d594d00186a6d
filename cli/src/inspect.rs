//! `pliant inspect`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pliant::mesh::{CookedSolid, Format, MeshFacts, Model};
use serde::Serialize;

use crate::input::Input;
use crate::number::significant;
use crate::terminal::{print, row, with_spinner};

const EXAMPLES: &str = "\
Examples:
  pliant inspect bunny.obj
  pliant inspect beam.msh --json";

/// Say what a mesh is and what is wrong with it
///
/// Figures are in the file's own units. Vertices at exactly the same position count as one, and
/// nothing else is mended. For tetrahedra, the figures of the surface describe their boundary.
/// For a cooked file they describe its render mesh, and its other meshes are listed too.
/// A mesh with problems is no error: the exit status is 0 whenever the file can be read.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// The mesh: .obj .ply .stl .gltf .glb .node .ele .msh .vtk .vtu .mesh .meshb, or a cooked file
    file: PathBuf,

    /// Print one JSON object, for programs
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let (model, cooked) = match Input::read(&self.file)? {
            Input::Model(model) => (model, None),
            Input::Cooked(solid) => {
                (Model::from(solid.render_mesh().clone()), Some(Cooked::of(&solid)))
            }
        };
        let format = match cooked {
            Some(_) => "cooked solid".into(),
            None => Format::from_path(&self.file).map(|f| f.to_string()).unwrap_or_default(),
        };
        let facts = with_spinner("Measuring", || MeshFacts::of(&model));
        let [bbox_min, bbox_max] = model.bounds();
        let of_tets = |count| facts.tets().map(|_| count);
        let report = Report {
            file: self.file.display().to_string(),
            format,
            vertices_raw: facts.vertices(),
            unreferenced_vertices: facts.unused_vertices(),
            vertices_welded: facts.vertices_welded(),
            triangles: facts.triangles(),
            collapsed_triangles: facts.collapsed_triangles(),
            duplicate_triangles: facts.duplicate_triangles(),
            components: facts.components(),
            watertight: facts.is_watertight(),
            winding_consistent: facts.miswound_edges() == 0,
            boundary_edges: facts.boundary_edges(),
            non_manifold_edges: facts.non_manifold_edges(),
            bbox_min,
            bbox_max,
            surface_area: facts.surface_area(),
            enclosed_volume: facts.enclosed_volume(),
            tets: facts.tets(),
            negative_tets: of_tets(facts.negative_tets()),
            zero_volume_tets: of_tets(facts.flat_tets()),
            tet_volume_sum: facts.tet_volume(),
            problems: problems(&facts),
            cooked,
        };
        print(&if self.json {
            serde_json::to_string_pretty(&report)? + "\n"
        } else {
            report.text()
        })
    }
}

/// Programs read these names, so they stay as they are.
#[derive(Serialize)]
struct Report {
    file: String,
    format: String,
    vertices_raw: usize,
    unreferenced_vertices: usize,
    vertices_welded: usize,
    triangles: usize,
    collapsed_triangles: usize,
    duplicate_triangles: usize,
    components: usize,
    watertight: bool,
    winding_consistent: bool,
    boundary_edges: usize,
    non_manifold_edges: usize,
    bbox_min: [f32; 3],
    bbox_max: [f32; 3],
    surface_area: f64,
    enclosed_volume: Option<f64>,
    tets: Option<usize>,
    negative_tets: Option<usize>,
    zero_volume_tets: Option<usize>,
    tet_volume_sum: Option<f64>,
    problems: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cooked: Option<Cooked>,
}

#[derive(Serialize)]
struct Cooked {
    resolution: Option<u32>,
    collision_tets: usize,
    simulation_tets: usize,
    volume: f64,
    report: Vec<String>,
}

impl Cooked {
    fn of(solid: &CookedSolid) -> Self {
        let simulation = solid.simulation_mesh();
        Self {
            resolution: simulation.resolution(),
            collision_tets: solid.collision_mesh().tets().len(),
            simulation_tets: simulation.mesh().tets().len(),
            volume: simulation.volume(),
            report: solid.report().to_string().lines().map(Into::into).collect(),
        }
    }
}

impl Report {
    fn text(&self) -> String {
        let side = |axis: usize| f64::from(self.bbox_max[axis]) - f64::from(self.bbox_min[axis]);
        let rounded = |value| significant(value, 6);
        let tets = self.tets.zip(self.tet_volume_sum);
        let rows = [
            ("vertices", Some(format!("{}, {} welded", self.vertices_raw, self.vertices_welded))),
            ("tetrahedra", tets.map(|(tets, sum)| format!("{tets}, of volume {}", rounded(sum)))),
            ("triangles", Some(self.triangles.to_string())),
            ("components", Some(self.components.to_string())),
            ("size", Some([0, 1, 2].map(side).map(rounded).join(" x "))),
            ("surface area", Some(rounded(self.surface_area))),
            ("watertight", Some(if self.watertight { "yes" } else { "no" }.into())),
            ("enclosed volume", Some(self.enclosed_volume.map_or("undefined".into(), rounded))),
            ("solid volume", self.cooked.as_ref().map(|cooked| rounded(cooked.volume))),
        ];
        let mut text = format!("{} ({})\n", self.file, self.format);
        text.extend(rows.into_iter().filter_map(|(name, value)| Some(row(name, value?))));
        text += if self.problems.is_empty() { "No problems found.\n" } else { "Problems:\n" };
        text.extend(self.problems.iter().map(|problem| format!("  {problem}\n")));
        if let Some(cooked) = &self.cooked {
            text += "Cooking:\n";
            text.extend(cooked.report.iter().map(|line| format!("  {line}\n")));
        }
        text
    }
}

fn problems(facts: &MeshFacts) -> Vec<String> {
    const EDGE: [&str; 2] = ["edge", "edges"];
    const TRIANGLE: [&str; 2] = ["triangle", "triangles"];
    const TET: [&str; 2] = ["tetrahedron", "tetrahedra"];
    let counted = [
        ("open", facts.boundary_edges(), EDGE, "with only one triangle"),
        ("not manifold", facts.non_manifold_edges(), EDGE, "with more than two triangles"),
        (
            "mixed winding",
            facts.miswound_edges(),
            EDGE,
            "between triangles that face opposite ways",
        ),
        ("collapsed", facts.collapsed_triangles(), TRIANGLE, "with two corners in one place"),
        ("duplicate", facts.duplicate_triangles(), TRIANGLE, "with the corners of another"),
        ("inverted", facts.negative_tets(), TET, "of negative volume"),
        ("flat", facts.flat_tets(), TET, "of no volume"),
        ("duplicate", facts.duplicate_tets(), TET, "with the corners of another"),
        ("unused", facts.unused_vertices(), ["vertex", "vertices"], "in no face or tetrahedron"),
    ];
    let found = counted.into_iter().filter(|&(_, count, ..)| count > 0);
    let counted = found.map(|(kind, count, names, detail)| {
        format!("{kind}: {count} {} {detail}", names[usize::from(count > 1)])
    });
    let inside_out = facts.enclosed_volume().is_some_and(|volume| volume < 0.0);
    counted.chain(inside_out.then(|| "inside out: the triangles face inwards".into())).collect()
}
