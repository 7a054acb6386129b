//! Removes from a name what is plainly a seed or a time. Any other number may be a setting.

use std::sync::LazyLock;

use regex::Regex;

const SEPARATORS: [char; 6] = ['-', '_', ' ', ',', '/', '.'];

/// Each pattern's first group is removed, in this order.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let (start, end) = (r"(?:^|[^0-9A-Za-z])", r"(?:$|[^0-9])");
    let date = "20[0-9]{2}[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:0[1-9]|[12][0-9]|3[01])";
    let clock = "(?:[01][0-9]|2[0-3])[-_:.h]?[0-5][0-9](?:[-_:.m]?[0-5][0-9])?";
    let unix_time = r"1[4-9][0-9]{8}(?:[0-9]{3}|\.[0-9]+)?";
    [
        // CleanRL: `ENV__ALGO__SEED__TIME`.
        format!("(__[0-9]+__{unix_time}){end}"),
        // Stable-Baselines3 logs no settings, and numbers the repeats of a name: `DQN_2`, `a_seed1_1`.
        "(?:^|/)(?:A2C|ARS|DDPG|DQN|(?:Maskable|Recurrent)?PPO|QRDQN|SAC|TD3|TQC|TRPO)(_[0-9]+)(?:$|/)".into(),
        format!(r"{start}((?:[a-z]+\.)*(?i:(?:random_?)?seed)[-_=: /]?[0-9]+(?:_[0-9]\b)?)(?:$|[^0-9.]|\.[^0-9])"),
        format!("{start}({date}(?:[-_T /]+{clock})?){end}"),
        // PyTorch: `Dec26_19-21-37_HOST`.
        format!("{start}([A-Z][a-z]{{2}}[0-9]{{2}}_{clock}){end}"),
        format!("{start}((?:[01][0-9]|2[0-3])[-:][0-5][0-9][-:][0-5][0-9]){end}"),
        format!("(?:^|[-_ ,/])({unix_time}){end}"),
    ]
    .iter()
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    .collect()
});

/// The result is empty if the name holds nothing else.
pub fn without_seed(name: &str) -> String {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i)(steps?|tokens?|samples?|frames?).$").expect("it is valid")
    });
    let mut name = name.to_owned();
    for pattern in PATTERNS.iter() {
        let Some(found) = pattern.captures(&name).and_then(|groups| groups.get(1)) else {
            continue;
        };
        let (head, tail) = (&name[..found.start()], &name[found.end()..]);
        // A large count can look like a time.
        if found.as_str().bytes().all(|byte| byte.is_ascii_digit()) && COUNT.is_match(head) {
            continue;
        }
        name = match head.trim_end_matches(SEPARATORS) {
            "" => tail.trim_start_matches(SEPARATORS).into(),
            _ if head.ends_with('/') && !tail.trim_start_matches(SEPARATORS).is_empty() => {
                format!("{head}{}", tail.trim_start_matches(SEPARATORS))
            }
            head => format!("{head}{tail}"),
        };
    }
    name
}

/// Whether a setting is a seed: `seed`, `data_seed`, `seed_everything`, `randomSeed`.
pub fn is_seed(setting: &str) -> bool {
    let last = setting.rsplit(['.', '/']).next().unwrap_or(setting).to_lowercase();
    last.ends_with("seed") || ["seed_everything", "seed_value", "random_state"].contains(&&*last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_and_times_are_removed() {
        for (name, expected) in [
            ("ppo_lr0.003_seed1_1", "ppo_lr0.003"),
            ("seed=7_bs_32", "bs_32"),
            ("seed1_32", "32"),
            ("bs_32/seed_1/eval", "bs_32/eval"),
            ("a-Seed3-wide", "a-wide"),
            ("optim=adam,train.seed=0,lr=0.1", "optim=adam,lr=0.1"),
            ("seed4", ""),
            ("cartpole/DQN_12", "cartpole/DQN"),
            ("CartPole-v1__ppo__1__1700000000", "CartPole-v1__ppo"),
            ("resnet18_1798312886.25", "resnet18"),
            ("resnet18_1798312886250", "resnet18"),
            ("fit/20240131-235959", "fit"),
            ("2026-12-26/19-22-55/vit", "vit"),
            ("bs64_2026-12-26_19-22-55_seed2", "bs64"),
            ("ppo_2026-12-26T19:22:55", "ppo"),
            ("ppo/19-22-55", "ppo"),
            ("Dec26_19-21-37_vm_lr0.1", "vm_lr0.1"),
        ] {
            assert_eq!(without_seed(name), expected, "{name}");
        }
    }

    #[test]
    fn other_numbers_are_kept() {
        for name in [
            "resnet18",
            "bs32",
            "bs_64",
            "layers/12",
            "MLP_2",
            "version_0",
            "lr_1e-3",
            "lr0.1",
            "vit_2048",
            "tokens_1500000000",
            "steps=20000101",
            "lr0.1500000000",
            "linseed3",
            "seed0.5",
            "mlp_128-64-32",
        ] {
            assert_eq!(without_seed(name), name);
        }
    }
}
