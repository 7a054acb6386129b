//! The report's images, texts and histograms: a card for each tag, with a pane for each run.

use std::collections::{BTreeSet, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use scopeboard_reader::{Kind, Located, MediaSeries, Restarts, Run, Trial};
use scopeboard_web::report::{Card, Content, Gallery, Pane};
use serde::Deserialize;
use ts_rs::TS;

use super::{Colors, listed, ridges};
use crate::query::media::samples::content_type;
use crate::query::media::text::{Style, Text};
use crate::query::tags::card_tags;
use crate::words::{count, integer, natural_order};

const MAX_CARDS: usize = 48;
const MAX_PANES: usize = 12;
/// Each kind that a report can hold, with its heading and its share of the file in megabytes.
const KINDS: [(Kind, &str, usize); 3] =
    [(Kind::Images, "Images", 10), (Kind::Text, "Text", 1), (Kind::Histograms, "Histograms", 1)];
const UNSUPPORTED: [(Kind, &str); 7] = [
    (Kind::Audio, "Audio"),
    (Kind::PrCurves, "PR curves"),
    (Kind::Video, "Videos"),
    (Kind::Tables, "Tables"),
    (Kind::Meshes, "Meshes"),
    (Kind::Embeddings, "Embeddings"),
    (Kind::Profiles, "Profiles"),
];

#[derive(Deserialize, TS)]
#[ts(rename = "ReportMedia")]
pub struct Wanted {
    kind: Kind,
    pub tag: String,
    /// The slider's step, in digits. The default is each run's last step.
    #[ts(optional)]
    step: Option<String>,
    /// Which of the values of that step, from 0.
    #[ts(optional)]
    repeat: Option<usize>,
}

/// Every tag of these runs, at its last step.
pub fn all(runs: &[Trial]) -> Vec<Wanted> {
    let mut tags = BTreeSet::new();
    for (kind, of_kind) in runs.iter().flat_map(card_tags).filter(|one| one.0 != Kind::Scalars) {
        tags.extend(of_kind.into_iter().map(|tag| (kind.clone(), tag)));
    }
    let mut tags = Vec::from_iter(tags);
    tags.sort_by(|a, b| natural_order(&a.1, &b.1));
    let wanted = tags.into_iter();
    wanted
        .map(|(kind, tag)| Wanted { kind, tag: tag.to_string(), step: None, repeat: None })
        .collect()
}

/// `runs` must be sorted by priority, highest first.
pub fn galleries(
    runs: &[Trial],
    wanted: &[Wanted],
    colors: &Colors,
    restarts: Restarts,
    left_out: &mut Vec<String>,
) -> Vec<Gallery> {
    let of_kind = |kind: &Kind| Vec::from_iter(wanted.iter().filter(|one| one.kind == *kind));
    let mut galleries = Vec::new();
    for (kind, heading, megabytes) in KINDS {
        let wanted = of_kind(&kind);
        let (shown, rest) = wanted.split_at(wanted.len().min(MAX_CARDS));
        let mut omitted = Omitted::default();
        let mut builder =
            Builder { colors, restarts, room: megabytes * 1_000_000, omitted: &mut omitted };
        let cards: Vec<_> = shown.iter().filter_map(|one| builder.card(runs, one)).collect();
        let reasons = [
            (titles(rest), format!("after the first {MAX_CARDS} tags")),
            (omitted.crowded, format!("after the first {MAX_PANES} runs of a tag")),
            (omitted.too_large, format!("over the limit of {megabytes} MB")),
            (omitted.unreadable, "that cannot be shown".into()),
        ];
        for (names, reason) in reasons.iter().filter(|(names, _)| !names.is_empty()) {
            left_out.push(format!("{heading} {reason}: {}.", listed(names)));
        }
        galleries.extend((!cards.is_empty()).then_some(Gallery { heading, cards }));
    }
    for (kind, heading) in UNSUPPORTED {
        if let names @ [_, ..] = &titles(&of_kind(&kind))[..] {
            left_out.push(format!("{heading}, which only the page shows: {}.", listed(names)));
        }
    }
    galleries
}

/// The tag without the suffix that PyTorch adds to a text's.
fn title(wanted: &Wanted) -> &str {
    wanted.tag.strip_suffix("/text_summary").filter(|rest| !rest.is_empty()).unwrap_or(&wanted.tag)
}

fn titles(wanted: &[&Wanted]) -> Vec<String> {
    wanted.iter().map(|one| title(one).into()).collect()
}

#[derive(Default)]
struct Omitted {
    crowded: Vec<String>,
    too_large: Vec<String>,
    unreadable: Vec<String>,
}

struct Builder<'a> {
    colors: &'a Colors,
    restarts: Restarts,
    /// The bytes that are left.
    room: usize,
    omitted: &'a mut Omitted,
}

impl Builder<'_> {
    fn card(&mut self, runs: &[Trial], wanted: &Wanted) -> Option<Card> {
        let title = title(wanted);
        let mut having =
            runs.iter().filter_map(|run| Some((run, run.find(&wanted.kind, &wanted.tag)?)));
        let mut panes = Vec::new();
        for (run, (part, tag)) in having.by_ref().take(MAX_PANES) {
            match self.content(&part.run, tag, wanted) {
                Ok((note, content)) if content.bytes() <= self.room => {
                    self.room -= content.bytes();
                    let color = self.colors.get(run.id()).cloned().unwrap_or_default();
                    panes.push(Pane { run: run.name().into(), color, note, content });
                }
                Ok(_) => self.omitted.too_large.push(format!("{title} of {}", run.name())),
                Err(why) => {
                    self.omitted.unreadable.push(format!("{title} of {} ({why})", run.name()));
                }
            }
        }
        if let rest @ 1.. = having.count() {
            self.omitted.crowded.push(format!("{title} of {}", count(rest, "run")));
        }
        panes.sort_by(|a, b| natural_order(&a.run, &b.run));
        (!panes.is_empty()).then(|| Card { title: title.into(), panes })
    }

    /// What a pane shows, after a note on its step.
    fn content(&self, run: &Run, tag: &str, wanted: &Wanted) -> Result<(String, Content), String> {
        if wanted.kind == Kind::Histograms {
            return ridges::draw(run, tag, self.restarts);
        }
        let series = MediaSeries::of(run, &wanted.kind, tag, self.restarts);
        let Some(located) = value_at(&series, wanted) else {
            return Ok((String::new(), Content::Nothing));
        };
        let content = if wanted.kind == Kind::Text {
            let table = run.values().text(&located).map_err(|error| error.to_string())?;
            Content::Text(Text(table).html(Style::Page))
        } else {
            let samples = run.values().samples(&wanted.kind, &located);
            let samples = samples.map_err(|error| error.to_string())?;
            let urls = samples.iter().map(|sample| data_url(sample)).collect::<Option<_>>();
            Content::Images(urls.ok_or("it is not PNG, JPEG, GIF, WebP or BMP")?)
        };
        Ok((format!("step {}", integer(located.item.step.0)), content))
    }
}

/// The value at the slider's position, or else the last one before it that is not superseded.
fn value_at(series: &MediaSeries<'_>, wanted: &Wanted) -> Option<Located> {
    let step = wanted.step.as_ref().and_then(|step| step.parse::<i64>().ok());
    let slider = step.map_or((i64::MAX, usize::MAX), |step| (step, wanted.repeat.unwrap_or(0)));
    let mut seen = HashMap::<i64, usize>::new();
    let candidates = series.marked().filter_map(|(located, superseded)| {
        let step = located.item.step.0;
        let position = (step, *seen.entry(step).and_modify(|repeat| *repeat += 1).or_default());
        (position == slider || (position < slider && !superseded)).then_some((position, located))
    });
    candidates.max_by_key(|(position, _)| *position).map(|(_, located)| located)
}

fn data_url(sample: &[u8]) -> Option<String> {
    let kind = content_type(sample).filter(|kind| kind.starts_with("image/"))?;
    Some(format!("data:{kind};base64,{}", BASE64_STANDARD.encode(sample)))
}
