//! Reads the names of model files: their endings, and the numbers of shards.

/// Whatever the case of the name. `ending` is in lower case.
pub(super) fn has_ending(name: &str, ending: &str) -> bool {
    name.to_ascii_lowercase().ends_with(ending)
}

/// The parts of a name such as `model-00002-of-00003.safetensors`.
pub(super) struct Shard<'a> {
    pub stem: &'a str,
    number: u16,
    /// How many digits the number has.
    width: usize,
    total: u16,
    /// What follows `-of-`.
    ending: &'a str,
}

impl<'a> Shard<'a> {
    pub(super) fn of(name: &'a str) -> Option<Self> {
        let (rest, ending) = name.rsplit_once("-of-")?;
        let (stem, digits) = rest.rsplit_once('-')?;
        let (number, total) = (digits.parse().ok()?, ending.split_once('.')?.0.parse().ok()?);
        (number <= total).then_some(Self { stem, number, width: digits.len(), total, ending })
    }

    /// The names of this shard and the others.
    pub(super) fn whole_set(&self) -> Vec<String> {
        let Self { stem, width, ending, .. } = *self;
        let numbers = self.number.min(1)..=self.total;
        numbers.map(|number| format!("{stem}-{number:0width$}-of-{ending}")).collect()
    }
}
