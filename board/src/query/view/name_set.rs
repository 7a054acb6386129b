//! Reads a packed set of names, which `web/client/runs/nameSet.ts` describes and writes.

use foldhash::HashSet;

const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

pub struct NameSet {
    /// How many bits a hash has.
    width: u32,
    hashes: HashSet<u64>,
}

impl NameSet {
    pub fn unpack(text: &str) -> Self {
        let mut digits = text.chars().map(|digit| DIGITS.find(digit).unwrap_or(63) as u32);
        let (width, low) = (digits.next().unwrap_or(0), digits.next().unwrap_or(0));
        let mut bits = digits.flat_map(|six| (0..6).rev().map(move |at| u64::from(six >> at & 1)));
        let mut next_gap = || {
            let high = bits.position(|bit| bit == 0)? as u64;
            (0..low).try_fold(high, |gap, _| Some(gap << 1 | bits.next()?))
        };
        let (mut hashes, mut value) = (HashSet::default(), 0u64);
        while let Some(gap) = next_gap() {
            value = value.saturating_add(gap);
            hashes.insert(value);
        }
        Self { width, hashes }
    }

    pub fn contains(&self, name: &str) -> bool {
        let mix = |hash: u32, unit: u16| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193);
        let hash = name.encode_utf16().fold(0x811c_9dc5, mix);
        let hash = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b);
        self.hashes
            .contains(&(hash ^ hash >> 13).wrapping_shr(32u32.wrapping_sub(self.width)).into())
    }
}
