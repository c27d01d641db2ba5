//! Numbers in whole cache lines, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

/// The numbers in a cache line, and in the widest vector.
pub const LINE: usize = 16;
pub type Line = [f32; LINE];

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
