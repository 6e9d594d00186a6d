//! Validated constraints, in one form for every kind.

use super::{ConstraintKind, Definition, VertexIndices};
use crate::vertex::corners;
use crate::{Element, Error, Vertex};

/// A body's constraints of one kind, in the order they were added.
#[derive(Clone, Debug)]
pub struct ConstraintList {
    arity: usize,
    len: usize,
    vertices: Corners,
    /// Each of these columns holds a single value if all constraints have the same.
    rest: Vec<f32>,
    compliance: Vec<f32>,
    damping: Vec<f32>,
}

/// The vertices of all constraints, in as few bits as the body's vertex count allows.
#[derive(Clone, Debug, PartialEq)]
enum Corners {
    Narrow(Vec<u16>),
    Wide(Vec<u32>),
}

impl ConstraintList {
    pub(crate) fn resolve<const N: usize>(
        kind: ConstraintKind,
        definitions: &[impl Definition<N>],
        vertices: &[Vertex],
    ) -> Result<Self, Error> {
        let len = definitions.len();
        let mut rest = Vec::with_capacity(len);
        let mut all = match vertices.len() {
            ..=0x1_0000 => Corners::Narrow(Vec::with_capacity(len * N)),
            _ => Corners::Wide(Vec::with_capacity(len * N)),
        };
        for (index, definition) in definitions.iter().enumerate() {
            let element = Element::at(kind.name(), index);
            let softness = definition.softness();
            element.distinct_vertices(&definition.vertices(), vertices.len())?;
            element.non_negative("compliance", softness.compliance)?;
            element.non_negative("damping", softness.damping)?;
            let pose = corners(vertices, definition.vertices());
            let (ordered, value) = definition.at_rest(pose, element)?;
            match &mut all {
                Corners::Narrow(all) => all.extend(ordered.map(|vertex| vertex as u16)),
                Corners::Wide(all) => all.extend(ordered),
            }
            rest.push(value);
        }
        Ok(Self {
            arity: N,
            len,
            vertices: all,
            rest: column(rest.iter().copied()),
            compliance: column(definitions.iter().map(|item| item.softness().compliance)),
            damping: column(definitions.iter().map(|item| item.softness().damping)),
        })
    }

    /// How many constraints there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The constraint that was added as number `index`.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Constraint<'_>> {
        let index = index as usize;
        (index < self.len()).then_some(Constraint { list: self, index })
    }

    /// All the constraints.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Constraint<'_>> + Clone {
        (0..self.len()).map(|index| Constraint { list: self, index })
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let Self { arity: _, len: _, vertices, rest, compliance, damping } = self;
        (vertices, rest) == (&other.vertices, &other.rest)
            && (compliance, damping) == (&other.compliance, &other.damping)
    }

    #[inline]
    pub(crate) fn vertices_of(&self, index: usize) -> VertexIndices {
        let range = index * self.arity..(index + 1) * self.arity;
        match &self.vertices {
            Corners::Narrow(all) => VertexIndices::new(&all[range]),
            Corners::Wide(all) => VertexIndices::new(&all[range]),
        }
    }
}

fn column(values: impl Iterator<Item = f32> + Clone) -> Vec<f32> {
    let first = values.clone().next();
    let is_uniform = values.clone().all(|value| Some(value.to_bits()) == first.map(f32::to_bits));
    if is_uniform { Vec::from_iter(first) } else { values.collect() }
}

/// One validated constraint of a [`ConstraintList`].
#[derive(Clone, Copy)]
pub struct Constraint<'a> {
    list: &'a ConstraintList,
    index: usize,
}

impl Constraint<'_> {
    /// Its vertices, as given to the kind's `new`. The last two of a volume or a tetrahedron
    /// are swapped if that is needed to make it positive.
    #[inline]
    pub fn vertices(&self) -> VertexIndices {
        self.list.vertices_of(self.index)
    }

    /// The value it keeps: an edge's or tether's length (m), a dihedral's angle (rad), a triangle
    /// bend's height (m), or a volume (m³).
    #[inline]
    pub fn rest_value(&self) -> f32 {
        *self.list.rest.get(self.index).unwrap_or(&self.list.rest[0])
    }

    /// Its compliance, in the unit that the kind's `with_compliance` gives. For a tetrahedron it
    /// is one over Young's modulus.
    #[inline]
    pub fn compliance(&self) -> f32 {
        *self.list.compliance.get(self.index).unwrap_or(&self.list.compliance[0])
    }

    /// Its damping, in s.
    #[inline]
    pub fn damping(&self) -> f32 {
        *self.list.damping.get(self.index).unwrap_or(&self.list.damping[0])
    }
}

impl std::fmt::Debug for Constraint<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Constraint")
            .field("vertices", &self.vertices())
            .field("rest_value", &self.rest_value())
            .field("compliance", &self.compliance())
            .field("damping", &self.damping())
            .finish()
    }
}
