//! What shared settings hold beyond version 1.

use serde::{Deserialize, Serialize};

use crate::stored::v1;
use crate::{Error, SoftBodySharedSettings, check};

#[derive(Serialize, Deserialize)]
pub(in crate::stored) struct Settings(v1::Settings, Additions);

impl Settings {
    pub fn save(shared: &SoftBodySharedSettings) -> Self {
        Self(v1::Settings::save(shared), Additions::save(shared))
    }

    pub fn load(self) -> Result<SoftBodySharedSettings, Error> {
        self.1.load(self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Additions {
    /// Each rod's damping, and whether it is solved as in Jolt.
    rods: Vec<(f32, bool)>,
    /// Each bend-twist constraint's twist compliance and damping.
    bend_twists: Vec<(Option<f32>, f32)>,
    /// The tetrahedra that begin a cell.
    cells: Vec<u32>,
}

impl Additions {
    pub fn save(shared: &SoftBodySharedSettings) -> Self {
        let (joints, tetrahedra) = (shared.bend_twists().iter(), (0..).zip(shared.tetrahedra()));
        Self {
            rods: shared.rods().iter().map(|rod| (rod.damping, rod.is_jolts)).collect(),
            bend_twists: joints.map(|joint| (joint.twist_compliance, joint.damping)).collect(),
            cells: tetrahedra.filter(|(_, tet)| tet.begins_cell).map(|(index, _)| index).collect(),
        }
    }

    pub fn load(self, base: v1::Settings) -> Result<SoftBodySharedSettings, Error> {
        let mut builder = base.into_builder()?;
        check::length("the additions to rods", self.rods.len(), builder.rods().len())?;
        let count = builder.bend_twists().len();
        check::length("the additions to joints", self.bend_twists.len(), count)?;
        for (rod, values) in builder.rods_mut().iter_mut().zip(self.rods) {
            (rod.damping, rod.is_jolts) = values;
        }
        for (joint, values) in builder.bend_twists_mut().iter_mut().zip(self.bend_twists) {
            (joint.twist_compliance, joint.damping) = values;
        }
        for index in self.cells {
            let missing = || Error::DamagedFile("a cell begins past its last tetrahedron".into());
            builder.tetrahedra_mut().get_mut(index as usize).ok_or_else(missing)?.begins_cell =
                true;
        }
        builder.optimize()
    }
}
