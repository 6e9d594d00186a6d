//! The most that a file may hold. A file past that is refused from its counts, before it is parsed.

use super::cursor::Cursor;
use super::fault::{Result, Unplaced};

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub most: usize,
    what: &'static str,
}

pub(super) const VERTICES: Limit = Limit { most: 1 << 24, what: "vertices" };
pub(super) const ELEMENTS: Limit = Limit { most: 1 << 26, what: "elements" };

impl Limit {
    pub fn check(self, count: usize) -> Unplaced<()> {
        let Self { most, what } = self;
        if count > most {
            return Err(format!("the mesh has more {what} than the limit of {most}"));
        }
        Ok(())
    }

    /// Checks and gives back a `count` that a header states `at` this place.
    pub fn stated(self, count: usize, at: &Cursor) -> Result<usize> {
        self.check(count).map(|()| count).map_err(|cause| at.fault(cause))
    }

    /// For a format that states no counts: each line that begins with `keyword` is one item.
    pub fn check_lines(self, text: &[u8], keyword: &str) -> Unplaced<()> {
        if text.len() / (keyword.len() + " 0 0 0".len()) <= self.most {
            return Ok(());
        }
        let begins_item = |&start: &usize| {
            let mut line = text[start..].iter().skip_while(|&&byte| byte == b' ' || byte == b'\t');
            keyword.bytes().all(|letter| line.next().map(u8::to_ascii_lowercase) == Some(letter))
                && line.next().is_some_and(u8::is_ascii_whitespace)
        };
        let ends = memchr::memchr2_iter(b'\n', b'\r', text);
        let starts = std::iter::once(0).chain(ends.map(|end| end + 1));
        self.check(starts.filter(begins_item).take(self.most + 1).count())
    }
}
