//! Bytes to text: byte order marks, UTF-16 and the limit on a file's size.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{BadInput, LARGEST_FILE, LARGEST_ROW_FILE, newlines, too_large};

pub(super) const NOT_UTF8: &str = "the text is not UTF-8 or UTF-16; save the file as UTF-8";

/// A whole file's text, without a byte order mark. Line ends stay as they are.
pub fn read_text(path: &Path) -> Result<String> {
    let (file, metadata) = open(path, LARGEST_FILE)?;
    // Behind `take` the size is hidden, and a small file would take ten reads.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).with_context(|| cannot_read(path))?;
    decode(&path.display().to_string(), bytes)
}

/// As [`read_text`], for bytes from elsewhere. Errors call them `name`.
pub fn decode(name: &str, mut bytes: Vec<u8>) -> Result<String> {
    ensure!(bytes.len() as u64 <= LARGEST_FILE, too_large(name, LARGEST_FILE));
    if let Some(order) = utf16_order(name, &bytes)? {
        let utf16 = std::mem::take(&mut bytes);
        transcode(name, order, utf16.as_slice(), &mut bytes)?;
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        BadInput::at(name, newlines(good) + 1, NOT_UTF8)
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// A file to seek in that holds the text as UTF-8: the file itself, or else a temporary copy.
pub(super) fn open_utf8(path: &Path) -> Result<File> {
    let name = path.display().to_string();
    let (file, metadata) = open(path, LARGEST_ROW_FILE)?;
    let seekable = metadata.is_file();
    let limit = if seekable { LARGEST_ROW_FILE } else { LARGEST_FILE };
    let mut reader = BufReader::new(file).take(limit + 1);
    let order = utf16_order(&name, reader.fill_buf().with_context(|| cannot_read(path))?)?;
    if seekable && order.is_none() {
        return Ok(reader.into_inner().into_inner());
    }
    let cannot_copy = || format!("cannot make a temporary copy of {name}");
    let mut copy = BufWriter::new(tempfile::tempfile().with_context(cannot_copy)?);
    match order {
        Some(order) => transcode(&name, order, &mut reader, &mut copy)?,
        None => drop(io::copy(&mut reader, &mut copy).with_context(cannot_copy)?),
    }
    ensure!(reader.limit() > 0, too_large(&name, limit));
    copy.rewind().with_context(cannot_copy)?;
    Ok(copy.into_parts().0)
}

fn open(path: &Path, limit: u64) -> Result<(File, Metadata)> {
    let file = File::open(path).with_context(|| cannot_read(path))?;
    let metadata = file.metadata().with_context(|| cannot_read(path))?;
    ensure!(!metadata.is_dir(), "{} is a folder, not a file", path.display());
    ensure!(metadata.len() <= limit, too_large(path.display(), limit));
    Ok((file, metadata))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

type ByteOrder = fn([u8; 2]) -> u16;

/// Without a byte order mark, UTF-16 shows in the zero byte of a first character that is ASCII.
fn utf16_order(name: &str, start: &[u8]) -> Result<Option<ByteOrder>> {
    Ok(match start {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => bail!("{name} is UTF-32; save the file as UTF-8"),
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => bail!("{name} is compressed; unpack it first"),
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => Some(u16::from_be_bytes),
        _ => None,
    })
}

fn transcode(name: &str, order: ByteOrder, utf16: impl BufRead, utf8: &mut impl Write) -> Result<()> {
    const UNPAIRED_SURROGATE: u16 = 0xdc00;
    let mut failure = None;
    let mut bytes = utf16.bytes().map_while(|byte| byte.map_err(|error| failure = Some(error)).ok());
    let units = std::iter::from_fn(|| {
        let first = bytes.next()?;
        Some(bytes.next().map_or(UNPAIRED_SURROGATE, |second| order([first, second])))
    });
    let mut line = 1;
    for character in char::decode_utf16(units) {
        let character = character.map_err(|_| BadInput::at(name, line, "the UTF-16 text is damaged or cut off"))?;
        line += usize::from(character == '\n');
        utf8.write_all(character.encode_utf8(&mut [0; 4]).as_bytes())
            .with_context(|| format!("cannot convert {name} to UTF-8"))?;
    }
    failure.map_or(Ok(()), Err).with_context(|| format!("cannot read {name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "a = \"é\u{2028}🦀\"\r\nb\n";
        for marked in [text.to_owned(), format!("\u{feff}{text}")] {
            let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
            for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
                assert_eq!(decode("f", bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        let refusal = |bytes: &[u8]| decode("f", bytes.to_vec()).unwrap_err().to_string();
        assert_eq!(refusal(b"one\ncaf\xe9\n"), format!("f:2: {NOT_UTF8}"));
        assert_eq!(refusal(b"\xff\xfea\0\n\0b"), "f:2: the UTF-16 text is damaged or cut off");
        assert_eq!(refusal(b"\x1f\x8b\x08"), "f is compressed; unpack it first");
    }
}
