//! Microbenchmarks: gather, scatter and each kernel, beside the limit that its arithmetic sets.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use pliant::Tetrahedron;
use pliant::{BendType, ConstraintKind, CpuBackend, SolidMaterial, StepStage, Volume, World};
use pliant::{SoftBodyBuilder, SoftBodyCreationSettings, SoftBodySharedSettings, VertexAttributes};
use pliant_benches::median;
use pliant_cpu::micro::{self, Rates};
use pliant_samples::TIME_STEP;

const SUBSTEPS: u32 = 20;

/// Times each kernel on a body of one tile, and on a flock of small ones.
#[derive(Parser)]
struct Arguments {
    /// The most SIMD lanes: 16 is AVX-512, 8 is AVX2, 4 is SSE2 or NEON.
    #[arg(long, value_name = "N", default_value_t = 16)]
    lanes: usize,
}

#[derive(Clone, Copy)]
enum Kernel {
    Constraint(ConstraintKind),
    Hexahedron,
    Rod,
    Vertex,
}

fn main() -> Result<()> {
    let Arguments { lanes } = Arguments::parse();
    let rates @ Rates { simple, division, root, gather, scatter } = Rates::measure(lanes);
    println!(
        "All times are in ns for one item, with {} lanes.",
        CpuBackend::new().with_max_lanes(lanes).lanes()
    );
    println!("Add or multiply {simple:.4}, divide {division:.3}, root {root:.3}");
    println!("Gather {gather:.3}, scatter {scatter:.3}\n");
    println!(
        "{:14}{:>11}{:>10}{:>6}{:>8}{:>9}{:>10}",
        "kernel", "operations", "divisions", "roots", "limit", "in tile", "in flock"
    );
    let kinds = ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tether);
    let others = [Kernel::Hexahedron, Kernel::Rod, Kernel::Vertex];
    for kernel in kinds.map(|&kind| Kernel::Constraint(kind)).chain(others) {
        let [large, small] = [kernel.body(true)?, kernel.body(false)?];
        let (name, operations) = match kernel {
            Kernel::Constraint(kind) => (format!("{kind:?}"), micro::of_constraint(&large, kind)),
            Kernel::Hexahedron => ("Hexahedron".into(), micro::of_hexahedron(&large)),
            Kernel::Rod => ("Rod and joint".into(), micro::of_rod()),
            Kernel::Vertex => ("Vertex pass".into(), micro::of_vertex()),
        };
        let (alone, _) = kernel.time(&large, 1, lanes)?;
        let (flocked, did_flock) = kernel.time(&small, 16, lanes)?;
        let flocked = if did_flock { format!("{flocked:.2}") } else { "-".into() };
        let micro::Operations { simple, divisions, roots } = operations;
        let limit = rates.limit(operations);
        println!("{name:14}{simple:11}{divisions:10}{roots:6}{limit:8.2}{alone:9.2}{flocked:>10}");
    }
    Ok(())
}

impl Kernel {
    /// A body with this kernel alone in its stage. It nearly fills a tile, or else a flock's lane.
    fn body(self, is_large: bool) -> Result<SoftBodySharedSettings> {
        let (side, cells) = if is_large { (30, 8) } else { (16, 5) };
        let mut body = SoftBodyBuilder::default();
        let bare = VertexAttributes::default().with_stretch_edges(false).with_shear_edges(false);
        let bent = bare.with_bend_compliance(1.0);
        let mut sheet = |attributes, bends| {
            body.append_grid(side, side, 0.1)?;
            body.create_constraints(&[attributes], bends)
        };
        match self {
            Self::Vertex => sheet(bare, BendType::None)?,
            Self::Constraint(ConstraintKind::Edge) => {
                sheet(VertexAttributes::default(), BendType::None)?
            }
            Self::Constraint(ConstraintKind::Dihedral) => sheet(bent, BendType::Dihedral)?,
            Self::Constraint(ConstraintKind::TriangleBend) => sheet(bent, BendType::Triangle)?,
            Self::Constraint(ConstraintKind::Volume) => {
                let mut foam = SoftBodyBuilder::default();
                foam.append_foam_cube(cells + 1, 0.1, 0.0, 0.0)?;
                foam.vertices().iter().for_each(|&vertex| _ = body.add_vertex(vertex));
                for volume in foam.optimize()?.constraints(ConstraintKind::Volume).iter() {
                    body.add_volume_constraint(Volume::new(volume.vertices()[..].try_into()?));
                }
            }
            Self::Constraint(ConstraintKind::Tetrahedron) => {
                body.append_solid_block([cells; 3], 0.1, SolidMaterial::default())?;
                // New tetrahedra belong to no cell.
                for tetrahedron in body.tetrahedra_mut() {
                    *tetrahedron = Tetrahedron::new(tetrahedron.vertices(), tetrahedron.material());
                }
            }
            Self::Hexahedron => {
                _ = body.append_solid_block([cells; 3], 0.1, SolidMaterial::default())?
            }
            Self::Constraint(kind) => anyhow::bail!("there is no body for {kind:?} constraints"),
            Self::Rod => {
                for strand in 0..if is_large { 29 } else { 1 } {
                    let z = strand as f32;
                    body.append_rod([0.0, 0.0, z], [1.0, 0.0, z], 32, 0.0)?;
                    body.use_jolt_rods();
                }
            }
        }
        Ok(body.optimize()?)
    }

    /// For each item and substep, in ns, and whether the bodies flocked.
    fn time(
        self,
        shared: &SoftBodySharedSettings,
        bodies: usize,
        lanes: usize,
    ) -> Result<(f64, bool)> {
        let (stage, items) = match self {
            Self::Constraint(kind) => (StepStage::Constraints, shared.constraints(kind).len()),
            Self::Hexahedron => (StepStage::Constraints, shared.tetrahedra().len() / 5),
            Self::Rod => (StepStage::Rods, shared.rods().len()),
            Self::Vertex => (StepStage::Vertices, shared.vertices().len()),
        };
        let mut world = World::new(CpuBackend::with_threads(1).with_max_lanes(lanes));
        let settings = SoftBodyCreationSettings::new(shared).with_substeps(SUBSTEPS);
        for _ in 0..bodies {
            world.add_soft_body(settings.clone().with_allow_sleeping(false))?;
        }
        world.set_profiling(true);
        let (mut times, mut did_flock) = (Vec::new(), false);
        for _ in 0..200 {
            world.step(TIME_STEP)?;
            let profile = world.profile().context("the step has no profile")?;
            times.push(profile.time(stage).div_duration_f64(Duration::from_nanos(1)));
            did_flock = profile.flocking_bodies() > 0;
        }
        Ok((median(&times) / (bodies * items) as f64 / f64::from(SUBSTEPS), did_flock))
    }
}
