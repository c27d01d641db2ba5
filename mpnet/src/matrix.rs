//! Matrix products, where nearly all the time goes.
//!
//! The right side is kept in strips that are one line wide. A piece of a strip stays in the first-level
//! cache while the left side goes by in tiles of a few rows, whose sums fill the vector registers.
//!
//! Strassen's method would save an eighth of the multiplications, but it rounds differently: see `ARITHMETIC`.

#![expect(clippy::needless_range_loop, reason = "only constant ranges are unrolled in every kind of build")]

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use crate::buffer::{Buffer, LINE, Line};

/// How many lines of a left row are summed before the sum joins the output. It decides how sums round.
const PIECE: usize = 16;
/// A number of rows that fills whole tiles on every CPU.
pub const WHOLE_TILES: usize = 12;

type Square = [Line; LINE];

/// Rows that begin `stride` lines apart, so they can be some columns of a wider matrix.
pub struct Rows<Lines> {
    pub lines: Lines,
    pub stride: usize,
}

impl<Lines> Rows<Lines> {
    pub fn new(lines: Lines, stride: usize) -> Self {
        Self { lines, stride }
    }
}

/// The right side of a product, filled up with zeros to whole lines both ways.
pub struct Matrix {
    /// In the order that a product reads them: the first piece of every strip, then the second.
    lines: Buffer,
    strips: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let strips = columns.div_ceil(LINE);
        Self { lines: Buffer::zeros(rows.next_multiple_of(LINE) * strips), strips }
    }

    pub fn set_rows(&mut self, rows: Rows<&[Line]>) {
        for strip in 0..self.strips {
            for (square, lines) in self.squares(strip).zip(rows.lines.chunks(LINE * rows.stride)) {
                square.iter_mut().zip(lines.chunks(rows.stride)).for_each(|(line, row)| *line = row[strip]);
            }
        }
    }

    /// Makes `rows` the columns of the strips from `first` on.
    pub fn set_columns(&mut self, first: usize, rows: Rows<&[Line]>) {
        for (strip, lines) in (first..).zip(rows.lines.chunks(LINE * rows.stride)) {
            for (n, square) in self.squares(strip).enumerate() {
                for (column, row) in (0..LINE).zip(lines.chunks(rows.stride)) {
                    let line = row[n];
                    for k in 0..LINE {
                        square[k][column] = line[k];
                    }
                }
            }
        }
    }

    /// A strip from top to bottom.
    fn squares(&mut self, strip: usize) -> impl Iterator<Item = &mut Square> {
        let strips = self.strips;
        self.lines.as_chunks_mut().0.chunks_mut(PIECE * strips).flat_map(move |pieces| {
            let length = pieces.len() / strips;
            &mut pieces[strip * length..][..length]
        })
    }

    /// Adds `left * self` to the output's rows, which are first set to `start` if there is one.
    pub fn multiply(&self, left: Rows<&[Line]>, start: Option<&[Line]>, output: Rows<&mut [Line]>) {
        Product { left, right: self, start, output }.dispatch();
    }
}

struct Product<'a> {
    left: Rows<&'a [Line]>,
    right: &'a Matrix,
    start: Option<&'a [Line]>,
    output: Rows<&'a mut [Line]>,
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        // AVX-512, AVX2, and NEON or plain code.
        match isa.f32().len() {
            16 => self.in_tiles::<I, 12, 1>(isa),
            8 => self.in_tiles::<I, 6, 2>(isa),
            _ => self.in_tiles::<I, 6, 4>(isa),
        }
    }
}

impl Product<'_> {
    /// `VECTORS` of the CPU's vectors make a line.
    #[inline(always)]
    fn in_tiles<I: Isa, const ROWS: usize, const VECTORS: usize>(self, isa: I) {
        let Self { left, right, start, output: Rows { lines: output, stride } } = self;
        let ops = isa.f32();
        let rows = left.lines.len().div_ceil(left.stride);
        let squares: &[Square] = right.lines.as_chunks().0;
        let mut tiles = Buffer::zeros(rows.next_multiple_of(ROWS) * PIECE.min(squares.len() / right.strips));
        let tiles = tiles.as_chunks_mut::<ROWS>().0;
        for (first, pieces) in (0..).step_by(PIECE).zip(squares.chunks(PIECE * right.strips)) {
            let length = pieces.len() / right.strips;
            for (n, row) in left.lines.chunks(left.stride).enumerate() {
                for (tile, line) in tiles[n / ROWS * length..].iter_mut().zip(&row[first..][..length]) {
                    prefetch(isa, line, 4 * left.stride);
                    tile[n % ROWS] = *line;
                }
            }
            for (column, piece) in pieces.chunks_exact(length).enumerate() {
                let start = start.filter(|_| first == 0).map(|start| &start[column]);
                let outputs = output[column..].chunks_mut(ROWS * stride);
                for (n, (tile, output)) in tiles.chunks_exact(length).zip(outputs).enumerate() {
                    for row in 0..ROWS {
                        prefetch(isa, &output[0], row * stride);
                    }
                    let sums = tile_sums::<I, ROWS, VECTORS>(isa, tile, piece, (LINE + n) * length);
                    for row in 0..ROWS {
                        // The last tile may have spare rows.
                        let Some(line) = output.get_mut(row * stride) else { break };
                        let before = ops.load_many::<VECTORS>(start.unwrap_or(line));
                        for n in 0..VECTORS {
                            ops.store(ops.add(before[n], sums[row][n]), &mut line[n * ops.len()..]);
                        }
                    }
                }
            }
        }
    }
}

/// Multiplies a tile by a piece. Meanwhile it fetches a few lines from `ahead` of the piece's start,
/// so that the tiles bring in the next piece between them. Fetching it all at once would stall.
///
/// Measure any change here: other ways to write these loops make the compiler spill the sums.
#[inline(always)]
fn tile_sums<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    tile: &[[Line; ROWS]],
    piece: &[Square],
    ahead: usize,
) -> [[I::F32; VECTORS]; ROWS] {
    let ops = isa.f32();
    let mut sums = [[ops.zero(); VECTORS]; ROWS];
    for (n, (left, square)) in tile.iter().zip(piece).enumerate() {
        prefetch(isa, &piece[0][0], ahead + n);
        for (k, right) in square.iter().enumerate() {
            let right = ops.load_many::<VECTORS>(right);
            for row in 0..ROWS {
                let left = ops.splat(left[row][k]);
                for n in 0..VECTORS {
                    sums[row][n] = ops.mul_add(left, right[n], sums[row][n]);
                }
            }
        }
    }
    sums
}

/// Asks for the line that is `ahead` of this one. It is only a hint, so that line needn't exist.
#[inline(always)]
fn prefetch(isa: impl Isa, line: &Line, ahead: usize) {
    isa.f32().prefetch(line.as_ptr().wrapping_add(ahead * LINE));
}
