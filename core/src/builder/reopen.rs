//! Changing constraints that have been added, generated or optimized.

use super::SoftBodyBuilder;
use crate::constraint::Definitions;
use crate::rod::Rods;
use crate::{BendTwist, Constraint, ConstraintKind, Dihedral, Edge, Rod, SkinnedVertex};
use crate::{SoftBodySharedSettings, Tether, Tetrahedron, TriangleBend, Volume};

macro_rules! lists {
    ($($name:ident: $item:ty = $($field:ident).+;)*) => {$(
        /// Those so far, to change or remove. Removing one renumbers those after it.
        pub fn $name(&mut self) -> &mut Vec<$item> {
            &mut self.$($field).+
        }
    )*};
}

impl SoftBodyBuilder {
    lists! {
        faces_mut: [u32; 3] = faces;
        edges_mut: Edge = constraints.edges;
        dihedrals_mut: Dihedral = constraints.dihedrals;
        triangle_bends_mut: TriangleBend = constraints.triangle_bends;
        tetrahedra_mut: Tetrahedron = constraints.tetrahedra;
        volumes_mut: Volume = constraints.volumes;
        tethers_mut: Tether = constraints.tethers;
        rods_mut: Rod = constraints.rods.rods;
        bend_twists_mut: BendTwist = constraints.rods.bend_twists;
        skinned_vertices_mut: SkinnedVertex = constraints.skin.vertices;
    }
}

impl SoftBodySharedSettings {
    /// A builder that holds all of this, with every rest value set. Optimizing it gives the same again.
    /// Only tetrahedra take their rest shape from its pose, and faces that were made from them are made anew.
    pub fn to_builder(&self) -> SoftBodyBuilder {
        macro_rules! reopened {
            ($kind:ident, $with_rest:ident) => {{
                let reopen = |own: Constraint| {
                    $kind::new(std::array::from_fn(|corner| own.vertices()[corner]))
                        .$with_rest(own.rest_value())
                        .with_compliance(own.compliance())
                        .with_damping(own.damping())
                };
                self.constraints(ConstraintKind::$kind).iter().map(reopen).collect()
            }};
        }
        let constraints = Definitions {
            tetrahedra: self.tetrahedra().to_vec(),
            collision_points: self.0.solid.collision.points.clone(),
            has_cloth: self.0.has_cloth,
            volumes: reopened!(Volume, with_rest_volume),
            dihedrals: reopened!(Dihedral, with_rest_angle),
            triangle_bends: reopened!(TriangleBend, with_rest_height),
            edges: reopened!(Edge, with_rest_length),
            tethers: reopened!(Tether, with_max_length),
            chains: self.chains().to_vec(),
            rods: Rods { rods: self.rods().to_vec(), bend_twists: self.bend_twists().to_vec() },
            skin: self.0.skin.clone(),
        };
        SoftBodyBuilder {
            vertices: self.vertices().to_vec(),
            faces: self.0.solid.given_faces(self.faces(), self.vertices()).to_vec(),
            constraints,
        }
    }
}
