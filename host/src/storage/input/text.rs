//! Bytes to text, and the limit on a file's size.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use fs_err::File;

use super::{BadInput, LARGEST_FILE, LARGEST_ROW_FILE, newlines, too_large};

pub(super) const NOT_UTF8: &str = "the text is not UTF-8 or UTF-16; save the file as UTF-8";

/// A whole file's text, without a byte order mark. Line ends stay as they are.
pub fn read_text(path: &Path) -> Result<String> {
    let (file, length) = open(path, LARGEST_FILE)?;
    decode(&path.display().to_string(), read_all(file, length.unwrap_or(0))?)
}

/// As [`read_text`], for bytes from elsewhere. Errors call them `name`.
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<String> {
    decode_as(name, bytes, None)
}

/// For a diff, which has the bytes of its files in whatever encodings. What is not UTF-8 is replaced.
pub fn read_lossy(name: &str, reader: impl Read) -> Result<String> {
    decode_as(name, read_all(reader, 0)?, Some(UTF_8))
}

/// For a spreadsheet's export, which is in its system's code page unless the user chose another.
pub(super) fn decode_guessing(name: &str, bytes: Vec<u8>) -> Result<String> {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    let encoding = detector.guess(None, chardetng::Utf8Detection::Allow);
    if encoding != UTF_8 {
        tracing::warn!("{name} is not UTF-8, and is read as {}; if that is wrong, save it as UTF-8", encoding.name());
    }
    decode_as(name, bytes, Some(encoding))
}

/// Stops one byte past the limit, so that decoding refuses the text.
pub(super) fn read_all(reader: impl Read, likely_length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(likely_length as usize + 1);
    reader.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `encoding` is for bytes that are not UTF-16. Without one they must be UTF-8.
fn decode_as(name: &str, bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Result<String> {
    ensure!(bytes.len() as u64 <= LARGEST_FILE, too_large(name, LARGEST_FILE));
    let mut text = match utf16(name, &bytes)?.or(encoding) {
        Some(encoding) => encoding.decode_without_bom_handling(&bytes).0.into_owned(),
        None => String::from_utf8(bytes).map_err(|error| {
            let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            BadInput::at(name, newlines(good) + 1, NOT_UTF8)
        })?,
    };
    // A program that takes the mark for text saves the file with a second one.
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// A file to seek in that holds the text as UTF-8: the file itself, or else a temporary copy.
pub(super) fn open_utf8(path: &Path) -> Result<File> {
    let name = path.display().to_string();
    let (file, length) = open(path, LARGEST_ROW_FILE)?;
    let limit = if length.is_some() { LARGEST_ROW_FILE } else { LARGEST_FILE };
    let mut reader = BufReader::new(file.take(limit + 1));
    let encoding = utf16(&name, reader.fill_buf()?)?;
    if length.is_some() && encoding.is_none() {
        return Ok(reader.into_inner().into_inner());
    }
    let copy = tempfile::tempfile().and_then(|mut copy| {
        let mut decoded = DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).build(&mut reader);
        io::copy(&mut decoded, &mut copy)?;
        Ok(File::from_parts(copy, path))
    });
    ensure!(reader.get_ref().limit() > 0, too_large(&name, limit));
    copy.with_context(|| format!("cannot make a temporary copy of {name}"))
}

/// The file, and its length unless it is a pipe.
fn open(path: &Path, limit: u64) -> Result<(File, Option<u64>)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    ensure!(!metadata.is_dir(), "{} is a folder, not a file", path.display());
    ensure!(metadata.len() <= limit, too_large(path.display(), limit));
    Ok((file, metadata.is_file().then_some(metadata.len())))
}

/// UTF-16 without a byte order mark shows in the zero byte of a first character that is ASCII. chardetng never
/// guesses it, and detectors that count zero bytes miss a text with a character such as U+4E00.
fn utf16(name: &str, start: &[u8]) -> Result<Option<&'static Encoding>> {
    Ok(match start {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => bail!("{name} is UTF-32; save the file as UTF-8"),
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => {
            bail!("{name} is compressed; unpack it first or, if it is a spreadsheet, save it as CSV")
        }
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => Some(UTF_16BE),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "a = \"é\u{2028}\u{4e00}🦀\"\r\nb\n";
        for marked in [text.to_owned(), format!("\u{feff}{text}")] {
            let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
            for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
                assert_eq!(read_lossy("f", bytes.as_slice()).unwrap(), text);
                assert_eq!(decode("f", bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        let refusal = |bytes: &[u8]| decode("f", bytes.to_vec()).unwrap_err().to_string();
        assert_eq!(refusal(b"one\ncaf\xe9\n"), format!("f:2: {NOT_UTF8}"));
        assert!(refusal(b"\x1f\x8b\x08").starts_with("f is compressed; unpack it first"));
    }
}
