//! Checks layouts from their input and output alone.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::effort::Effort;
use super::rank::rank;
use super::*;

const BOX: Cell = Cell { left: 30, right: 30, height: 28, reach: 20 };

fn solve(input: &LayoutInput) -> Layout {
    solve::solve(input, Effort::Thorough)
}

fn solve_quickly(input: &LayoutInput) -> Layout {
    solve::solve(input, Effort::Quick)
}

/// Equal boxes, and links between their indexes.
fn boxes(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> LayoutInput {
    let link =
        |(from, to)| Link { from: End::Cell(from), to: End::Cell(to), style: LineStyle::default() };
    LayoutInput { cells: vec![BOX; count], links: pairs.into_iter().map(link).collect() }
}

/// Cells of any size, with links of every kind. The links follow a shuffled order of the cells, so
/// they form no cycle.
fn inputs(max_cells: usize) -> impl Strategy<Value = LayoutInput> {
    let cell = (20..90, 20..90, 20..120, 0..20).prop_map(|(left, right, height, reach)| Cell {
        left,
        right,
        height,
        reach,
    });
    let cells = prop::collection::vec((cell, any::<u32>()), 2..=max_cells);
    let link = (any::<[Index; 2]>(), 0..12, -15..15, any::<bool>());
    (cells, prop::collection::vec(link, 0..2 * max_cells)).prop_map(|(cells, links)| {
        let mut order: Vec<usize> = (0..cells.len()).collect();
        order.sort_by_key(|&cell| cells[cell].1);
        let links = links.into_iter().map(|([a, b], form, offset, control)| {
            let lower = 1 + b.index(order.len() - 1);
            let (from, to) = (order[a.index(lower)], order[lower]);
            let (from, to) = match form {
                0 => (End::Border(from % 3), End::Cell(to)),
                1 => (End::Cell(from), End::Border(to % 3)),
                2 => (End::Port(from, offset), End::Cell(to)),
                3 => (End::Cell(from), End::Port(to, offset)),
                _ => (End::Cell(from), End::Cell(to)),
            };
            Link { from, to, style: LineStyle { control, reversed: false } }
        });
        LayoutInput { links: links.collect(), cells: cells.iter().map(|cell| cell.0).collect() }
    })
}

/// The top left and bottom right corners of each cell.
fn corners(input: &LayoutInput, layout: &Layout) -> Vec<[Point; 2]> {
    let corners = |(cell, &at): (&Cell, &Point)| {
        [at + Point { x: -cell.left, y: 0 }, at + Point { x: cell.right, y: cell.height }]
    };
    input.cells.iter().zip(&layout.cells).map(corners).collect()
}

/// Whether the box that `a` and `b` span reaches into a cell.
fn meets([min, max]: [Point; 2], a: Point, b: Point) -> bool {
    a.x.min(b.x) < max.x && a.x.max(b.x) > min.x && a.y.min(b.y) < max.y && a.y.max(b.y) > min.y
}

fn check_cells(input: &LayoutInput, layout: &Layout) {
    let cells = corners(input, layout);
    assert_eq!(cells.len(), input.cells.len());
    for (index, &[min, max]) in cells.iter().enumerate() {
        assert!(min.x >= 0 && min.y >= 0 && max.x <= layout.width && max.y <= layout.height);
        assert!(!cells[..index].iter().any(|&other| meets(other, min, max)), "{index} overlaps");
    }
}

fn check_routes(input: &LayoutInput, layout: &Layout) {
    let cells = corners(input, layout);
    let mut border_ports = HashMap::new();
    for (link, route) in input.links.iter().zip(&layout.routes) {
        let points = &route.as_ref().expect("no link is too long").points;
        for step in points.windows(2) {
            assert!(step[0].y < step[1].y, "{link:?} runs downwards");
            assert!(!cells.iter().any(|&cell| meets(cell, step[0], step[1])), "{link:?} is clear");
        }
        for (end, at, is_start) in
            [(link.from, points[0], true), (link.to, points[points.len() - 1], false)]
        {
            let border = if is_start { 0 } else { layout.height };
            let y = end.cell().map_or(border, |cell| cells[cell][usize::from(is_start)].y);
            let (x, slack) = match end {
                End::Border(port) => (*border_ports.entry((port, is_start)).or_insert(at.x), 0),
                End::Cell(cell) => (layout.cells[cell].x, input.cells[cell].reach),
                End::Port(cell, offset) => (layout.cells[cell].x + offset, 0),
            };
            assert!(at.y == y && (at.x - x).abs() <= slack, "{link:?} reaches {end:?}");
        }
    }
}

/// The total length of the links in layers, with data links counted twice. `None` if a link does
/// not run downwards.
fn total_length(input: &LayoutInput, layers: &[usize]) -> Option<usize> {
    let bottom = layers.iter().max()? + 1;
    let length = |link: &Link| {
        let from = link.from.cell().map_or(0, |cell| layers[cell]);
        let to = link.to.cell().map_or(bottom, |cell| layers[cell]);
        (to > from).then(|| (to - from) * if link.style.control { 1 } else { 2 })
    };
    input.links.iter().map(length).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn cells_do_not_overlap_and_links_run_down_between_them(input in inputs(12)) {
        for layout in [solve(&input), solve_quickly(&input)] {
            check_cells(&input, &layout);
            check_routes(&input, &layout);
        }
    }

    #[test]
    fn the_same_input_gives_the_same_layout(input in inputs(8)) {
        prop_assert_eq!(format!("{:?}", solve(&input)), format!("{:?}", solve(&input)));
    }

    #[test]
    fn no_assignment_of_layers_has_shorter_links(input in inputs(5)) {
        let count = input.cells.len();
        let shortest = (0..count.pow(count as u32)).filter_map(|code| {
            let layer = |cell| 1 + code / count.pow(cell as u32) % count;
            total_length(&input, &(0..count).map(layer).collect::<Vec<_>>())
        });
        prop_assert_eq!(total_length(&input, &rank(&input, Effort::Thorough, &mut 0).cells), shortest.min());
    }
}

#[test]
fn nothing_takes_no_space() {
    let layout = solve(&LayoutInput::default());
    assert_eq!((layout.width, layout.height), (0, 0));
}

#[test]
fn the_main_path_stays_straight_beside_a_shortcut() {
    let input = boxes(4, [(0, 3), (0, 1), (1, 2), (2, 3)]);
    for layout in [solve(&input), solve_quickly(&input)] {
        assert!(layout.cells.iter().all(|cell| cell.x == layout.cells[0].x), "{layout:?}");
    }
}

#[test]
fn links_that_need_not_cross_do_not() {
    let pairs = [(0, 5), (1, 4), (2, 3), (0, 4), (2, 4)];
    let cells = solve(&boxes(6, pairs)).cells;
    for (a, b) in pairs.iter().flat_map(|a| pairs.iter().map(move |b| (a, b))) {
        assert!((cells[a.0].x - cells[b.0].x) * (cells[a.1].x - cells[b.1].x) >= 0, "{a:?} {b:?}");
    }
}

#[test]
fn a_very_deep_chain_is_one_column_and_needs_little_stack() {
    let input = boxes(10_000, (1..10_000).map(|cell| (cell - 1, cell)));
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    let layout = thread.spawn(move || solve(&input)).unwrap().join().unwrap();
    assert!(layout.cells.windows(2).all(|pair| pair[0].x == pair[1].x && pair[0].y < pair[1].y));
}

#[test]
fn a_very_wide_fan_is_one_row() {
    let input = boxes(1002, (1..=1000).flat_map(|cell| [(0, cell), (cell, 1001)]));
    let layout = solve(&input);
    check_cells(&input, &layout);
    check_routes(&input, &layout);
    assert!(layout.cells[1..=1000].iter().all(|cell| cell.y == layout.cells[1].y));
}

#[test]
fn past_the_limit_on_bends_only_the_longest_links_are_left_out() {
    // The nested shortcuts would need 22,350 bends.
    let shortcuts = (0..150).map(|cell| (cell, 299 - cell));
    let layout = solve(&boxes(300, shortcuts.chain((1..300).map(|cell| (cell - 1, cell)))));
    let left_out: Vec<usize> =
        (0..layout.routes.len()).filter(|&link| layout.routes[link].is_none()).collect();
    assert_eq!(left_out, Vec::from_iter(0..9));
}

#[test]
fn a_quick_layout_has_bends_in_proportion_to_its_links() {
    // The nested shortcuts need 2,450 bends, and 149 links allow for 1,490.
    let shortcuts = (0..50).map(|cell| (cell, 99 - cell));
    let input = boxes(100, shortcuts.chain((1..100).map(|cell| (cell - 1, cell))));
    let left_out = |layout: Layout| layout.routes.iter().filter(|route| route.is_none()).count();
    assert_eq!([solve(&input), solve_quickly(&input)].map(left_out), [0, 11]);
}

/// Two rows of `width` boxes, joined so that links must cross.
fn tangle(width: usize) -> LayoutInput {
    let targets = |from| [1, 3, 7].map(|factor| (from, width + (from + 1) * factor % width));
    boxes(2 * width, (0..width).flat_map(targets))
}

/// Whether each scope of a drawing gets its thorough layout. The others must get the quick one.
fn thorough_scopes(cache: &LayoutCache, budget: usize, widths: &[usize]) -> Vec<bool> {
    let mut solver = Solver::with_budget(cache, budget);
    let is_thorough = |&width: &usize| {
        let input = tangle(width);
        let known = [solve_quickly(&input), solve(&input)].map(|layout| layout.cells);
        let cells = &solver.solve(input).cells;
        assert!(known[0] != known[1] && known.contains(cells));
        *cells == known[1]
    };
    widths.iter().map(is_thorough).collect()
}

#[test]
fn scopes_get_quick_layouts_once_the_drawing_has_spent_its_budget() {
    let budget = solve(&tangle(11)).steps + 1;
    let thorough = thorough_scopes(&LayoutCache::default(), budget, &[11, 11, 13, 17, 11]);
    assert_eq!(thorough, [true, true, true, false, true], "a repeated scope is paid for once");
}

#[test]
fn a_drawing_does_not_depend_on_the_drawings_before_it() {
    let cache = LayoutCache::default();
    assert_eq!(thorough_scopes(&cache, 1, &[11, 13]), [true, false]);
    assert_eq!(thorough_scopes(&cache, 1, &[13, 11]), [true, false]);
    assert_eq!(thorough_scopes(&cache, 1, &[11, 13]), [true, false]);
}
