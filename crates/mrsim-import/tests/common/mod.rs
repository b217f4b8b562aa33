//! Files that tests write for themselves.

use std::{fs, io::Write, path::PathBuf};

use flate2::{Compression, write::GzEncoder};

pub(crate) struct Folder(pub(crate) tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.0.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, content).unwrap();
        file
    }
}

pub(crate) fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The same text as other programs save it.
pub(crate) fn variants(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spaced = format!("\r\n{}", text.replace('\n', "\r\n\r\n"));
    [gzip(text), gzip(&utf16), utf16, marked.into(), spaced.into()]
}

/// A configuration with each property on a line of its own, from line 2.
pub(crate) fn configuration(properties: &[(&str, &str)]) -> String {
    let line = |(name, value): &(&str, &str)| {
        format!("<property><name>{name}</name><value>{value}</value></property>\n")
    };
    format!(
        "<configuration>\n{}</configuration>\n",
        properties.iter().map(line).collect::<String>()
    )
}
