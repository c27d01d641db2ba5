//! Numbers in whole cache lines, so that no vector load straddles two.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

/// The numbers in a cache line, and in the widest vector.
pub const LINE: usize = 16;
pub type Line = [f32; LINE];

/// A row of `parts` that each have `size` numbers, filled up with zeros to `lines` lines.
#[derive(Clone, Copy)]
pub struct Layout {
    pub parts: usize,
    pub size: usize,
    pub lines: usize,
}

impl Layout {
    pub fn new(parts: usize, size: usize) -> Self {
        Self { parts, size, lines: size.div_ceil(LINE) }
    }

    pub fn numbers(self) -> usize {
        self.parts * self.size
    }

    pub fn row_lines(self) -> usize {
        self.parts * self.lines
    }

    /// Rows as a file has them, with their zeros.
    pub fn fill_up(self, rows: &[f32]) -> Cow<'_, [f32]> {
        match self.lines * LINE - self.size {
            0 => rows.into(),
            zeros => rows.chunks(self.size).flat_map(|part| [part, &vec![0.0; zeros]].concat()).collect(),
        }
    }
}

#[derive(Default)]
pub struct Buffer {
    values: Vec<f32>,
    start: usize,
}

impl Buffer {
    pub fn zeros(lines: usize) -> Self {
        let mut values = vec![0.0; (lines + 1) * LINE];
        let start = values.as_ptr().align_offset(size_of::<Line>()).min(LINE);
        values.truncate(start + lines * LINE);
        Self { values, start }
    }

    /// That many lines, with anything in them.
    pub fn scratch(&mut self, lines: usize) -> &mut [Line] {
        if self.len() < lines {
            *self = Self::zeros(lines);
        }
        &mut self[..lines]
    }
}

impl Deref for Buffer {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        self.values[self.start..].as_chunks().0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [Line] {
        self.values[self.start..].as_chunks_mut().0
    }
}
