//! Shared settings, as the calls that build them again, with every rest value given.

use serde::{Deserialize, Serialize};

use super::attachment::BodyPoint;
use super::record::{Record, load_all, records, save_all};
use super::tables::{Loaded, Saved, look_up};
use crate::constraint::{Kinds, Softness};
use crate::internal::identity;
use crate::{ConstraintKind, Element, Error, SoftBodyBuilder, SoftBodySharedSettings};

#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct Settings {
    vertices: Vec<Vertex>,
    faces: Vec<[u32; 3]>,
    /// One list for each kind in use, except tetrahedra. The edges include the links of chains.
    constraints: Vec<Constraints>,
    /// The vertices and the compliance of each.
    chains: Vec<(Vec<u32>, f32)>,
    rods: Vec<Rod>,
    bend_twists: Vec<BendTwist>,
    inverse_binds: Vec<[[f32; 4]; 4]>,
    skinned_vertices: Vec<SkinnedVertex>,
    tetrahedra: Vec<Tetrahedron>,
    /// Each collision vertex, in ascending order, with the point that it follows.
    collision_points: Vec<(u32, BodyPoint)>,
    /// Unused, but part of the format.
    has_cloth: bool,
}

/// Kinds go by name, so a new one needs no new version.
#[derive(Serialize, Deserialize)]
struct Constraints {
    kind: String,
    /// The vertices of all constraints, concatenated.
    vertices: Vec<u32>,
    /// The rest value, the compliance and the damping of each.
    values: Vec<[f32; 3]>,
}

records! {
    Vertex for crate::Vertex { position: [f32; 3], velocity: [f32; 3], inv_mass: f32 };
    Tetrahedron for crate::Tetrahedron { vertices: [u32; 4], material: SolidMaterial, fill: f32 },
        derived { begins_cell: false };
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
    }, derived { damping: 0.0, is_jolts: true, material: None };
    BendTwist for crate::BendTwist {
        rods: [u32; 2],
        rest_rotation: Option<[f32; 4]>,
        compliance: f32,
    }, derived { twist_compliance: None, damping: 0.0, has_material: false };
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
        Self {
            vertices: save_all(shared.vertices(), tables),
            faces: shared.faces().to_vec(),
            chains: chains.map(|chain| (chain.vertices().to_vec(), chain.compliance())).collect(),
            rods: save_all(shared.rods(), tables),
            bend_twists: save_all(shared.bend_twists(), tables),
            inverse_binds: shared.inverse_binds().to_vec(),
            skinned_vertices: save_all(shared.skinned_vertices(), tables),
            collision_points: save_all(&shared.0.solid.collision.points, tables),
            has_cloth: false,
            tetrahedra: save_all(shared.tetrahedra(), tables),
            constraints: plain_kinds().filter_map(|kind| Constraints::save(shared, kind)).collect(),
        }
    }

    pub fn load(self) -> Result<SoftBodySharedSettings, Error> {
        self.into_builder()?.optimize()
    }

    pub fn into_builder(self) -> Result<SoftBodyBuilder, Error> {
        let (mut builder, tables) = (SoftBodySharedSettings::builder(), &Loaded::default());
        macro_rules! add {
            ($add:ident, $items:expr) => {
                $items.into_iter().for_each(|item| _ = builder.$add(item))
            };
        }
        add!(add_vertex, load_all(self.vertices, tables)?);
        add!(add_face, self.faces);
        self.constraints.iter().try_for_each(|list| list.load(&mut builder.constraints.kinds))?;
        add!(add_rod, load_all(self.rods, tables)?);
        add!(add_bend_twist, load_all(self.bend_twists, tables)?);
        add!(add_joint, self.inverse_binds);
        add!(add_skinned_vertex, load_all(self.skinned_vertices, tables)?);
        add!(add_tetrahedron, load_all(self.tetrahedra, tables)?);
        let points: Vec<(u32, _)> = load_all(self.collision_points, tables)?;
        let is_listed =
            points.last().is_none_or(|last| (last.0 as usize) < builder.vertices().len());
        if !(is_listed && points.is_sorted_by(|a, b| a.0 < b.0)) {
            let cause = "its collision vertices are out of order or range";
            return Err(Error::DamagedFile(cause.into()));
        }
        builder.constraints.collision_points = points;
        for (vertices, compliance) in self.chains {
            builder.add_chain(&vertices, compliance);
        }
        Ok(builder)
    }
}

fn plain_kinds() -> impl Iterator<Item = ConstraintKind> {
    ConstraintKind::ALL.iter().copied().filter(|&kind| kind != ConstraintKind::Tetrahedron)
}

impl Constraints {
    fn save(shared: &SoftBodySharedSettings, kind: ConstraintKind) -> Option<Self> {
        let all = shared.constraints(kind).iter();
        (all.len() > 0).then(|| Self {
            kind: kind.name().into(),
            vertices: all.clone().flat_map(|one| one.vertices()).collect(),
            values: all.map(|one| [one.rest_value(), one.compliance(), one.damping()]).collect(),
        })
    }

    fn load(&self, kinds: &mut Kinds) -> Result<(), Error> {
        let unknown = || {
            let name = self.kind.escape_debug().to_string();
            Error::NewerContent(format!("constraints of the kind {name:.40}"))
        };
        let kind = plain_kinds().find(|kind| kind.name() == self.kind).ok_or_else(unknown)?;
        let miscounted =
            || Element::named(kind.name()).not_allowed("the number of vertices is wrong");
        let arity = self.vertices.len().checked_div(self.values.len()).filter(|&arity| arity > 0);
        let corners = self.vertices.chunks(arity.ok_or_else(miscounted)?);
        if corners.len() != self.values.len() {
            return Err(miscounted());
        }
        corners.zip(&self.values).try_for_each(|(vertices, &[rest, compliance, damping])| {
            let softness = Softness { compliance, damping };
            kinds.push(kind, vertices, rest, softness).ok_or_else(miscounted)
        })
    }
}

/// An index into the file's table of settings.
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
