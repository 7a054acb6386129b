// Generated from the server's Rust types by `UPDATE_TYPES=1 cargo test -p scopeboard --lib typescript`.

/** The routes under `api/`. */
export interface Routes {
  "chart": { request: TracesRequest; answer: EncodedTraces };
  "derived/check": { request: Definition; answer: DefinitionCheck };
  "derived/functions": { request: NoParameters; answer: Array<ExpressionFunction> };
  "diff": { request: DiffRequest; answer: Diff };
  "embeddings/cancel": { request: ProjectionRequest; answer: null };
  "embeddings/labels": { request: LabelsRequest; answer: EmbeddingLabels };
  "embeddings/neighbors": { request: NeighborsRequest; answer: Array<[number, number]> };
  "embeddings/projection": { request: ProjectionRequest; answer: Projection };
  "events": { request: NoParameters; answer: ServerEvent };
  "figure": { request: FigureRequest; answer: Download };
  "figure/file": { request: FigureFileRequest; answer: Download };
  "figure/preview": { request: EditedFigure; answer: FigurePreview };
  "filter": { request: FilterRequest; answer: FilteredRuns };
  "findings": { request: NoParameters; answer: Findings };
  "graph/choices": { request: ChoicesRequest; answer: Array<GraphChoice> };
  "graph/connections": { request: ConnectionsRequest; answer: Connections | null };
  "graph/details": { request: DetailsRequest; answer: Details | null };
  "graph/draw": { request: DrawRequest; answer: GraphDrawing };
  "graph/family": { request: FamilyRequest; answer: Family };
  "graph/search": { request: SearchRequest; answer: Found };
  "graph/tags": { request: GraphTarget; answer: GraphTags };
  "graph/weights": { request: DetailsRequest; answer: Array<WeightStatistics> };
  "groups": { request: GroupsRequest; answer: Array<RunGroup> };
  "hparams": { request: NoParameters; answer: Array<string> };
  "media/histograms": { request: HistogramsRequest; answer: Ridges };
  "media/layout": { request: NoParameters; answer: Layout };
  "media/steps": { request: StepsRequest; answer: { [key in RunName]: MediaSteps } };
  "media/table": { request: LoggedTableRequest; answer: Grid };
  "media/value": { request: ValueRequest; answer: MediaValue };
  "overview": { request: OverviewRequest; answer: Overview };
  "points": { request: PointsRequest; answer: Download };
  "profile/comparison": { request: ComparisonRequest; answer: ProfileComparison };
  "profile/summary": { request: SummaryRequest; answer: ProfileSummary };
  "profile/timeline": { request: SpansRequest; answer: Timeline };
  "profile/traces": { request: TraceListRequest; answer: Array<ListedTrace> };
  "report": { request: ReportRequest; answer: Download };
  "results": { request: ResultsRequest; answer: ResultsAnswer };
  "results/file": { request: ResultsFileRequest; answer: Download };
  "results/importance": { request: ImportanceRequest; answer: Importance };
  "table": { request: TableRequest; answer: Table };
  "workspace": { request: EditRequest; answer: Array<WorkspaceEdit> };
  "workspace/move": { request: NoParameters; answer: null };
}

/** A GET request goes in the query string, and a POST request in a JSON body. */
export const METHODS = {
  "chart": "POST",
  "derived/check": "POST",
  "derived/functions": "GET",
  "diff": "POST",
  "embeddings/cancel": "POST",
  "embeddings/labels": "POST",
  "embeddings/neighbors": "POST",
  "embeddings/projection": "POST",
  "events": "GET",
  "figure": "POST",
  "figure/file": "POST",
  "figure/preview": "POST",
  "filter": "POST",
  "findings": "GET",
  "graph/choices": "POST",
  "graph/connections": "POST",
  "graph/details": "POST",
  "graph/draw": "POST",
  "graph/family": "POST",
  "graph/search": "POST",
  "graph/tags": "POST",
  "graph/weights": "POST",
  "groups": "POST",
  "hparams": "GET",
  "media/histograms": "POST",
  "media/layout": "GET",
  "media/steps": "POST",
  "media/table": "POST",
  "media/value": "GET",
  "overview": "GET",
  "points": "POST",
  "profile/comparison": "POST",
  "profile/summary": "POST",
  "profile/timeline": "POST",
  "profile/traces": "POST",
  "report": "POST",
  "results": "POST",
  "results/file": "POST",
  "results/importance": "POST",
  "table": "POST",
  "workspace": "POST",
  "workspace/move": "POST",
} as const;

export type AxisAdvice = {
/**
 * A sentence without its full stop.
 */
problem: string,
/**
 * The axis that works.
 */
axis: "step" | "index", };

export type Band = "std" | "sem" | "range" | "none";

export type BestIs = "lowest" | "highest";

export type Better = "lower" | "higher";

export type Category = { title: string, closed: boolean, charts: Array<LayoutChart>, };

/**
 * An op, or a scope that was added or removed whole.
 */
export type Change = { change: Fate, kind: "op" | "scope" | "stack", name: string,
/**
 * An op's type, or a module's class.
 */
type: string,
/**
 * How many ops it stands for.
 */
ops: number, differences: Array<Difference>,
/**
 * Whether it serves training or saving. Such a change mostly follows from the others.
 */
housekeeping: boolean,
/**
 * Its node in the merged graph. That is visible when the `ancestors` are open.
 */
node: string, ancestors: Array<string>, };

export type Chart = { tags: Array<string>,
/**
 * Other spellings of the first tag. A trial draws the one of which it has the most points.
 */
aliases?: Array<string>, xAxis: XAxis, xLimits: [number | null, number | null], logX: boolean, logY: boolean,
/**
 * The width in pixels.
 */
columns: number, smoothing: Smoothing,
/**
 * Whether the second tag is a validation curve that is left as it was logged. It has fewer
 * points than the first, so smoothing would make it lag more, and show a gap that is not there.
 */
rawValidation?: boolean,
/**
 * The longest range of steps among the chart's lines that are not asked for. Exponential
 * smoothing uses the longest range of all.
 */
longestRange?: number, countSuperseded: boolean, combine: Combine, band: Band, };

export type ChoicesRequest = { run: string, };

/**
 * What the colours of the nodes show.
 */
export type Colouring = "structure" | "op-type" | "device" | "parameters" | "multiply-adds" | "time" | "memory" | "changes";

export type ColumnType = "f32" | "f64" | "i32" | "i64";

export type Combine = "mean" | "median" | "join";

export type ComparisonRequest = { a: TraceId, b: TraceId, };

/**
 * All ids are those of visible nodes.
 */
export type Connections = {
/**
 * Each edge into or out of the node: its two ends, and whether it is a control edge.
 */
edges: Array<[string, string, boolean]>,
/**
 * The edges on any path to the node.
 */
upstream: Array<[string, string]>,
/**
 * The edges on any path from the node.
 */
downstream: Array<[string, string]>, };

export type ConnectionsRequest = { view: GraphView, node: string,
/**
 * Whether to list everything upstream and downstream too.
 */
trace: boolean, run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

/**
 * Counts of the points that are not drawn normally. `nan`, `infinite` and `non_positive` count
 * only points within the x limits.
 */
export type Counts = { nan: number, infinite: number,
/**
 * Zeros and negatives, if the y axis is logarithmic.
 */
nonPositive: number,
/**
 * Points that the x axis cannot show.
 */
unplaced: number, superseded: number, };

/**
 * How many trials a derived series applies to.
 */
export type Coverage = {
/**
 * Those that have all of its tags.
 */
derived: number,
/**
 * Those that log a tag of its name, which they keep.
 */
logged: number, };

export type Definition = { name: string, expression: string, };

export type DefinitionCheck = { invalidName: string | null, mistake: ShownMistake | null, coverage: Coverage, };

export type Details = { id: string, label: string, kind: "op" | "scope" | "stack",
/**
 * The scopes that must be open for the node to be visible.
 */
ancestors: Array<string>, facts: Array<[string, string]>,
/**
 * What the forward pass raised in it.
 */
error: string | null, source: SourceLine | null, attributes: Array<[string, string]>,
/**
 * The note of each has its shape and element type, as far as they are known.
 */
weights: Neighbours, inputs: Neighbours, outputs: Neighbours, };

export type DetailsRequest = { node: string, run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

export type Diff = {
/**
 * The ids of the two runs.
 */
a: string, b: string, trial: TrialNames,
/**
 * Whether nothing differs.
 */
same: boolean, logged: LoggedByEither, hparams: Array<Setting>,
/**
 * `None` if neither run has a graph.
 */
graph: GraphDiff | null,
/**
 * The tags that both runs have.
 */
tags: Array<TagDiff>, only_in_a: Array<string>, only_in_b: Array<string>, };

export type DiffRequest = { a: string, b: string, };

export type Difference = {
/**
 * `type`, `shape`, `dtype`, `weights`, `inputs`, `position`, `definition`, or an attribute's name.
 */
what: string, a: string | null, b: string | null, };

export type Distance = "cosine" | "euclidean";

/**
 * A file, such as an image or a CSV table.
 */
export type Download = Blob;

export type DrawRequest = { view: GraphView, run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

export type EditRequest = { edits: Array<WorkspaceEdit>,
/**
 * Values that the file must still hold, so that Undo overwrites no later change.
 */
expected?: Array<WorkspaceEdit>, };

export type EditedFigure = { spec: FigureSpec, sources: Array<FigureSource>, };

export type EmbeddingLabels = { count: number, dimensions: number,
/**
 * Most steps of a tag have the same labels.
 */
version: string,
/**
 * Each column's name and cells. Null if the page has them.
 */
columns: Array<[string, Array<string>]> | null,
/**
 * The width and height of each image in the sprite.
 */
thumbnail: [number, number] | null,
/**
 * Why there are no labels, if their file cannot be read.
 */
problem: string | null, };

/**
 * The length of a JSON array of `TraceHeader`, that array, and then each trace's columns.
 */
export type EncodedTraces = ArrayBuffer;

export type ExpressionFunction = { name: string, description: string, };

/**
 * Tags that measure the same quantity at different nodes, sampled at a few steps.
 */
export type Family = {
/**
 * The steps in ascending order, as decimal strings so that JavaScript does not round them.
 */
steps: Array<string>,
/**
 * Each tag's latest value at each step. A histogram's value is its root mean square.
 */
values: Array<[Tag, Array<Float | null>]>, };

export type FamilyRequest = { family: string, histograms: boolean, run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

export type Fate = "added" | "removed" | "changed";

export type FigureFileRequest = { figure: EditedFigure, format: FigureFormat, };

export type FigureFormat = "svg" | "png" | "pdf";

export type FigurePanel = { chart: Chart, yLimits: [number | null, number | null], ignoreOutliers: boolean,
/**
 * Whether the y axis leaves out the heights of a few runs that dwarf the rest.
 */
fitMost: boolean, title: string,
/**
 * A blank label leaves its axis without one.
 */
xLabel: string | null, yLabel: string | null, };

export type FigurePreview = { svg: string,
/**
 * In pixels at 96 dpi.
 */
width: number, height: number, names: Array<LegendName>, defaultLabels: Array<[string, string]>, notes: Array<string>, warnings: Array<string>, missingFont: string | null, };

export type FigureRequest = { chart: Chart, sources: Array<FigureSource>, look: Look, };

/**
 * One line or band of a figure.
 */
export type FigureSource = { name: string, color: string, runs: Array<string>, };

/**
 * Lengths are in pixels at 96 dpi. Whatever is `None` is chosen to suit the panels.
 */
export type FigureSpec = { panels: Array<FigurePanel>, title: string,
/**
 * The user's texts for the legend, each after the key of a [`Name`](super::names::Name).
 */
legend: Array<[string, string]>,
/**
 * Whether it has the type and margins for a paper, rather than those of the page.
 */
print: boolean, width: FigureWidth | null,
/**
 * The height of a row of panels.
 */
height: number | null, perRow: number | null, lines: LineStyles, hideNotes: boolean, hideSuperseded: boolean, };

/**
 * The width of a whole figure.
 */
export type FigureWidth = string;

export type FilterRequest = { rule: string, };

export type FilteredRuns = {
/**
 * The ids of the trials that pass.
 */
runs: Array<RunName>,
/**
 * Why each term that is ignored cannot be applied.
 */
problems: Array<string>, };

export type Finding = { kind: string, severity: Severity,
/**
 * `None` for a path that cannot be read.
 */
run: RunName | null,
/**
 * The name of the trial that `run` is a part of.
 */
trial: string | null, trial_id: RunName | null,
/**
 * As `run` logged it.
 */
tag: Tag | null, step: Step | null, wall_time: WallTime | null,
/**
 * What happened, what usually causes it, and how the run differs from healthy ones.
 */
message: string,
/**
 * The beginning of `message`, which says only what happened.
 */
summary: string,
/**
 * Whether the workspace says that it is no cause for alarm.
 */
expected: boolean,
/**
 * The numbers that the message is based on.
 */
evidence: { [key in string]: Float }, };

export type FindingCounts = { error: number, warning: number, note: number, };

export type Findings = {
/**
 * The most severe first. A long list is cut short.
 */
findings: Array<Finding>, counts: FindingCounts, judged: Array<JudgedAlike>, };

export type FirstScreen = {
/**
 * The tags of each main chart: one tag, or a training tag and then a validation tag.
 */
main: Array<Array<string>>,
/**
 * The tags of the main charts whose lower values are better.
 */
losses: Array<string>,
/**
 * The tags that few trials have. Their charts come after the others.
 */
rare: Array<string>,
/**
 * Speeds, durations and counters.
 */
speed: Array<string>, system: Array<string>,
/**
 * The tags that have a single value in each trial.
 */
constants: Array<string>, };

/**
 * Serializes as a number if it is finite, else as `"NaN"`, `"Infinity"` or `"-Infinity"`.
 */
export type Float = number | "NaN" | "Infinity" | "-Infinity";

export type Found = {
/**
 * The best matches, in order.
 */
matches: Array<Match>, total: number, };

export type GraphChoice = {
/**
 * Such as `graph` or `trace:TAG`, with `@N` if a later graph has replaced this one.
 */
name: string,
/**
 * Changes whenever the drawing would.
 */
version: string, time: WallTime | null, };

export type GraphDiff = {
/**
 * Each op that differs.
 */
changes: Array<Change>,
/**
 * The same changes by module, without those that follow from others.
 */
modules: Array<ModuleChange>, parameters: ParameterCounts,
/**
 * What could not be compared, because the formats differ.
 */
note: string | null,
/**
 * Why the graphs could not be compared.
 */
problem: string | null, };

export type GraphDrawing = { svg: string,
/**
 * The width and the height.
 */
size: [number, number],
/**
 * Each comes before its children. An element's `data-node` is an index into this list.
 */
nodes: Array<GraphNode>,
/**
 * The two ends of each edge, in the order of the SVG's elements.
 */
edges: Array<[string, string]>,
/**
 * The title, then the colour and text of each entry.
 */
legend: [string, Array<[string, string]>], notes: Array<string>, colourings: Array<Colouring>, };

export type GraphNode = { id: string, kind: "op" | "scope" | "stack", parent: string | null, label: string, detail: string, open: boolean,
/**
 * It is open by default.
 */
wrapper: boolean, aside: boolean,
/**
 * It is a box of ops that only make masks, positions or sizes.
 */
auxiliary?: boolean, ops: number, parameters: number,
/**
 * How many of its parameters are not trained.
 */
frozen_parameters?: number,
/**
 * It uses parameters that another node counts.
 */
shared_weights?: boolean,
/**
 * Those of matrix products, convolutions and attention.
 */
multiply_adds?: number,
/**
 * The forward pass never called it.
 */
uncalled?: boolean,
/**
 * What the forward pass raised in it.
 */
error?: string,
/**
 * The line of the user's code that made it.
 */
source?: SourceLine, x: number, y: number, width: number, height: number, };

export type GraphTags = { tags: Array<Placed>, nonFinite: NonFiniteOp | null, };

/**
 * Which graph a request is about.
 */
export type GraphTarget = { run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

/**
 * The user's choices, as node ids. Ids that the graph does not have are ignored.
 */
export type GraphView = {
/**
 * Scopes that are open, provided that their ancestors are.
 */
open: Array<string>,
/**
 * Scopes that are closed, even if they would open by default or with `all`.
 */
closed: Array<string>, all: boolean,
/**
 * Ops that only make masks, positions or sizes are drawn in place, as they are with `all`.
 */
auxiliary: boolean,
/**
 * Nodes that are moved aside if they start in the main graph, and back if they start aside.
 */
moved: Array<string>, colour: Colouring, };

export type Grid = { columns: Array<GridColumn>,
/**
 * For each row and column, the text in each table. It is null where a table lacks the cell.
 */
rows: Array<Array<Array<string | null>>>,
/**
 * How many rows there are before the filter, and after it.
 */
total: number, matching: number,
/**
 * How many matching rows come before this page, and how many a page has.
 */
first: number, pageRows: number,
/**
 * The column by which the rows of two tables were paired. With none, they are paired in order.
 */
pairedBy: string | null, };

export type GridColumn = { name: string, isNumeric: boolean,
/**
 * Whether the two tables differ in it. If they do not, its cells have only one text.
 */
differs: boolean, };

export type GridRequest = { filter: string,
/**
 * The name of the column to sort by. If it is empty, the rows stay as they were logged.
 */
sort: string, descending: boolean,
/**
 * Whether rows that are the same in both tables are left out.
 */
onlyChanges: boolean,
/**
 * From 0. A page past the end gives the last.
 */
page: number, };

export type GroupsRequest = {
/**
 * `seed`, `folder`, `regex:PATTERN` or `hparam:NAME[,NAME]`.
 */
by: string, };

export type HiddenRun = { name: string, note: string | null,
/**
 * The keys of the workspace's `trials` that describe it.
 */
entries: Array<RunName>, };

export type HistogramsRequest = { run: string, tag: string,
/**
 * The first and last step to show.
 */
limits: [number | null, number | null],
/**
 * The lowest and highest value to show. An end that is not given fits the histograms.
 */
values: [number | null, number | null],
/**
 * The maximum number of steps to read. If there are more, they are sampled evenly.
 */
most: number,
/**
 * The number of bins. With 0, only quantiles are returned.
 */
bins: number, };

export type Importance = {
/**
 * The conclusion, in a sentence or two.
 */
summary: string,
/**
 * The settings that matter come first. It is empty if there are too few trials to try.
 */
effects: Array<SettingEffect>,
/**
 * The share of the variation that lies between trials with the same settings, if there are any.
 */
seed_share: number | null,
/**
 * What was left out.
 */
notes: Array<string>, };

export type ImportanceRequest = { table: ResultsRequest, tag: string, };

/**
 * Trials that were judged by the same tags, or not judged for the same reason.
 */
export type JudgedAlike = { names: Array<string>, reason: string | null,
/**
 * The words for each role, and its tags.
 */
roles: Array<[string, Array<string>]>, };

/**
 * The kind of a value, which TensorBoard calls its plugin.
 */
export type Kind = string;

export type LabelsRequest = { embedding: ValueId,
/**
 * The `version` of the labels that the page has.
 */
known: string, };

export type Layout = { categories: Array<Category>,
/**
 * Errors from reading the layouts and from compiling their patterns.
 */
errors: Array<string>, };

export type LayoutChart = { title: string,
/**
 * The scalar tags that the chart's patterns match.
 */
tags: Array<Tag>, margins: Array<Margin>, };

/**
 * A run, a group, a tag that shares its panel, or a part of a trial such as `validation`.
 */
export type LegendName = {
/**
 * A trial's id, which outlasts its name. For the others, the name.
 */
key: string, name: string, };

/**
 * What tells the lines of a figure for print apart.
 */
export type LineStyles = "patterns" | "grey" | "solid";

export type ListedTrace = { name: string, worker: string, time: WallTime,
/**
 * Changes when the file does.
 */
version: string, };

/**
 * In bytes.
 */
export type Loading = { done: number, total: number, };

/**
 * What at least one of the two runs logged. Where neither did, there was nothing to compare.
 */
export type LoggedByEither = { hparams: boolean,
/**
 * A graph that is made from the names of tags does not count.
 */
graph: boolean, };

export type LoggedTableRequest = { table: ValueId,
/**
 * The table to show beside it.
 */
other: ValueId | null, grid: GridRequest, };

/**
 * The options of a figure that is one chart in the style of the page.
 */
export type Look = { yLimits: [number | null, number | null], fitMost: boolean, hideSuperseded: boolean,
/**
 * The offset of the user's time zone from UTC, in seconds.
 */
utcOffset: number, };

/**
 * The tags of a line, and of the band around it.
 */
export type Margin = { value: string, lower: string, upper: string, };

export type Marks = {
/**
 * The keys of the workspace's `trials` that describe it.
 */
entries: Array<RunName>,
/**
 * Those entries as one.
 */
merged: TrialEntry, };

export type Match = {
/**
 * The node to select. For an embedded op, this is the node in which it is embedded.
 */
id: string, name: string, label: string,
/**
 * An op's type, or a module's class.
 */
class: string, };

/**
 * A run's values of one tag, in the order of writing.
 */
export type MediaSteps = {
/**
 * Exact digits.
 */
steps: Array<string>, times: Array<WallTime>, keys: Array<string>,
/**
 * How many images or clips each holds.
 */
samples: Array<number>,
/**
 * The indexes of the values that a restart superseded.
 */
superseded: Array<number>, };

/**
 * An image or a clip is sent as its bytes, and the other kinds as JSON.
 */
export type MediaValue = Download | TextValue | PlainText | PrCurve | PackedMesh;

/**
 * One line of a comparison: a change to a module, or the same change to several.
 */
export type ModuleChange = { change: Fate,
/**
 * Such as `h.[0-11].mlp.c_fc`.
 */
name: string,
/**
 * Each module that `name` stands for.
 */
names: Array<string>,
/**
 * Such as `3072 → 2048 outputs, 9.4 M fewer parameters`.
 */
summary: string,
/**
 * How many more parameters these modules have.
 */
parameters: number,
/**
 * Whether it serves training or saving.
 */
housekeeping: boolean,
/**
 * The first module's node in the merged graph. That is visible when the `ancestors` are open.
 */
node: string, ancestors: Array<string>, };

export type NeighborsRequest = { embedding: ValueId, point: number, distance: Distance, };

export type Neighbour = {
/**
 * The neighbour's node. It is missing if the neighbour is embedded in this node.
 */
id: string | null, name: string,
/**
 * An embedded op's value, or else the shape and element type of the tensor.
 */
note: string, control: boolean, };

export type Neighbours = { shown: Array<Neighbour>, total: number, };

/**
 * The request of a route that takes no parameters.
 */
export type NoParameters = Record<symbol, never>;

/**
 * The op that first gave a value that is not finite.
 */
export type NonFiniteOp = { op: string, node: string, ancestors: Array<string>,
/**
 * Exact digits.
 */
step: string, };

export type Outcome = { last: Float, last_step: Step, best: Float, best_step: Step, points: number, };

/**
 * Every run, or the runs that changed since a cursor.
 */
export type Overview = { cursor: string,
/**
 * Whether `runs` lists every run, so that the others are gone.
 */
complete: boolean,
/**
 * The server's clock, in Unix seconds.
 */
now: number, logdirs: Array<string>,
/**
 * Null once everything found so far has been read.
 */
loading: Loading | null,
/**
 * The first few of `problemCount`.
 */
problems: Array<Problem>, problemCount: number,
/**
 * Lists of scalar tags. Runs with the same tags share one list.
 */
tagSets: Array<Array<Tag>>,
/**
 * For each of `tagSets`, the tags of the other kinds.
 */
mediaSets: Array<{ [key in string]: Array<Tag> }>, undrawn: Array<UndrawnKind>,
/**
 * Absent if it has not changed.
 */
firstScreen?: FirstScreen, runs: Array<RunOverview>,
/**
 * Null if it has not changed.
 */
workspace: WorkspaceOverview | null, };

export type OverviewRequest = {
/**
 * The `cursor` of the last answer, or empty to get every run.
 */
since: string, };

/**
 * The lists are in Base64.
 */
export type PackedMesh = {
/**
 * How many meshes the step has.
 */
batch: number,
/**
 * Three 32-bit floats for each vertex.
 */
vertices: string,
/**
 * Three bytes for each vertex, or none.
 */
colors: string,
/**
 * Three 32-bit indexes for each triangle.
 */
faces: string, };

/**
 * A count is 0 if the graph does not give the sizes of its weights.
 */
export type ParameterCounts = { a: number, b: number, };

export type Placed = { tag: Tag, kind: "scalars" | "histograms", node: string,
/**
 * The ids of the node's ancestors, from its parent outwards.
 */
ancestors: Array<string>,
/**
 * The tag with `*` in place of the node's name. Tags that measure the same thing share it.
 */
family: string | null, };

/**
 * One string is a table with one cell.
 */
export type PlainText = {
/**
 * The number of dimensions. Above 2, `rows` is only the first table.
 */
rank: number, rows: Array<Array<string>>,
/**
 * The size of the whole text in bytes, if this is only its start.
 */
whole?: number, };

export type PointsRequest = { tags: Array<string>, aliases?: Array<string>,
/**
 * The trials of each line or band.
 */
sources: Array<Array<string>>, combine: Combine, };

/**
 * Each list has an entry for each threshold.
 */
export type PrCurve = { thresholds: Array<number>, precision: Array<Float>, recall: Array<Float>, true_positives: Array<number>, false_positives: Array<number>, true_negatives: Array<number>, false_negatives: Array<number>, };

export type PrintedCell = { text: string, deviation: string | null,
/**
 * How many results the mean has, if some of the row's trials have none.
 */
n: number | null, is_best: boolean, symbols: string, };

export type PrintedColumn = {
/**
 * The name to sort it by.
 */
key: string, title: string, is_result: boolean, better: Better | null,
/**
 * Symbols that hold for all its values.
 */
symbols: string, cells: Array<PrintedCell>, };

export type PrintedTable = {
/**
 * What the numbers are.
 */
caption: string, columns: Array<PrintedColumn>,
/**
 * What each symbol means.
 */
notes: Array<string>, };

/**
 * A damaged range of a file, or a whole file or folder that fails.
 */
export type Problem = {
/**
 * An absolute path.
 */
file: string,
/**
 * Where the damage begins, and how much was skipped. Both are 0 for a path that fails.
 */
offset: number, bytes: number,
/**
 * Written to follow the path and a colon.
 */
message: string,
/**
 * The run that is damaged, or `None` for a path that fails.
 */
run: RunName | null, };

export type ProfileComparison = {
/**
 * The whole step, and then its phases.
 */
step: Array<TimeChange>,
/**
 * By self time, with what got slower first.
 */
modules: Array<TimeChange>, ops: Array<TimeChange>,
/**
 * Whether the times of modules and ops are the device's.
 */
onDevice: boolean,
/**
 * Whether the traces were taken with like settings. If not, only what both measure is compared.
 */
areAlike: boolean,
/**
 * How many steps each trace has.
 */
stepCounts: [number, number], };

/**
 * Pairs are the CPU's and the device's.
 */
export type ProfileRow = { name: string,
/**
 * A module's class, or `kernel` for what ran on a device.
 */
detail: string,
/**
 * For a module, how many others it lies in.
 */
depth: number, calls: number,
/**
 * Without what it calls.
 */
own: [number, number], total: [number, number],
/**
 * For a module, the part of `total` that the backward pass takes.
 */
backward: [number, number],
/**
 * For an op, the bytes that it allocated less those that it freed. For a module, those that it
 * allocated, all in the first place.
 */
ownMemory: [number, number], memory: [number, number], };

export type ProfileSummary = {
/**
 * An even sample, if there are very many.
 */
steps: Array<ProfiledStep>, stepCount: number, duration: number, hasDevice: boolean, hasMemory: boolean,
/**
 * The costliest first.
 */
ops: Array<ProfileRow>,
/**
 * Each is followed by those that it calls.
 */
modules: Array<ProfileRow>, notes: Array<string>, };

export type ProfiledStep = {
/**
 * Null if the trace marks no steps.
 */
number: number | null,
/**
 * From the start of the trace.
 */
start: number, duration: number,
/**
 * Waiting for data, forward, backward, the optimizer, and the rest. They add up to `duration`.
 */
phases: [number, number, number, number, number],
/**
 * How long any kernel was running.
 */
device: number, };

export type Projection = {
/**
 * Two 32-bit floats for each point, in Base64. It is empty until t-SNE has a first layout.
 */
points: string,
/**
 * For PCA, the share of the variance that the plane holds.
 */
explained: number | null,
/**
 * Set while t-SNE is at work.
 */
progress: ProjectionProgress | null,
/**
 * False if no point is known to be in both steps, or the other step cannot be read.
 */
isAligned: boolean, };

export type ProjectionProgress = { stage: string,
/**
 * From 0 to 1, within the stage.
 */
done: number, };

export type ProjectionRequest = { embedding: ValueId,
/**
 * The step to align it with.
 */
reference: ValueId,
/**
 * Null for PCA.
 */
tsne: TsneSettings | null, };

export type ReportChart = { title: string, chart: Chart, look: Look,
/**
 * Whether it is kept before all others if there are too many.
 */
pinned: boolean, };

export type ReportGroup = { name: string, color: string,
/**
 * Indexes into `runs`.
 */
runs: Array<number>, };

export type ReportMedia = { kind: Kind, tag: string,
/**
 * The slider's step, in digits. The default is each run's last step.
 */
step?: string,
/**
 * Which of the values of that step, from 0.
 */
repeat?: number, };

export type ReportRequest = { runs: Array<string>, tags?: Array<string>, smoothing?: Smoothing,
/**
 * It replaces `tags` and `smoothing`.
 */
view?: ReportView, };

export type ReportRow = { id: string, name: string,
/**
 * The last, lowest and highest value of each metric.
 */
results: Array<string>, settings: Array<string>, };

/**
 * A table whose rows are chosen and sorted, and whose cells are written out.
 */
export type ReportTable = {
/**
 * How the rows were filtered and sorted.
 */
note: string, metrics: Array<string>,
/**
 * The whole name and the short name of each.
 */
settings: Array<[string, string]>, rows: Array<ReportRow>, };

/**
 * What the page shows.
 */
export type ReportView = {
/**
 * One for each of `runs`.
 */
colors: Array<string>,
/**
 * Null if the runs are not grouped.
 */
groups: Array<ReportGroup> | null, charts: Array<ReportChart>, media: Array<ReportMedia>, table: ReportTable, leftOut: Array<string>, };

export type ResultsAnswer = { table: PrintedTable,
/**
 * For each row, the id of its first trial.
 */
ids: Array<RunName>,
/**
 * What each row and each column is called unless the user names it.
 */
rows: Array<LegendName>, columns: Array<LegendName>,
/**
 * The settings and tags that can be chosen as columns.
 */
settings: Array<string>, tags: Array<string>,
/**
 * The tags at whose best step a user may want the results.
 */
anchors: Array<string>,
/**
 * Why each part of the request that is ignored cannot be applied.
 */
problems: Array<string>, };

export type ResultsFileRequest = { table: ResultsRequest, format: TableFormat, };

export type ResultsRequest = {
/**
 * The ids of the selected trials.
 */
runs: Array<string>,
/**
 * The table's keys in the page's address, as a saved view holds them.
 */
fields: { [key in string]: string }, };

export type Ridge = {
/**
 * The step as a decimal string, so that JavaScript does not round it.
 */
step: string, time: WallTime, count: Float,
/**
 * `None` if the histogram is empty.
 */
quantiles: [number, number, number, number, number, number, number, number, number] | null,
/**
 * The fraction of the values in each bin. The first and last entries are the fractions to the
 * left and right of the grid.
 */
shares: Array<number>, };

export type Ridges = {
/**
 * How many histograms lie within the limits.
 */
total: number,
/**
 * The ends of the grid, or `None` if every histogram is empty.
 */
range: [number, number] | null, ridges: Array<Ridge>,
/**
 * The first read error. Histograms that could not be read are omitted.
 */
error: string | null, };

export type Role = "line" | "superseded" | "aggregate" | "flaws";

export type RunFacts = {
/**
 * The name that the tracker gave it, which need not be unique.
 */
tracker_name?: string, tracker_id?: string,
/**
 * The name of the trial that it is nested in.
 */
parent?: string, group?: string, tags?: Array<string>, notes?: string, total_steps?: Step, summary?: { [key in string]: string | number | boolean }, };

export type RunGroup = { name: string, color: string,
/**
 * The ids of its trials.
 */
runs: Array<RunName>, };

export type RunMember = { id: RunName, role: "launch" | "split" | "scalars" | "results" | "logger" | "attachments", format: string, };

/**
 * A run's id: its path, relative to the logdir.
 */
export type RunName = string;

export type RunOverview = { id: RunName,
/**
 * The trial's name, if it differs from the id.
 */
label?: string,
/**
 * The name that it had before the user renamed it.
 */
automaticName?: string,
/**
 * The folders that it is made of, unless that is only the folder `id`.
 */
members?: Array<RunMember>,
/**
 * Changes whenever anything in the run does.
 */
revision: number, color: string,
/**
 * An index into `tagSets` and `mediaSets`, or null if the run's tags have not changed.
 */
tags: number | null,
/**
 * How many graphs the run has.
 */
graphs: number,
/**
 * Set if it is a model file, and not a training.
 */
model?: boolean,
/**
 * The latest step, as exact digits.
 */
step: string | null,
/**
 * When the run last logged.
 */
time: WallTime | null,
/**
 * Until when the run counts as live if it logs nothing more, on the server's clock.
 */
liveUntil: number,
/**
 * Whether its files cannot be read now, so that what is shown may be old.
 */
stale: boolean,
/**
 * Set unless all its runs are made of event files.
 */
tracked?: Tracked,
/**
 * Set if the workspace says anything about it.
 */
marks?: Marks, };

/**
 * How a run ended, if its log says so, or why the log does not say.
 */
export type RunStatus = "finished" | "failed" | "killed" | "running" | "died";

export type SearchRequest = { text: string, run: string,
/**
 * The name of a `GraphChoice`. If the run has no graph of that name, its first is used.
 */
graph?: string,
/**
 * Another run. The two runs' first graphs are drawn as one, with the changes marked.
 */
against?: string | null,
/**
 * The name of one of the run's traces, whose costs the graph then has. Any other name stands for
 * the latest. A trace is read only if this is given, since that can take seconds.
 */
profile?: string | null, };

/**
 * The data of one server-sent event.
 */
export type ServerEvent = "changed" | "alive";

/**
 * A hyperparameter that differs. `a` or `b` is absent if that run lacks the hyperparameter.
 */
export type Setting = { name: string, a?: string | number | boolean | null, b?: string | number | boolean | null, };

export type SettingEffect = { setting: string,
/**
 * The share of the variation in the ranks of the results that it explains.
 */
share: number,
/**
 * Whether it explains more than chance would.
 */
is_clear: boolean,
/**
 * Settings that change with it, so that the effect may be theirs.
 */
confounded: Array<string>,
/**
 * Settings on which its effect depends.
 */
interacts: Array<string>, };

export type Severity = "error" | "warning" | "note";

export type ShownMistake = { message: string,
/**
 * The expression before the mistake, within it, and after it.
 */
pieces: Array<string>, };

export type Smoothing = "none" | { "weight": number } | { "window": number };

/**
 * How a trace's exponential smoothing depends on the chart's other lines. All are distances in
 * steps. With these, the page can tell which traces a longer or shorter chart changes.
 */
export type SmoothingBasis = {
/**
 * The range of steps of the chart's longest line, which the trace was smoothed for.
 */
longestRange: number,
/**
 * The range of steps of the trace's own longest line.
 */
ownRange: number,
/**
 * Any `longest_range` up to this gives the same values.
 */
sameUpTo: number, };

/**
 * The line of the user's code that made an op.
 */
export type SourceLine = { file: string, line: number,
/**
 * Empty if the file could not be read.
 */
code: string, };

export type SpanKind = "data" | "forward" | "backward" | "optimizer" | "module" | "kernel" | "python" | "other";

export type SpansRequest = { trace: TraceId, view: TimelineRequest, };

export type Step = number;

export type StepsRequest = { kind: Kind, tag: string, runs: Array<string>, };

export type SummaryRequest = { trace: TraceId,
/**
 * Null for the whole trace.
 */
step: number | null, };

export type Table = {
/**
 * The names of the trials' settings and `facts`, as far as they are sent.
 */
hparams: Array<string>,
/**
 * The first names of the `leftOutCount` others.
 */
leftOut: Array<string>, leftOutCount: number,
/**
 * What trackers record besides settings, such as `run.status`.
 */
facts: Array<string>,
/**
 * The tags that can be chosen as result columns. `chosen` lists those that are.
 */
metrics: Array<string>, chosen: Array<string>, rows: Array<TableRow>, };

export type TableFormat = "text" | "csv" | "json" | "markdown" | "latex";

export type TableRequest = {
/**
 * If it is empty, tags that look like results are chosen.
 */
metrics: Array<string>,
/**
 * Settings that must not be left out.
 */
wanted?: Array<string>,
/**
 * Asks for every setting, for a download.
 */
whole?: boolean, };

export type TableRow = { id: RunName, name: string,
/**
 * Null where the trial lacks the setting. A logged null, a list and an integer that JavaScript
 * would round are strings.
 */
hparams: Array<string | number | boolean | null>,
/**
 * The last, lowest and highest value of each chosen tag.
 */
results: Array<Float | null>, };

/**
 * The name that a value was logged under. It may be any text.
 */
export type Tag = string;

export type TagDiff = { tag: string,
/**
 * The tag in the second run, if another tool spelt it differently there.
 */
tag_in_b?: string, a: Outcome, b: Outcome, best_is: BestIs,
/**
 * Whether all steps and values are equal.
 */
same: boolean,
/**
 * The step at which the main gap between the curves starts. `None` if they differ only by
 * noise over the steps that both cover, or if either has only one step.
 */
parts_at: Step | null, };

/**
 * What a tag measures, where its name does not say.
 */
export type TagEntry = { role: TagRole | null, better: Better | null, held_out: boolean | null, };

export type TagRole = "loss" | "metric" | "other";

export type TextValue = { html: string,
/**
 * The size of the whole text in bytes, if this is only its start.
 */
whole?: number, };

export type TimeChange = { name: string, times: [number, number], };

export type Timeline = {
/**
 * Each name, and what to colour it as.
 */
names: Array<[string, SpanKind]>, threads: Array<TimelineThread>, hasPython: boolean,
/**
 * How many of the least busy threads are left out.
 */
leftOut: number, };

export type TimelineRequest = {
/**
 * From the start of the trace.
 */
range: [number, number],
/**
 * In pixels.
 */
width: number,
/**
 * Whether calls of Python functions are shown.
 */
python: boolean, };

export type TimelineThread = { name: string,
/**
 * How many rows it has in the whole trace.
 */
rows: number,
/**
 * Each span's row, start, duration, index of the name, and how many spans it stands for.
 */
spans: Array<[number, number, number, number, number]>, };

export type TraceHeader = { source: number, tag: number, part?: string, role: Role, writer: number | null, writers: number, breaks: Array<number>, restarts: Array<number>, counts: Counts, start: number, smoothing?: SmoothingBasis, advice?: AxisAdvice, declaredAxis?: XAxis, length: number,
/**
 * Each column's name and type.
 */
columns: Array<[string, ColumnType]>, };

export type TraceId = { run: string,
/**
 * If the run has no trace of this name, its latest is used.
 */
name: string, };

export type TraceListRequest = { run: string, };

export type TracesRequest = { chart: Chart,
/**
 * The trials of each line or band.
 */
sources: Array<Array<string>>,
/**
 * More sources of the chart, which count only for its longest range of steps.
 */
others?: Array<Array<string>>, };

export type Tracked = { formats: Array<string>, ending: RunStatus | null,
/**
 * If it has no ending: when it counts as dead if it logs nothing more.
 */
diesAt: number | null, facts: RunFacts, };

export type TrialEntry = { name: string | null, note: string | null, labels: Array<string>, star: boolean,
/**
 * As `#rrggbb`.
 */
color: string | null, hidden: boolean,
/**
 * The id of the trial that this one continues.
 */
join: string | null,
/**
 * Whether it is kept from joining others by the usual rules.
 */
apart: boolean,
/**
 * The findings that are no cause for alarm, as `KIND` or `KIND:TAG`.
 */
expected: Array<string>, };

export type TrialNames = { a: string, b: string, };

export type TsneSettings = { distance: Distance, perplexity: number, };

/**
 * A kind of data that the page cannot show.
 */
export type UndrawnKind = { kind: string, runs: number,
/**
 * The first few of `tagCount`.
 */
tags: Array<Tag>, tagCount: number, };

/**
 * One value of a kind that the route implies.
 */
export type ValueId = { run: string, tag: string,
/**
 * One of the `keys` of `MediaSteps`.
 */
key: string, };

export type ValueRequest = { kind: Kind, run: string, tag: string,
/**
 * One of the `keys` of `MediaSteps`.
 */
key: string,
/**
 * Which of the step's images, clips or meshes. The default is the first.
 */
sample?: number,
/**
 * Whether a text is sent as it was logged, and not as HTML.
 */
plain?: boolean,
/**
 * Whether a text is sent whole, as a file to save.
 */
download?: boolean, };

/**
 * Unix seconds by the writer's clock. It is kept as written, so it may not be finite.
 */
export type WallTime = number | "NaN" | "Infinity" | "-Infinity";

/**
 * One weight. `min`, `max` and `mean` are of its finite values, and missing if it has none.
 */
export type WeightStatistics = { name: string, shape: string, dtype: string, min: number | null, max: number | null, mean: number | null, nans: number, infinities: number,
/**
 * A sentence that says why the values could not be read.
 */
problem: string | null, };

export type Workspace = {
/**
 * By the id of the trial, or of any of its runs.
 */
trials: { [key in string]: TrialEntry },
/**
 * For a tag, the other spellings that count as it.
 */
aliases: { [key in string]: Array<string> },
/**
 * The expression of each derived series.
 */
derived: { [key in string]: string }, tags: { [key in string]: TagEntry }, views: { [key in string]: { [key in string]: string } }, };

/**
 * Sets one key, or removes it if the value is null.
 */
export type WorkspaceEdit = { path: Array<string>, value: unknown, };

/**
 * What pages know of the workspace.
 */
export type WorkspaceOverview = { contents: Workspace, file: WorkspaceStatus,
/**
 * The trials that the overview leaves out.
 */
hidden: Array<HiddenRun>,
/**
 * Why the workspace may not be changed, if it may not.
 */
readOnly: string | null, };

/**
 * Where the workspace is kept, and whether that file can be used.
 */
export type WorkspaceStatus = {
/**
 * The file need not exist.
 */
path: string,
/**
 * Written to follow the path and a colon.
 */
problem: string | null,
/**
 * Names the keys that look misspelt. The file is used and saved all the same.
 */
warning: string | null,
/**
 * Whether the file is in the user's data folder, and the logdir could hold it.
 */
canMove: boolean, };

export type XAxis = "step" | "relative" | "wall" | "index" | `tag:${string}`;
