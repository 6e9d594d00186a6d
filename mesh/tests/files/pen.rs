//! Writes a file in a dialect that a list of random bytes chooses.

use std::fmt::Display;

/// A type of number: `i` or `f`, and its size in bytes.
pub type Number = (char, usize);
pub const U8: Number = ('i', 1);
pub const I16: Number = ('i', 2);
pub const I32: Number = ('i', 4);
pub const I64: Number = ('i', 8);
pub const F32: Number = ('f', 4);
pub const F64: Number = ('f', 8);

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    Little,
    Big,
}

pub struct Pen {
    pub bytes: Vec<u8>,
    pub encoding: Encoding,
    pub line_end: &'static str,
    choices: std::vec::IntoIter<u8>,
}

impl Pen {
    pub fn new(choices: Vec<u8>) -> Self {
        let choices = choices.into_iter();
        Self { bytes: Vec::new(), encoding: Encoding::Text, line_end: "\n", choices }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[usize::from(self.choices.next().unwrap_or(0)) % options.len()]
    }

    pub fn flip(&mut self) -> bool {
        self.pick(&[false, true])
    }

    /// Chooses an encoding and a line ending, and tells whether the file is binary.
    pub fn begin(&mut self, encodings: &[Encoding]) -> bool {
        self.encoding = self.pick(encodings);
        let is_binary = self.encoding != Encoding::Text;
        self.line_end = self.pick(&["\n", "\r\n", "\r"][..if is_binary { 2 } else { 3 }]);
        is_binary
    }

    pub fn text(&mut self, text: impl Display) {
        self.bytes.extend(text.to_string().replace('\n', self.line_end).bytes());
    }

    pub fn line(&mut self, text: impl Display) {
        self.text(format_args!("{text}\n"));
    }

    /// Writes a line or, as often, nothing.
    pub fn maybe(&mut self, text: impl Display) {
        if self.flip() {
            self.line(text);
        }
    }

    /// Words of no consequence, in UTF-8 or Latin-1, and the end of their line.
    pub fn remark(&mut self) {
        let words = self.pick(&["modèle 兔子".as_bytes(), b"mod\xe8le 1 2 3", b""]);
        self.bytes.extend(words);
        self.line("");
    }

    pub fn put(&mut self, number: Number, value: impl Into<f64>) {
        let value = value.into();
        if self.encoding == Encoding::Text {
            let word = match self.pick(&[0, 0, 1, 2]) {
                1 if number.0 == 'f' => format!("{value:+e}"),
                2 if number.0 == 'f' => format!("{value:E}"),
                _ => value.to_string(),
            };
            let gap = self.pick(&[" ", " ", "\t", "   "]);
            return self.text(word + gap);
        }
        let mut bytes = match number {
            F32 => (value as f32).to_le_bytes().to_vec(),
            F64 => value.to_le_bytes().to_vec(),
            (_, size) => (value as i64).to_le_bytes()[..size].to_vec(),
        };
        if self.encoding == Encoding::Big {
            bytes.reverse();
        }
        self.bytes.extend(bytes);
    }

    pub fn all<T: Into<f64>>(&mut self, number: Number, values: impl IntoIterator<Item = T>) {
        values.into_iter().for_each(|value| self.put(number, value));
    }

    /// The values, and in text the end of their line.
    pub fn row<T: Into<f64>>(&mut self, number: Number, values: impl IntoIterator<Item = T>) {
        self.all(number, values);
        self.end_row();
    }

    pub fn end_row(&mut self) {
        if self.encoding == Encoding::Text {
            self.line("");
        }
    }

    /// What `write` writes, kept out of the file.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Vec<u8> {
        let start = self.bytes.len();
        write(self);
        self.bytes.split_off(start)
    }

    /// A text file as an editor on Windows may save it.
    pub fn resave(&mut self) {
        if self.encoding != Encoding::Text {
            return;
        }
        let marked = format!("\u{feff}{}", String::from_utf8_lossy(&self.bytes));
        match self.pick(&[0, 0, 1, 2, 3]) {
            1 => self.bytes = marked.into_bytes(),
            2 => self.bytes = marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            3 => self.bytes = self.bytes.trim_ascii_end().to_vec(),
            _ => {}
        }
    }
}
