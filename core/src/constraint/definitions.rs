//! All that holds a body together, as the user added it.

use super::{ConstraintKind, ConstraintList, Kinds};
use crate::rod::Rods;
use crate::skin::Skin;
use crate::{BodyPoint, Chain, Error, Vertex};

#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    pub kinds: Kinds,
    pub chains: Vec<Chain>,
    pub rods: Rods,
    pub skin: Skin,
    /// Each collision vertex, in ascending order, with the point that it follows.
    pub collision_points: Vec<(u32, BodyPoint)>,
}

impl Definitions {
    pub fn len(&self) -> usize {
        let links: usize = self.chains.iter().map(|chain| chain.vertices().len()).sum();
        links + self.rods.len() + self.skin.vertices.len() + self.kinds.len()
    }

    /// Validates every constraint and fills in its rest value: one list per kind.
    pub fn resolve(&self, vertices: &[Vertex]) -> Result<Vec<ConstraintList>, Error> {
        self.check_chains(vertices.len())?;
        let resolve = |&kind| match kind {
            ConstraintKind::Edge => ConstraintList::resolve(kind, &self.all_edges(), vertices),
            _ => self.kinds.resolve(kind, vertices),
        };
        ConstraintKind::ALL.iter().map(resolve).collect()
    }
}
