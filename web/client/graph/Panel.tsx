import { Fragment } from "preact";
import type { Details, GraphDrawing, Neighbours, SourceLine } from "../api/generated";
import { IconButton } from "../ui/Icon";
import { withCommas } from "../ui/names";
import { jumpTo, moveAsideOrBack, toggle } from "./actions";
import { SHORTCUTS } from "./keys";
import { NodeCards } from "./overlay/controls";
import { colouringFamily } from "./overlay/family";
import { details, drawing, nodesById, run, selected, tracing } from "./state";
import { Weights } from "./Weights";

/** The side panel: details of the selected node, or else a summary of the graph. */
export function Panel() {
  const node = selected.value === "" ? undefined : details.answer.value;
  return (
    <aside class="graph-panel" aria-label="Details" aria-live="polite">
      {node ? (
        <NodeDetails details={node} />
      ) : (
        drawing.value && <Overview drawing={drawing.value} />
      )}
    </aside>
  );
}

function Table({ title, rows }: { title?: string; rows: readonly (readonly [string, string])[] }) {
  if (rows.length === 0) return null;
  return (
    <section>
      {title && <h3>{title}</h3>}
      <dl>
        {rows.map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
      </dl>
    </section>
  );
}

function Overview({ drawing }: { drawing: GraphDrawing }) {
  const top = drawing.nodes.filter((node) => node.parent === null);
  const total = (key: "ops" | "parameters" | "frozen_parameters" | "multiply_adds") =>
    top.reduce((sum, node) => sum + (node[key] ?? 0), 0);
  const frozen = total("frozen_parameters");
  const totals = [
    ["Nodes", total("ops")],
    ["Parameters", total("parameters")],
    ["Trainable", frozen > 0 ? total("parameters") - frozen : 0],
    ["Frozen", frozen],
    ["Multiply-adds", total("multiply_adds")],
  ] as const;
  const rows = totals
    .filter(([, sum]) => sum > 0)
    .map(([name, sum]) => [name, withCommas(sum)] as const);
  return (
    <>
      <section>
        <h2>{run.value === "." ? "Graph" : run.value}</h2>
        <p class="muted">Click a node for its details. Double-click a scope to open or close it.</p>
      </section>
      <Table rows={rows} />
      {drawing.notes.length > 0 && (
        <section class="graph-notes">
          {drawing.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </section>
      )}
      <Legend />
      <Table title="Keys" rows={SHORTCUTS} />
    </>
  );
}

export function Legend() {
  const [title, entries] = drawing.value?.legend ?? ["", []];
  if (entries.length === 0 || colouringFamily.value) return null;
  return (
    <section class="graph-legend">
      <h3>{title}</h3>
      {entries.map(([colour, text]) => (
        <div key={colour}>
          <i style={{ background: colour }} />
          <span class="clip" title={text}>
            {text}
          </span>
        </div>
      ))}
    </section>
  );
}

function NodeDetails({ details }: { details: Details }) {
  const node = nodesById.value.get(details.id);
  return (
    <>
      <section>
        <header>
          <h2>{details.label}</h2>
          <IconButton
            icon="close"
            label="Clear the selection"
            onClick={() => {
              selected.value = "";
            }}
          />
        </header>
        {details.id !== details.label && <p class="muted">{details.id}</p>}
        <div class="graph-actions">
          {!node && (
            <button type="button" class="button" onClick={() => jumpTo(details.id)}>
              Show
            </button>
          )}
          {node && node.kind !== "op" && (
            <button type="button" class="button" onClick={() => toggle(node)}>
              {node.open ? "Close" : "Open"}
            </button>
          )}
          <button
            type="button"
            class="button"
            aria-pressed={tracing.value}
            title="Highlight everything upstream and downstream of this node"
            onClick={() => {
              tracing.value = !tracing.value;
            }}
          >
            Trace
          </button>
          {node && (
            <button type="button" class="button" onClick={() => moveAsideOrBack(node)}>
              {node.aside ? "Move back" : "Move aside"}
            </button>
          )}
        </div>
      </section>
      {details.error !== null && (
        <section class="graph-raised" aria-label="Error">
          <h3>The forward pass failed here</h3>
          <p>{details.error}</p>
        </section>
      )}
      <Table rows={details.facts} />
      {details.source && <Source {...details.source} />}
      <NeighbourList title="Weights" list={details.weights} />
      <Weights node={details.id} />
      <NeighbourList title="Inputs" list={details.inputs} />
      <NeighbourList title="Outputs" list={details.outputs} />
      <NodeCards key={details.id} id={details.id} />
      <Table title="Attributes" rows={details.attributes} />
      <Legend />
    </>
  );
}

function Source({ file, line, code }: SourceLine) {
  return (
    <section class="graph-source" aria-label="Source">
      <h3>Source</h3>
      <p class="muted">
        {file}:{line}
      </p>
      {code !== "" && <code>{code}</code>}
    </section>
  );
}

/** Lets a long shape wrap between its sizes. */
function breakable(shape: string) {
  return shape.split(/(?<=×)/).flatMap((size) => [size, <wbr />]);
}

function NeighbourList({ title, list }: { title: string; list: Neighbours }) {
  if (list.total === 0) return null;
  return (
    <section class="graph-neighbours" aria-label={title}>
      <h3>
        {title} <span class="muted">{withCommas(list.total)}</span>
      </h3>
      <ul>
        {list.shown.map(({ id, name, note, control }, index) => (
          <li key={index} title={name}>
            {id === null ? (
              <span>
                <bdi>{name}</bdi>
              </span>
            ) : (
              <button type="button" class="link" onClick={() => jumpTo(id)}>
                <bdi>{name}</bdi>
              </button>
            )}
            <small class="muted">{control ? "control" : breakable(note)}</small>
          </li>
        ))}
      </ul>
      {list.total > list.shown.length && (
        <p class="muted">The first {list.shown.length} are listed.</p>
      )}
    </section>
  );
}
