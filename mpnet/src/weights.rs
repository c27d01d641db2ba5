//! Reads tensors from a safetensors file one at a time, so the file is never in memory as a whole.
//!
//! The file is the length of a JSON header in 8 bytes, the header, and the tensors' bytes.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

const LONGEST_HEADER: u64 = 16 << 20;

pub struct Weights {
    path: PathBuf,
    data_start: u64,
    tensors: Vec<(String, Tensor)>,
}

#[derive(Deserialize)]
struct Tensor {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || {
            let mut file = File::open(path)?;
            let mut length = [0; 8];
            file.read_exact(&mut length).context("it is not a safetensors file")?;
            let length = u64::from_le_bytes(length);
            ensure!(length <= LONGEST_HEADER, "it is not a safetensors file (a Git LFS pointer, perhaps)");
            let mut header = Vec::new();
            (&file).take(length).read_to_end(&mut header)?;
            let mut header: Map<String, Value> = serde_json::from_slice(&header).context("its header is damaged")?;
            header.remove("__metadata__");
            let tensors = header.into_iter().map(|(name, tensor)| Ok((name, Tensor::deserialize(tensor)?)));
            let tensors: Vec<(String, Tensor)> = tensors.collect::<Result<_>>().context("its header is damaged")?;
            let data_start = 8 + length;
            let data = file.metadata()?.len().saturating_sub(data_start);
            ensure!(
                tensors.iter().flat_map(|(_, tensor)| tensor.data_offsets).all(|end| end <= data),
                "it is cut short"
            );
            Ok(Self { path: path.to_owned(), data_start, tensors })
        };
        attempt().with_context(|| format!("cannot use {}", path.display()))
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let bytes = self.locate(name, shape)?;
        let mut values = Vec::with_capacity(shape.iter().product());
        self.read_in_parts(bytes, 1 << 15, |part| values.extend(part)).map(|()| values)
    }

    /// Where a tensor's bytes are, if it has that shape.
    pub fn locate(&self, name: &str, shape: &[usize]) -> Result<Range<u64>> {
        let attempt = || {
            // A model saved with its language-model head has the prefix.
            let named = |(known, _): &&(String, Tensor)| known.strip_prefix("mpnet.").unwrap_or(known) == name;
            let (_, tensor) = self.tensors.iter().find(named).context("it is missing")?;
            ensure!(tensor.dtype == "F32", "it is {}, and only F32 works", tensor.dtype);
            ensure!(tensor.shape == shape, "its shape is {:?}, and the configuration says {shape:?}", tensor.shape);
            let [start, end] = tensor.data_offsets;
            let bytes = shape.iter().fold(size_of::<f32>(), |bytes, &size| bytes.saturating_mul(size));
            ensure!(end.checked_sub(start) == Some(bytes as u64), "its size doesn't fit its shape");
            Ok(self.data_start + start..self.data_start + end)
        };
        attempt().with_context(|| format!("cannot use the tensor {name} of {}", self.path.display()))
    }

    /// Gives the numbers in `bytes` to `take`, `part` of them at a time.
    pub fn read_in_parts(&self, bytes: Range<u64>, part: usize, mut take: impl FnMut(&[f32])) -> Result<()> {
        let mut attempt = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(bytes.start))?;
            let (mut buffer, mut values) = (vec![0; part * size_of::<f32>()], Vec::new());
            for start in bytes.clone().step_by(buffer.len()) {
                buffer.truncate((bytes.end - start) as usize);
                file.read_exact(&mut buffer)?;
                values.clear();
                values.extend(buffer.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
                take(&values);
            }
            anyhow::Ok(())
        };
        attempt().with_context(|| format!("cannot read {}", self.path.display()))
    }
}
