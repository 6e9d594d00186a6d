//! Shared settings, as the calls that build them again, with every rest value given.

use serde::{Deserialize, Serialize};

use super::attachment::BodyPoint;
use super::record::{Record, load_all, records, save_all};
use super::tables::{Loaded, Saved, look_up};
use crate::internal::identity;
use crate::{ConstraintKind, ConstraintList, Dihedral, Edge, Error};
use crate::{SoftBodySharedSettings, Tether, TriangleBend, Volume};

#[derive(Default, Serialize, Deserialize)]
pub(in crate::stored) struct Settings {
    vertices: Vec<Vertex>,
    faces: Vec<[u32; 3]>,
    /// With those that chains have added.
    edges: Vec<Constraint<[u32; 2]>>,
    dihedrals: Vec<Constraint<[u32; 4]>>,
    triangle_bends: Vec<Constraint<[u32; 3]>>,
    volumes: Vec<Constraint<[u32; 4]>>,
    tethers: Vec<Constraint<[u32; 2]>>,
    /// The vertices and the compliance of each.
    chains: Vec<(Vec<u32>, f32)>,
    rods: Vec<Rod>,
    bend_twists: Vec<BendTwist>,
    inverse_binds: Vec<[[f32; 4]; 4]>,
    skinned_vertices: Vec<SkinnedVertex>,
    tetrahedra: Vec<Tetrahedron>,
    /// Each collision vertex, in ascending order, with the point that it follows.
    collision_points: Vec<(u32, BodyPoint)>,
    has_cloth: bool,
}

#[derive(Serialize, Deserialize)]
struct Constraint<V> {
    vertices: V,
    rest_value: f32,
    compliance: f32,
    damping: f32,
}

records! {
    Vertex for crate::Vertex { position: [f32; 3], velocity: [f32; 3], inv_mass: f32 };
    Tetrahedron for crate::Tetrahedron { vertices: [u32; 4], material: SolidMaterial, fill: f32 };
    SolidMaterial for crate::SolidMaterial {
        youngs_modulus: f32,
        poissons_ratio: f32,
        density: f32,
        damping: f32,
        friction: f32,
    };
    Rod for crate::Rod {
        vertices: [u32; 2],
        rest_length: Option<f32>,
        inv_mass: Option<f32>,
        rotation: Option<[f32; 4]>,
        compliance: f32,
    };
    BendTwist for crate::BendTwist {
        rods: [u32; 2],
        rest_rotation: Option<[f32; 4]>,
        compliance: f32,
    };
    SkinnedVertex for crate::SkinnedVertex {
        vertex: u32,
        joints: [u32; 4],
        weights: [f32; 4],
        max_distance: Option<f32>,
        backstop: Option<[f32; 2]>,
    };
}

impl Settings {
    pub fn save(shared: &SoftBodySharedSettings) -> Self {
        let (tables, chains) = (&mut Saved::default(), shared.chains().iter());
        let mut record = Self {
            vertices: save_all(shared.vertices(), tables),
            faces: shared.faces().to_vec(),
            chains: chains.map(|chain| (chain.vertices().to_vec(), chain.compliance())).collect(),
            rods: save_all(shared.rods(), tables),
            bend_twists: save_all(shared.bend_twists(), tables),
            inverse_binds: shared.inverse_binds().to_vec(),
            skinned_vertices: save_all(shared.skinned_vertices(), tables),
            collision_points: save_all(&shared.0.solid.collision.points, tables),
            has_cloth: shared.0.has_cloth,
            ..Self::default()
        };
        // A match, so that a new kind cannot be left out in silence.
        for &kind in ConstraintKind::ALL {
            let list = shared.constraints(kind);
            match kind {
                ConstraintKind::Tetrahedron => {
                    record.tetrahedra = save_all(shared.tetrahedra(), tables)
                }
                ConstraintKind::Edge => record.edges = save_list(list),
                ConstraintKind::Dihedral => record.dihedrals = save_list(list),
                ConstraintKind::TriangleBend => record.triangle_bends = save_list(list),
                ConstraintKind::Volume => record.volumes = save_list(list),
                ConstraintKind::Tether => record.tethers = save_list(list),
            }
        }
        record
    }

    pub fn load(self) -> Result<SoftBodySharedSettings, Error> {
        let (mut builder, tables) = (SoftBodySharedSettings::builder(), &Loaded::default());
        macro_rules! add {
            ($add:ident, $items:expr) => {
                $items.into_iter().for_each(|item| _ = builder.$add(item))
            };
            ($add:ident, $items:expr, $kind:ident.$with_rest_value:ident) => {
                for Constraint { vertices, rest_value, compliance, damping } in $items {
                    let rigid = $kind::new(vertices).$with_rest_value(rest_value);
                    builder.$add(rigid.with_compliance(compliance).with_damping(damping));
                }
            };
        }
        add!(add_vertex, load_all(self.vertices, tables)?);
        add!(add_face, self.faces);
        add!(add_edge_constraint, self.edges, Edge.with_rest_length);
        add!(add_dihedral_constraint, self.dihedrals, Dihedral.with_rest_angle);
        add!(add_triangle_bend_constraint, self.triangle_bends, TriangleBend.with_rest_height);
        add!(add_volume_constraint, self.volumes, Volume.with_rest_volume);
        add!(add_tether_constraint, self.tethers, Tether.with_max_length);
        add!(add_rod, load_all(self.rods, tables)?);
        add!(add_bend_twist, load_all(self.bend_twists, tables)?);
        add!(add_joint, self.inverse_binds);
        add!(add_skinned_vertex, load_all(self.skinned_vertices, tables)?);
        add!(add_tetrahedron, load_all(self.tetrahedra, tables)?);
        let points: Vec<(u32, _)> = load_all(self.collision_points, tables)?;
        let is_listed =
            points.last().is_none_or(|last| (last.0 as usize) < builder.vertices().len());
        if !(is_listed && points.is_sorted_by(|a, b| a.0 < b.0)) {
            return Err(Error::DamagedFile(
                "its collision vertices are out of order or range".into(),
            ));
        }
        (builder.constraints.collision_points, builder.constraints.has_cloth) =
            (points, self.has_cloth);
        for (vertices, compliance) in self.chains {
            builder.add_chain(&vertices, compliance);
        }
        builder.optimize()
    }
}

fn save_list<const N: usize>(list: &ConstraintList) -> Vec<Constraint<[u32; N]>> {
    let save = |live: crate::Constraint| Constraint {
        vertices: std::array::from_fn(|corner| live.vertices()[corner]),
        rest_value: live.rest_value(),
        compliance: live.compliance(),
        damping: live.damping(),
    };
    list.iter().map(save).collect()
}

/// Into the file's table of settings.
#[derive(Serialize, Deserialize)]
pub(super) struct SettingsIndex(u32);

impl Record<SoftBodySharedSettings> for SettingsIndex {
    fn save(live: &SoftBodySharedSettings, Saved { settings, .. }: &mut Saved) -> Self {
        let address = Some(identity(live));
        Self(settings.find(address).unwrap_or_else(|| settings.add(address, Settings::save(live))))
    }

    fn load(self, tables: &Loaded) -> Result<SoftBodySharedSettings, Error> {
        look_up(&tables.settings, "shared settings", self.0)
    }
}
