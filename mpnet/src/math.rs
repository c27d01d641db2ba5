//! The network's building blocks, on the best vector instructions that the CPU has.

use anyhow::Result;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, Gelu};

use crate::buffer::{LINE, Layout, Line};
use crate::matrix::{Matrix, Rows};
use crate::weights::Weights;

/// A dense layer.
pub struct Linear {
    weights: Matrix,
    bias: Vec<f32>,
}

impl Linear {
    /// Loads layers of one shape as one, with their outputs side by side.
    pub fn load(file: &Weights, names: &[String], inputs: Layout, outputs: Layout) -> Result<Self> {
        // First, so that a wrong size in the configuration is an error and not a huge allocation.
        let locate = |name| file.locate(&format!("{name}.weight"), &[outputs.numbers(), inputs.numbers()]);
        let tensors: Vec<_> = names.iter().map(locate).collect::<Result<_>>()?;
        let mut weights = Matrix::zeros(inputs.row_lines() * LINE, outputs.row_lines() * LINE * names.len());
        let (mut strip, mut bias) = (0, Vec::new());
        for (name, tensor) in names.iter().zip(tensors) {
            let part = (tensor.end - tensor.start) / outputs.parts as u64;
            for start in tensor.step_by(part as usize) {
                file.read_in_parts(start..start + part, LINE * inputs.numbers(), |rows| {
                    weights.set_columns(strip, Rows::new(inputs.fill_up(rows).as_chunks().0, inputs.row_lines()));
                    strip += 1;
                })?;
            }
            bias.extend(&*outputs.fill_up(&file.read(&format!("{name}.bias"), &[outputs.numbers()])?));
        }
        Ok(Self { weights, bias })
    }

    /// Overwrites each row of `output` with the layer's value for that row of `input`.
    pub fn write(&self, input: Rows<&[Line]>, output: Rows<&mut [Line]>) {
        self.weights.multiply(input, Some(self.bias.as_chunks().0), output);
    }

    /// Adds to `output` instead, which makes a residual connection.
    pub fn add(&self, input: Rows<&[Line]>, output: Rows<&mut [Line]>) {
        output.lines.chunks_mut(output.stride).for_each(|row| add(row.as_flattened_mut(), &self.bias));
        self.weights.multiply(input, None, output);
    }
}

pub struct LayerNorm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(file: &Weights, name: &str, width: usize, epsilon: f32) -> Result<Self> {
        let read = |part| file.read(&format!("{name}.LayerNorm.{part}"), &[width]);
        Ok(Self { scale: read("weight")?, bias: read("bias")?, epsilon })
    }

    pub fn apply(&self, rows: &mut [Line]) {
        let width = self.scale.len();
        vectorised(
            #[inline(always)]
            || {
                for row in rows.chunks_exact_mut(width.div_ceil(LINE)) {
                    let row = &mut row.as_flattened_mut()[..width];
                    let mean = sum(row, |x| x) / width as f32;
                    let variance = sum(row, |x| (x - mean) * (x - mean)) / width as f32;
                    let factor = (variance + self.epsilon).sqrt().recip();
                    for ((x, scale), bias) in row.iter_mut().zip(&self.scale).zip(&self.bias) {
                        *x = (*x - mean) * factor * scale + bias;
                    }
                }
            },
        );
    }
}

pub fn gelu(lines: &mut [Line]) {
    Gelu {}.map_mut(lines.as_flattened_mut());
}

/// Turns each query's products with the keys into shares that add up to 1. What fills up a row's last
/// line stays finite, and doesn't count.
pub fn softmax<'a>(rows: &mut [Line], keys: usize, scale: f32, bias: impl Fn(usize) -> &'a [f32]) {
    let width = keys.next_multiple_of(LINE);
    vectorised(
        #[inline(always)]
        || {
            for (query, row) in rows.as_flattened_mut().chunks_exact_mut(width).enumerate() {
                let row = &mut row[..keys];
                row.iter_mut().zip(bias(query)).for_each(|(x, bias)| *x = *x * scale + bias);
                let most = fold(row, f32::MIN, |x| x, |a, b| if a > b { a } else { b });
                // Anything lower would be too small to matter, and slow as a subnormal number.
                row.iter_mut().for_each(|x| *x = (*x - most).max(-60.0));
            }
            Exp {}.map_mut(rows.as_flattened_mut());
            for row in rows.as_flattened_mut().chunks_exact_mut(width) {
                let factor = sum(&row[..keys], |x| x).recip();
                row.iter_mut().for_each(|x| *x *= factor);
            }
        },
    );
}

/// The mean of the rows, scaled to length 1.
pub fn mean_direction(rows: &[Line], width: usize) -> Vec<f32> {
    let mut total = vec![0.0; width];
    rows.chunks_exact(width.div_ceil(LINE)).for_each(|row| add(&mut total, row.as_flattened()));
    let length = sum(&total, |x| x * x).sqrt();
    total.iter().map(|x| x / length).collect()
}

pub fn add(values: &mut [f32], others: &[f32]) {
    values.iter_mut().zip(others).for_each(|(value, other)| *value += other);
}

#[inline(always)]
fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    fold(values, 0.0, term, |a, b| a + b)
}

/// Keeps `LINE` partial results whatever the CPU's vectors hold, so that all CPUs round alike.
#[inline(always)]
fn fold(values: &[f32], start: f32, term: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<LINE>();
    let mut lanes = [start; LINE];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, term(value));
        }
    }
    lanes.into_iter().chain(rest.iter().map(|&value| term(value))).fold(start, join)
}

/// Runs plain loops in a function that is compiled once for each set of vector instructions.
fn vectorised(work: impl FnOnce()) {
    struct Work<F>(F);
    impl<F: FnOnce()> SimdOp for Work<F> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            self.0();
        }
    }
    Work(work).dispatch();
}
