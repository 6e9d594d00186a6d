//! The numbers that Gmsh and TetGen give to nodes, which may start anywhere and have gaps.

use std::collections::HashMap;

use super::cursor::Cursor;
use super::error::Result;
use super::limit::VERTICES;
use super::scalar::Scalar;

#[derive(Default)]
pub(super) struct Numbering {
    /// The first `run` nodes count up from `first`. In most files that is all of them.
    first: usize,
    run: usize,
    others: HashMap<usize, u32>,
}

impl Numbering {
    /// Reads the number of the next node.
    pub fn define(&mut self, file: &mut Cursor, scalar: Scalar) -> Result<()> {
        let number = file.index(scalar, "a node number")?;
        let index = self.run + self.others.len();
        if index == 0 {
            self.first = number;
        }
        VERTICES.check(index + 1).map_err(|cause| file.error(cause))?;
        if self.find(number).is_some() {
            return Err(file.error(format_args!("node {number} is defined twice")));
        } else if self.others.is_empty() && number.checked_sub(self.first) == Some(index) {
            self.run += 1;
        } else {
            self.others.insert(number, index as u32);
        }
        Ok(())
    }

    /// Reads the numbers of an element's `count` nodes, and leaves their indices in `nodes`.
    pub fn look_up(
        &self,
        file: &mut Cursor,
        scalar: Scalar,
        count: usize,
        nodes: &mut Vec<u32>,
    ) -> Result<()> {
        nodes.clear();
        for _ in 0..count {
            let number = file.index(scalar, "a node number")?;
            nodes.push(self.find(number).ok_or_else(|| {
                let (known, first) = (self.run + self.others.len(), self.first);
                file.error(format_args!(
                    "node {number} is out of range: there are {known}, numbered from {first}"
                ))
            })?);
        }
        Ok(())
    }

    fn find(&self, number: usize) -> Option<u32> {
        match number.checked_sub(self.first) {
            Some(index) if index < self.run => Some(index as u32),
            _ => self.others.get(&number).copied(),
        }
    }
}
