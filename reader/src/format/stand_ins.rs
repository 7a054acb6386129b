//! Files that have a log's name, but only stand in for the log.

/// The first bytes of each kind, and what to tell the user.
const STAND_INS: [(&[u8], &str); 6] = [
    (
        b"version https://git-lfs",
        "the file is only a pointer of Git LFS; `git lfs pull` fetches the log",
    ),
    (b"\x1f\x8b\x08", "the file is compressed with gzip; unpack it with `gunzip`"),
    (b"PK\x03\x04", "the file is a ZIP archive; unpack it with `unzip`, and move it elsewhere"),
    (b"\x28\xb5\x2f\xfd", "the file is compressed with Zstandard; unpack it with `unzstd --rm`"),
    (b"\xfd7zXZ\0", "the file is compressed with xz; unpack it with `unxz`"),
    (b"BZh91AY&SY", "the file is compressed with bzip2; unpack it with `bunzip2`"),
];

/// How much of a file's start tells them apart.
pub(super) const HEAD_BYTES: u64 = 32;

/// What to tell the user, if a file that begins with `head` is one.
pub(super) fn advice(head: &[u8]) -> Option<&'static str> {
    STAND_INS.iter().find(|(magic, _)| head.starts_with(magic)).map(|&(_, advice)| advice)
}

/// Whether a problem's message ends with such advice.
pub(crate) fn is_advice(message: &str) -> bool {
    STAND_INS.iter().any(|(_, advice)| message.ends_with(advice))
}
