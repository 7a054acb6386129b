//! The type sizes and spacing of a figure, in pixels at 96 dpi. A point is 4/3 of a pixel.

pub struct Style {
    pub is_print: bool,
    pub title_size: f64,
    pub label_size: f64,
    pub tick_size: f64,
    pub legend_size: f64,
    pub note_size: f64,
    /// From one line of a title or label to the next.
    pub line_height: f64,
    /// How many lines a tag may take as a label.
    pub label_lines: usize,
    /// The margins around a frame. `left` does not count the tick labels.
    pub top: f64,
    pub bottom: f64,
    pub left: f64,
    pub min_right: f64,
    pub tick_length: f64,
    /// The least distance between ticks, and between their labels.
    pub x_tick_spacing: f64,
    pub y_tick_spacing: f64,
    pub x_tick_gap: f64,
    /// From the bottom of the frame.
    pub x_tick_baseline: f64,
    pub x_label_baseline: f64,
    /// From the left edge of the panel.
    pub y_label_baseline: f64,
    pub legend_row: f64,
    pub note_row: f64,
    /// Below the last row.
    pub foot: f64,
    pub line_width: f64,
    /// The sample of a line in the legend.
    pub key_length: f64,
    pub key_line_width: f64,
    pub dot_radius: f64,
}

pub static SCREEN: Style = Style {
    is_print: false,
    title_size: 15.0,
    label_size: 13.0,
    tick_size: 12.0,
    legend_size: 12.0,
    note_size: 10.0,
    line_height: 17.0,
    label_lines: 1,
    top: 12.0,
    bottom: 48.0,
    left: 40.0,
    min_right: 18.0,
    tick_length: 4.0,
    x_tick_spacing: 64.0,
    y_tick_spacing: 42.0,
    x_tick_gap: 16.0,
    x_tick_baseline: 18.0,
    x_label_baseline: 38.0,
    y_label_baseline: 19.0,
    legend_row: 17.0,
    note_row: 17.0,
    foot: 8.0,
    line_width: 1.6,
    key_length: 22.0,
    key_line_width: 2.0,
    dot_radius: 3.0,
};

/// The title is 9 pt, labels and the legend are 8 pt, and ticks and notes are 7 pt.
pub static PRINT: Style = Style {
    is_print: true,
    title_size: 12.0,
    label_size: 10.67,
    tick_size: 9.34,
    legend_size: 10.67,
    note_size: 9.34,
    line_height: 13.0,
    label_lines: 2,
    top: 5.0,
    bottom: 33.0,
    left: 23.0,
    min_right: 5.0,
    tick_length: 3.0,
    x_tick_spacing: 36.0,
    y_tick_spacing: 26.0,
    x_tick_gap: 10.0,
    x_tick_baseline: 13.0,
    x_label_baseline: 26.0,
    y_label_baseline: 11.0,
    legend_row: 14.0,
    note_row: 12.0,
    foot: 1.0,
    line_width: 1.4,
    key_length: 27.0,
    key_line_width: 1.4,
    dot_radius: 1.6,
};

impl Style {
    /// From the left of a legend's entry to its text.
    pub fn legend_indent(&self) -> f64 {
        self.key_length + 6.0
    }

    pub fn frame_height(&self, panel_height: f64) -> f64 {
        panel_height - self.top - self.bottom
    }
}
