//! Trials: the trainings as their user thinks of them. `docs/trials.md` states the rules.
//!
//! The runs that a writer split off join their parent (`children`), and launches that resume each
//! other join (`resumes`). Two recordings of one training join too (`loggers`). Each trial then gets
//! its settings files (`files`) and its name (`names`). The workspace can overrule
//! joins and names (`by_hand`).

mod aliases;
mod by_hand;
mod children;
mod derived;
mod files;
mod folders;
mod index;
mod loggers;
mod names;
mod resumes;
mod selection;
mod settings;
mod spelling;
mod status;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tracker_tests;
mod trial;

pub(crate) use self::files::CompanionFiles;
pub(crate) use self::index::{Index, Outline};
pub(crate) use self::loggers::COMPARED_POINTS;
pub(crate) use self::selection::{runs_to_read, selected_runs};
pub use self::settings::is_bookkeeping;
pub use self::spelling::Spelling;
pub use self::trial::{Part, Trial};
