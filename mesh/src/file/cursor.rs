//! A cursor over a file that mixes words, numbers and binary data.
//!
//! Every read consumes input or fails. So a reader may loop over a count from a header and push
//! what it reads: the file's length bounds the time and the memory, whatever the count says.

use std::fmt::Display;
use std::ops::Range;

use glam::DVec3;

use super::error::{ParseError, Result, quoted};
use super::scalar::{ByteOrder, Scalar, natural};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The offset of the last token. Lines are counted only when an error needs them.
    mark: usize,
    /// Whether binary data has been passed, after which lines mean nothing.
    past_binary: bool,
    /// Whether `#` begins a comment.
    comments: bool,
    /// Whether words stop at the end of a line, until [`next_row`](Self::next_row).
    rows: bool,
    /// How [`value`](Self::value) finds its numbers: in binary, or else as words.
    pub binary: Option<ByteOrder>,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (past_binary, comments, rows) = (false, false, false);
        Self { bytes, at: 0, mark: 0, past_binary, comments, rows, binary: None }
    }

    /// Reads only `range`, but counts lines from the start.
    pub fn over(bytes: &'a [u8], range: Range<usize>) -> Self {
        Self { at: range.start, mark: range.start, ..Self::new(&bytes[..range.end]) }
    }

    pub fn with_comments(self) -> Self {
        Self { comments: true, ..self }
    }

    pub fn in_rows(self) -> Self {
        Self { rows: true, ..self }
    }

    /// An error located at the last token.
    #[cold]
    pub fn error(&self, cause: impl Display) -> ParseError {
        if self.past_binary {
            return ParseError::new(format!("byte {}: {cause}", self.mark));
        }
        let ends_line = |&at: &usize| match self.bytes[at] {
            b'\r' => self.bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        ParseError {
            line: Some(1 + (0..self.mark).filter(ends_line).count()),
            cause: cause.to_string(),
        }
    }

    /// The error for finding `word`, or nothing, in place of `what`.
    #[cold]
    pub fn expected(&self, what: impl Display, word: Option<&[u8]>) -> ParseError {
        let found = match word {
            Some(word) => quoted(word),
            None if self.rest().is_empty() => "the end of the file".into(),
            None => "the end of the line".into(),
        };
        self.error(format_args!("expected {what}, found {found}"))
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Control characters count as blanks, since old tools end a file with Ctrl-Z or zeros.
    fn skip_blanks(&mut self, across_lines: bool) {
        loop {
            self.take_while(|byte| byte <= b' ' && (across_lines || !is_line_end(byte)));
            match self.rest() {
                [b'#', ..] if self.comments => drop(self.take_while(|byte| !is_line_end(byte))),
                [b'\\', b'\r' | b'\n', ..] => drop(self.line()),
                _ => return,
            }
        }
    }

    /// The rest of this line. Reading goes on after its ending, where binary data may begin.
    pub fn line(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !is_line_end(byte));
        self.at += if self.rest().starts_with(b"\r\n") { 2 } else { self.rest().len().min(1) };
        line
    }

    /// Passes the end of the line where binary data follows it.
    pub fn begin_data(&mut self) {
        if self.binary.is_some() {
            self.line();
        }
    }

    /// Passes everything, text or not, up to and including `marker`.
    pub fn skip_past(&mut self, marker: &[u8]) -> Result<()> {
        let Some(gap) = memchr::memmem::find(self.rest(), marker) else {
            return Err(self.error(format_args!("no {} follows this", quoted(marker))));
        };
        self.at += gap + marker.len();
        Ok(())
    }

    /// Moves to the next word, on whatever line, and tells whether there is one.
    pub fn next_row(&mut self) -> bool {
        self.skip_blanks(true);
        !self.rest().is_empty()
    }

    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_blanks(!self.rows);
        let (start, comments) = (self.at, self.comments);
        let mut word = self.take_while(|byte| byte > b' ' && !(comments && byte == b'#'));
        // `1.#QNAN` is a NaN printed on Windows, and not a 1 before a comment.
        if let ([.., b'.'], [b'#', b'A'..=b'Z', ..]) = (word, self.rest()) {
            self.take_while(|byte| byte > b' ');
            word = &self.bytes[start..self.at];
        }
        if let ([joined @ .., b'\\'], [b'\r' | b'\n', ..]) = (word, self.rest()) {
            word = joined;
            self.at -= 1;
        }
        if word.is_empty() {
            return None;
        }
        self.mark = start;
        Some(word)
    }

    pub fn peek(mut self) -> Option<&'a [u8]> {
        self.word()
    }

    /// Reads the next word if it is `keyword`, in either case.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|word| is(word, keyword)) && self.word().is_some()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.word() {
            Some(word) if is(word, keyword) => Ok(()),
            other => Err(self.expected(quoted(keyword), other)),
        }
    }

    /// Fails if a word is left on the line, or in the file where there are no rows.
    pub fn expect_end(&mut self, what: &str) -> Result<()> {
        self.word().map_or(Ok(()), |word| Err(self.expected(what, Some(word))))
    }

    /// The name of a type of number.
    pub fn scalar(&mut self) -> Result<Scalar> {
        let name = self.word();
        name.and_then(Scalar::named).ok_or_else(|| self.expected("a type such as float", name))
    }

    /// The next `length` bytes, as binary data.
    pub fn take(&mut self, length: usize, what: &str) -> Result<&'a [u8]> {
        (self.mark, self.past_binary) = (self.at, true);
        let Some(bytes) = self.rest().get(..length) else {
            return Err(self.error(format_args!("expected {what}, found the end of the file")));
        };
        self.at += length;
        Ok(bytes)
    }

    /// A number written as a word, also in a binary file.
    pub fn number(&mut self, what: &str) -> Result<f64> {
        let word = self.word();
        word.and_then(parse_number).ok_or_else(|| {
            let mut error = self.expected(what, word);
            if word.is_some_and(|word| word.contains(&b',')) {
                error.cause += " (numbers take a decimal point, and spaces between them)";
            }
            error
        })
    }

    /// A count written as a word, also in a binary file.
    pub fn count(&mut self, what: &str) -> Result<usize> {
        let value = self.number(what)?;
        self.natural(value, what)
    }

    /// A number of the given type, in binary or as a word.
    pub fn value(&mut self, scalar: Scalar, what: &str) -> Result<f64> {
        match self.binary {
            Some(order) => Ok(scalar.decode(self.take(scalar.size(), what)?, order)),
            None => self.number(what),
        }
    }

    /// A [`value`](Self::value) that is whole and not negative.
    pub fn index(&mut self, scalar: Scalar, what: &str) -> Result<usize> {
        let value = self.value(scalar, what)?;
        self.natural(value, what)
    }

    pub fn natural(&self, value: f64, what: &str) -> Result<usize> {
        natural(value, what).map_err(|cause| self.error(cause))
    }

    pub fn point(&mut self, scalar: Scalar) -> Result<DVec3> {
        let mut coordinate = || self.value(scalar, "a coordinate");
        Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
    }

    /// Passes `count` values without judging them, since unused data often holds `1.#QNAN`.
    pub fn skip(&mut self, scalar: Scalar, count: usize, what: &str) -> Result<()> {
        if self.binary.is_some() {
            return self.take(count.saturating_mul(scalar.size()), what).map(drop);
        }
        (0..count).try_for_each(|_| self.word().map(drop).ok_or_else(|| self.expected(what, None)))
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Whether `word` is `keyword`, in either case.
pub(super) fn is(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

pub(super) fn parse_number(word: &[u8]) -> Option<f64> {
    // Most words are indices, which need no floating-point parser.
    if (1..=9).contains(&word.len()) && word.iter().all(u8::is_ascii_digit) {
        return Some(word.iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0')).into());
    }
    str::from_utf8(word).ok()?.parse().ok()
}
