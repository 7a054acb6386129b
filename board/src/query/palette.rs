//! The colours of runs and groups, for both light and dark backgrounds.

use std::sync::Arc;

use scopeboard_reader::Run;

/// From the colour-blind safe palettes of Okabe and Ito and of Paul Tol.
const BASE_COLORS: [u32; 9] =
    [0x1f7fc9, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0xaa4499, 0x999933, 0x808890];

/// The colour as `#rrggbb`. After the base colours, the hue advances by the golden angle, so that
/// consecutive colours differ.
pub fn color(index: usize) -> String {
    if let Some(rgb) = BASE_COLORS.get(index) {
        return format!("#{rgb:06x}");
    }
    let hue = index as f64 * 137.507_764 / 30.0;
    let lightness = 0.40 + 0.22 * (index as f64 * 0.414_213_6).fract();
    let chroma =
        (0.45 + 0.3 * (index as f64 * 0.732_050_8).fract()) * lightness.min(1.0 - lightness);
    let channel = |offset: f64| {
        let sector = (offset + hue) % 12.0;
        (255.0 * (lightness - chroma * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0))) as u8
    };
    format!("#{:02x}{:02x}{:02x}", channel(0.0), channel(8.0), channel(4.0))
}

/// Sorts runs oldest first. Colours are assigned in this order, so that a new run does not change
/// the colours of the others.
pub fn by_start_time(runs: &[Arc<Run>]) -> Vec<&Arc<Run>> {
    let start = |run: &Run| run.start_time().map_or(f64::INFINITY, |time| time.0);
    let mut runs: Vec<_> = runs.iter().collect();
    runs.sort_by(|a, b| start(a).total_cmp(&start(b)).then_with(|| a.name().cmp(b.name())));
    runs
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn a_thousand_runs_have_a_thousand_colours() {
        assert_eq!((0..1000).map(super::color).collect::<HashSet<_>>().len(), 1000);
    }
}
