//! Groups linked bodies into islands.

/// The islands of one step. Its memory is kept between steps.
#[derive(Default)]
pub(crate) struct Islands {
    /// Body indices, island after island.
    members: Vec<u32>,
    /// A union-find forest. After `regroup`, each body's entry is its island's lowest index.
    roots: Vec<u32>,
}

impl Islands {
    /// `bodies` are in ascending order and below `index_count`; `links` join only those.
    pub fn regroup(
        &mut self,
        index_count: usize,
        bodies: impl Iterator<Item = u32>,
        links: impl Iterator<Item = [u32; 2]>,
    ) {
        self.members.clear();
        self.members.extend(bodies);
        self.roots.resize(index_count, 0);
        self.members.iter().for_each(|&body| self.roots[body as usize] = body);
        for link in links {
            let [a, b] = link.map(|body| self.find_root(body));
            self.roots[a.max(b) as usize] = a.min(b);
        }
        // A parent has a lower index than its child, so one pass upwards flattens the forest.
        for body in self.members.iter().map(|&body| body as usize) {
            self.roots[body] = self.roots[self.roots[body] as usize];
        }
        self.members.sort_unstable_by_key(|&body| (self.roots[body as usize], body));
    }

    fn find_root(&mut self, mut body: u32) -> u32 {
        while self.roots[body as usize] != body {
            let grandparent = self.roots[self.roots[body as usize] as usize];
            self.roots[body as usize] = grandparent;
            body = grandparent;
        }
        body
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.members.chunk_by(|&a, &b| self.roots[a as usize] == self.roots[b as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_of_links_make_one_island() {
        let mut islands = Islands::default();
        let bodies = [0, 1, 2, 3, 5, 6, 7].into_iter();
        islands.regroup(8, bodies, [[7, 5], [6, 2], [5, 3], [3, 0]].into_iter());
        let expected: [&[u32]; 3] = [&[0, 3, 5, 7], &[1], &[2, 6]];
        assert_eq!(islands.iter().collect::<Vec<_>>(), expected);
    }
}
