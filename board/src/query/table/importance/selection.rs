//! Finds the settings, and the pairs of settings, that explain more than chance would.

use rayon::prelude::*;

use super::design::{Design, Gain};
use super::fit::Fit;

/// The chance of any false find among the settings, and again among the pairs.
const FALSE_FIND: (f64, f64) = (0.04, 0.01);
/// Pairs are tried among this many settings: those that explain the most.
const MAX_PAIRED: usize = 8;
const MAX_TERMS: usize = 12;
/// Ranks bend effects that merely add up, which looks like a small effect of the pair.
const MIN_PAIR_SHARE: f64 = 0.04;
/// In a sweep this small, settings that all matter can hide each other from a search that adds one
/// at a time.
const SMALL_SWEEP: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    One(usize),
    Pair(usize, usize),
}

impl Term {
    pub fn settings(self) -> Vec<usize> {
        match self {
            Self::One(only) => vec![only],
            Self::Pair(a, b) => vec![a, b],
        }
    }
}

impl Design {
    fn vectors(&self, term: Term) -> Vec<Vec<f64>> {
        match term {
            Term::One(only) => self.settings[only].clone(),
            Term::Pair(a, b) => self.pair(a, b),
        }
    }

    pub fn fit(&self, terms: impl IntoIterator<Item = Term>) -> Fit {
        terms.into_iter().fold(self.empty.clone(), |fit, term| fit.with(&self.vectors(term)))
    }

    pub fn gain_of(&self, fit: &Fit, term: Term) -> Gain {
        self.gain(fit, &self.vectors(term))
    }

    /// What `term` adds to the rest of `terms`.
    fn gain_beside(&self, terms: &[Term], term: Term) -> Gain {
        self.gain_of(&self.fit(terms.iter().copied().filter(|&other| other != term)), term)
    }

    /// The chance below which one setting counts. The more are tried, the lower it is.
    pub fn threshold(&self) -> f64 {
        FALSE_FIND.0 / self.settings.len() as f64
    }

    /// In the order of what each adds to those before it.
    pub fn select(&self) -> Vec<Term> {
        let all = Vec::from_iter((0..self.settings.len()).map(Term::One));
        let mut terms = Vec::new();
        if self.configurations() <= SMALL_SWEEP {
            let distinct = self.distinct(&all);
            let is_likely = |&&term: &&Term| self.gain_beside(&distinct, term).chance < 0.1;
            terms.extend(distinct.iter().filter(is_likely));
            self.prune(&mut terms);
        }
        self.extend(&mut terms, &all, |gain| gain.chance < self.threshold());
        self.prune(&mut terms);
        let mut ordered = Vec::new();
        self.extend(&mut ordered, &terms, |_| true);

        let fit = self.fit(terms.iter().copied());
        let mut others = Vec::from_iter(
            all.iter()
                .filter(|term| !terms.contains(term))
                .map(|&term| (term, self.gain_of(&fit, term))),
        );
        others.sort_by(|a, b| a.1.chance.total_cmp(&b.1.chance));
        let strongest = ordered.iter().copied().chain(others.into_iter().map(|(term, _)| term));
        let paired = Vec::from_iter(strongest.take(MAX_PAIRED).flat_map(Term::settings));
        let pairs = (0..paired.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let pairs = Vec::from_iter(pairs.map(|(a, b)| Term::Pair(paired[a], paired[b])));
        let threshold = FALSE_FIND.1 / (all.len() * all.len() / 2).max(1) as f64;
        self.extend(&mut ordered, &pairs, |gain| {
            gain.chance < threshold && gain.share >= MIN_PAIR_SHARE
        });
        ordered
    }

    /// Leaves out each term that one before it spans, since neither would add to the other.
    fn distinct(&self, terms: &[Term]) -> Vec<Term> {
        let spans = |a: Term, b: Term| self.fit([a, b]).parameters() == self.fit([a]).parameters();
        let is_new = |&at: &usize| !terms[..at].iter().any(|&before| spans(before, terms[at]));
        (0..terms.len()).filter(is_new).map(|at| terms[at]).collect()
    }

    /// Adds the clearest of `candidates` for as long as one counts.
    fn extend(&self, terms: &mut Vec<Term>, candidates: &[Term], counts: impl Fn(Gain) -> bool) {
        while terms.len() < MAX_TERMS {
            let fit = self.fit(terms.iter().copied());
            let unused = candidates.par_iter().filter(|term| !terms.contains(term));
            let gains: Vec<_> = unused.map(|&term| (term, self.gain_of(&fit, term))).collect();
            let clearest =
                gains.into_iter().filter(|&(_, gain)| counts(gain)).min_by(|(_, a), (_, b)| {
                    a.chance.total_cmp(&b.chance).then(b.share.total_cmp(&a.share))
                });
            let Some((term, _)) = clearest else { return };
            terms.push(term);
        }
    }

    /// Removes the least clear term for as long as one does not count beside the others.
    fn prune(&self, terms: &mut Vec<Term>) {
        loop {
            let chances =
                terms.iter().map(|&term| self.gain_beside(terms, term).chance).enumerate();
            match chances.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((at, chance)) if chance >= self.threshold() => terms.remove(at),
                _ => return,
            };
        }
    }
}
