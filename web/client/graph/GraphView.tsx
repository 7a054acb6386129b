import "./graph.css";
import { useComputed } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { Canvas } from "./Canvas";
import { Minimap } from "./Minimap";
import { FamilyBar, NonFiniteNote } from "./overlay/controls";
import { Panel } from "./Panel";
import { drawing, drawn, followServer, run, waiting } from "./state";
import { Toolbar } from "./Toolbar";

export function GraphView() {
  useLayoutEffect(followServer, []);
  if (useComputed(() => run.value === undefined).value) {
    return (
      <p class="notice">
        No run has logged a graph. PyTorch logs one with{" "}
        <code>writer.add_graph(model, inputs)</code>, and Keras with its <code>TensorBoard</code>{" "}
        callback.
      </p>
    );
  }
  return (
    <>
      <Toolbar />
      <FamilyBar />
      <NonFiniteNote />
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

/** What stands in place of a drawing, or over an old one. */
function Message() {
  if (waiting.value) return <p class="graph-message graph-waiting">Drawing…</p>;
  if (drawn.value && "error" in drawn.value) {
    return (
      <p class="graph-message" role="alert">
        Nothing is drawn: {drawn.value.error}
      </p>
    );
  }
  return drawing.value?.nodes.length === 0 ? (
    <p class="graph-message">The graph has no nodes.</p>
  ) : null;
}
