//! Describes each setting's part in the terms that were selected.

use serde::Serialize;
use ts_rs::TS;

use super::design::Design;
use super::selection::Term;

#[derive(Serialize, TS)]
#[ts(rename = "SettingEffect")]
pub struct Effect {
    pub setting: String,
    /// The share of the variation in the ranks of the results that it explains.
    pub share: f64,
    /// Whether it explains more than chance would.
    pub is_clear: bool,
    /// Settings that change with it, so that the effect may be theirs.
    pub confounded: Vec<String>,
    /// Settings on which its effect depends.
    pub interacts: Vec<String>,
}

/// Those that are clear come first, each kind by its share.
pub fn effects(design: &Design, names: &[&str]) -> Vec<Effect> {
    let terms = design.select();
    let whole = design.fit(terms.iter().copied());
    let unclear = |at: usize| Effect {
        setting: names[at].into(),
        share: design.gain_of(&whole, Term::One(at)).share,
        is_clear: false,
        confounded: Vec::new(),
        interacts: Vec::new(),
    };
    let mut effects = Vec::from_iter((0..names.len()).map(unclear));
    for (index, &term) in terms.iter().enumerate() {
        let share = design.gain_of(&design.fit(terms[..index].to_vec()), term).share;
        let settings = term.settings();
        for &at in &settings {
            let (effect, others) =
                (&mut effects[at], settings.iter().filter(|&&other| other != at));
            (effect.share, effect.is_clear) = (effect.share + share / settings.len() as f64, true);
            effect.interacts.extend(others.map(|&other| names[other].into()));
        }
    }
    let (used, unused): (Vec<_>, Vec<_>) = (0..names.len()).partition(|&at| effects[at].is_clear);
    for chosen in used {
        for (other, share) in stand_ins(design, &terms, chosen, &unused) {
            let share = share.min(effects[chosen].share).max(effects[other].share);
            (effects[other].share, effects[other].is_clear) = (share, true);
            effects[other].confounded.push(names[chosen].into());
            effects[chosen].confounded.push(names[other].into());
        }
    }
    effects.sort_by(|a, b| b.is_clear.cmp(&a.is_clear).then(b.share.total_cmp(&a.share)));
    effects
}

/// Those of `others` that would do as well as `chosen`, each with the share that it would explain.
/// Such a setting counts in the place of `chosen`, and leaves it nothing clear to add.
fn stand_ins(
    design: &Design,
    terms: &[Term],
    chosen: usize,
    others: &[usize],
) -> Vec<(usize, f64)> {
    let (own, rest): (Vec<Term>, Vec<Term>) =
        terms.iter().partition(|term| term.settings().contains(&chosen));
    let partners =
        Vec::from_iter(own.iter().flat_map(|term| term.settings()).filter(|&at| at != chosen));
    let without = design.fit(rest.into_iter().chain(partners.iter().map(|&at| Term::One(at))));
    let vectors_of = |setting: usize| {
        let pairs = partners.iter().flat_map(|&partner| design.pair(setting, partner));
        Vec::from_iter(design.settings[setting].iter().cloned().chain(pairs))
    };
    let stand_in = |&other: &usize| {
        let vectors = vectors_of(other);
        let instead = Some(design.gain(&without, &vectors)).filter(|gain| gain.chance < 0.05)?;
        let left = design.gain(&without.clone().with(&vectors), &vectors_of(chosen));
        (left.chance > 0.01 && left.share < instead.share).then_some((other, instead.share))
    };
    others.iter().filter_map(stand_in).collect()
}
