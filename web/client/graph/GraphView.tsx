import "./graph.css";
import { useComputed } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { ErrorNotice } from "../ui/errors";
import { jumpTo } from "./actions";
import { Canvas } from "./Canvas";
import { Minimap } from "./Minimap";
import { FamilyBar, NonFiniteNote } from "./overlay/controls";
import { familyResult } from "./overlay/family";
import { sparklinesResult } from "./overlay/sparklines";
import { tagsResult } from "./overlay/tags";
import { Panel } from "./Panel";
import {
  choices,
  connections,
  details,
  drawing,
  drawn,
  run,
  searchResults,
  startLoading,
} from "./state";
import { Toolbar } from "./Toolbar";

export function GraphView() {
  useLayoutEffect(startLoading, []);
  if (useComputed(() => run.value === undefined).value) {
    return (
      <p class="notice">
        No run has logged a graph. PyTorch logs one with{" "}
        <code>writer.add_graph(model, inputs)</code>, and Keras with its <code>TensorBoard</code>{" "}
        callback. A model file in a run's folder, such as <code>model.onnx</code>, is drawn too.
      </p>
    );
  }
  return (
    <>
      <Toolbar />
      <FamilyBar />
      <NonFiniteNote />
      <FailureNote />
      <PartialError />
      <div class="graph-body">
        <GraphFrame />
        <Panel />
      </div>
    </>
  );
}

export function GraphFrame() {
  return (
    <div class="graph-frame">
      <Canvas />
      <Minimap />
      <Message />
    </div>
  );
}

/** Leads to where a recorded forward pass failed, which may be outside the window. */
function FailureNote() {
  const failed = drawing.value?.nodes.find((node) => node.error !== undefined && !node.open);
  if (!failed) return null;
  return (
    <div class="banner">
      The forward pass failed in{" "}
      <button type="button" class="link" onClick={() => jumpTo(failed.id)}>
        {failed.id}
      </button>
      , so the graph ends there.
    </div>
  );
}

/** Reports an error in anything that is loaded to go with the drawing. */
function PartialError() {
  const error = useComputed(() => {
    if (!drawing.value) return undefined;
    const results = [choices, details, connections, searchResults].map(({ result }) => result);
    return [...results, tagsResult, familyResult, sparklinesResult].find(({ value }) => value.error)
      ?.value.error;
  }).value;
  return error ? (
    <div class="banner" role="alert">
      A part of this view cannot be shown: {error}. The page will try again.
    </div>
  ) : null;
}

/** Shown in place of the drawing, or over an old drawing. */
function Message() {
  if (drawn.loading.value) return <p class="graph-message graph-waiting">Drawing…</p>;
  const error = drawn.error.value ?? (drawing.value ? undefined : choices.error.value);
  if (error) {
    return (
      <div class="graph-message graph-error" role="alert">
        <ErrorNotice error={error} />
      </div>
    );
  }
  return drawing.value?.nodes.length === 0 ? (
    <p class="graph-message">The graph has no nodes.</p>
  ) : null;
}
