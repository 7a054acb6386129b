//! Finds the setting that a user means, and the shortest way to name a setting.

use std::collections::BTreeSet;

use crate::words::nearest;

/// A name of at most this length is not worth shortening.
const SHORT_LENGTH: usize = 12;

/// Whether `name` is `ending`, or has it after a separator. `.` and `/` count as the same, since
/// Lightning uses one where its files use the other.
fn ends_with(name: &str, ending: &str) -> bool {
    let (name, ending) = (name.replace('/', "."), ending.replace('/', "."));
    name.strip_suffix(&ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The one of `names` that is `typed`, or the only one that ends with it.
pub fn find<'a>(names: &BTreeSet<&'a str>, typed: &str) -> Result<&'a str, String> {
    let mut found: Vec<&str> =
        names.iter().copied().filter(|name| ends_with(name, typed)).collect();
    if let Some(whole) = names.get(typed).or(found.iter().find(|name| name.len() == typed.len())) {
        return Ok(whole);
    }
    match found[..] {
        [only] => Ok(only),
        [] if names.is_empty() => {
            Err(format!("there is no setting {typed:?}: no run has any settings"))
        }
        [] => {
            let like = nearest(typed, names.iter().copied()).join(", ");
            Err(format!("there is no setting {typed:?}; the nearest are: {like}"))
        }
        _ => {
            found.truncate(10);
            Err(format!("{typed:?} could be several settings: {}", found.join(", ")))
        }
    }
}

/// The shortest ending of `name` that no other of `names` has.
pub fn shortest_ending<'a>(names: &BTreeSet<&str>, name: &'a str) -> &'a str {
    let mut endings = name.rmatch_indices(['.', '/']).map(|(at, _)| &name[at + 1..]);
    let is_unique =
        |ending: &&str| names.iter().filter(|other| ends_with(other, ending)).count() == 1;
    endings.find(is_unique).unwrap_or(name)
}

/// The name for a column's heading. The index of a list's item says nothing by itself.
pub fn short_name<'a>(names: &BTreeSet<&str>, name: &'a str) -> &'a str {
    let short = shortest_ending(names, name);
    if name.len() <= SHORT_LENGTH || short.starts_with(char::is_numeric) { name } else { short }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_found_by_any_unique_ending() {
        let names = [
            "args.learning_rate",
            "args.seed",
            "args.data_seed",
            "model.name",
            "optim.name",
            "lr",
            "optim.lr",
        ]
        .into();
        for (typed, name) in [
            ("learning_rate", "args.learning_rate"),
            ("seed", "args.seed"),
            ("lr", "lr"),
            ("optim/lr", "optim.lr"),
        ] {
            assert_eq!(find(&names, typed), Ok(name));
        }
        assert!(find(&names, "name").unwrap_err().ends_with("model.name, optim.name"));
        assert!(find(&names, "lerning_rate").unwrap_err().contains("are: args.learning_rate"));
        assert!(find(&names, "rate").unwrap_err().contains("are: args.learning_rate"));
        assert_eq!(
            ["args.seed", "optim.name"].map(|name| shortest_ending(&names, name)),
            ["seed", "optim.name"]
        );
    }
}
