//! Changing what has been added, generated or optimized.

use super::SoftBodyBuilder;
use crate::constraint::{Definitions, Kinds, Softness};
use crate::rod::Rods;
use crate::{BendTwist, ConstraintKind, Rod, SkinnedVertex, SoftBodySharedSettings};

macro_rules! lists {
    ($($name:ident, $name_mut:ident: $item:ty = $($field:ident).+;)*) => {$(
        /// The items added so far.
        pub fn $name(&self) -> &[$item] {
            &self.$($field).+
        }

        /// The items added so far, to change or remove. Removing one renumbers those after it, and
        /// does not change what refers to them.
        pub fn $name_mut(&mut self) -> &mut Vec<$item> {
            &mut self.$($field).+
        }
    )*};
}

impl SoftBodyBuilder {
    lists! {
        faces, faces_mut: [u32; 3] = faces;
        rods, rods_mut: Rod = constraints.rods.rods;
        bend_twists, bend_twists_mut: BendTwist = constraints.rods.bend_twists;
        skinned_vertices, skinned_vertices_mut: SkinnedVertex = constraints.skin.vertices;
    }
}

impl SoftBodySharedSettings {
    /// A builder that holds all of this, with every rest value set. Optimizing it gives the same again.
    /// Only tetrahedra take their rest shape from its pose, and faces that were made from them are made anew.
    pub fn to_builder(&self) -> SoftBodyBuilder {
        let mut kinds = Kinds { tetrahedra: self.tetrahedra().to_vec(), ..Kinds::default() };
        for &kind in ConstraintKind::ALL.iter().filter(|&&kind| kind != ConstraintKind::Tetrahedron)
        {
            for item in self.constraints(kind).iter() {
                let softness = Softness { compliance: item.compliance(), damping: item.damping() };
                kinds.push(kind, &item.vertices(), item.rest_value(), softness);
            }
        }
        let constraints = Definitions {
            kinds,
            collision_points: self.0.solid.collision.points.clone(),

            chains: self.chains().to_vec(),
            rods: Rods {
                rods: self.rods().to_vec(),
                bend_twists: self.bend_twists().to_vec(),
                are_jolts: false,
            },
            skin: self.0.skin.clone(),
        };
        SoftBodyBuilder {
            vertices: self.vertices().to_vec(),
            faces: self.0.solid.given_faces(self.faces(), self.vertices()).to_vec(),
            constraints,
        }
    }
}
