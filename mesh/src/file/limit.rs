//! Limits on a file's counts. A file over a limit is refused before its data is parsed.

use super::cursor::Cursor;
use super::error::{Result, Unlocated};

#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub max: usize,
    what: &'static str,
}

pub(super) const VERTICES: Limit = Limit { max: 1 << 24, what: "vertices" };
pub(super) const ELEMENTS: Limit = Limit { max: 1 << 26, what: "elements" };

impl Limit {
    pub fn check(self, count: usize) -> Unlocated<()> {
        let Self { max, what } = self;
        if count > max {
            return Err(format!("the mesh has more {what} than the limit of {max}"));
        }
        Ok(())
    }

    /// Checks and returns a `count` that a header states. An error is located `at` the cursor.
    pub fn stated(self, count: usize, at: &Cursor) -> Result<usize> {
        self.check(count).map(|()| count).map_err(|cause| at.error(cause))
    }

    /// For a format that states no counts: each match of `pattern` begins one item, of 7 bytes or more.
    #[inline(always)]
    pub fn check_matches<const N: usize>(self, text: &[u8], pattern: &[u8; N]) -> Unlocated<()> {
        if text.len() / 7 <= self.max {
            return Ok(());
        }
        let in_first_line = occurrences(&[b"\n", &text[..N - 1]].concat(), pattern);
        self.check(in_first_line + occurrences(text, pattern))
    }
}

/// How often `pattern` occurs, in either case. Its `\n` stands for any line end, and its space for a tab too.
/// Nothing branches, so that this runs in SIMD lanes: a search that stops at each match takes ten times as long.
#[inline(always)]
fn occurrences<const N: usize>(text: &[u8], pattern: &[u8; N]) -> usize {
    const BLOCK: usize = 224;
    let fits = |byte: u8, wanted: u8| match wanted {
        b'\n' => (byte == b'\n') | (byte == b'\r'),
        b' ' => (byte == b' ') | (byte == b'\t'),
        letter => byte | 0x20 == letter,
    };
    let mut count = 0;
    for start in (0..text.len()).step_by(BLOCK) {
        let windows = text[start..text.len().min(start + BLOCK + N - 1)].windows(N);
        let found =
            windows.map(|window| (0..N).fold(true, |all, i| all & fits(window[i], pattern[i])));
        count += usize::from(found.fold(0u8, |sum, found| sum.wrapping_add(found.into())));
    }
    count
}
