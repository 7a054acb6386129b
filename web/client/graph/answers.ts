/** What the routes under `api/graph/` answer. */

export interface Choice {
  /** `graph`, `trace:TAG` or `keras:TAG`, with `@N` if a later one has replaced it. */
  name: string;
  /** Changes whenever what would be drawn does. */
  version: string;
  /** In seconds since 1970. */
  time: number | string;
}

/** In the graph's space, unless a name says that it is on the screen. */
export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface GraphNode extends Box {
  id: string;
  kind: "op" | "scope" | "stack";
  parent: string | null;
  label: string;
  detail: string;
  open: boolean;
  /** It opens by itself. */
  wrapper: boolean;
  aside: boolean;
  ops: number;
  parameters: number;
}

/** A node, with all that must be open to see it, from its parent outwards. */
export interface Place {
  node: string;
  ancestors: string[];
}

export type Ends = [from: string, to: string];

export const COLOURINGS = {
  structure: "Structure",
  "op-type": "Op type",
  device: "Device",
  parameters: "Parameters",
  time: "Time",
  memory: "Memory",
};

export type Colouring = keyof typeof COLOURINGS;

export interface Drawing {
  svg: string;
  size: [width: number, height: number];
  /** Each before its children. An element's `data-node` is an index into this. */
  nodes: GraphNode[];
  /** In the order of their elements. */
  edges: Ends[];
  legend: [title: string, entries: [colour: string, text: string][]];
  notes: string[];
  colourings: Colouring[];
}

export interface Neighbours {
  shown: { id: string | null; name: string; note: string; control: boolean }[];
  total: number;
}

export interface Details {
  id: string;
  label: string;
  kind: GraphNode["kind"];
  ancestors: string[];
  facts: [string, string][];
  attributes: [string, string][];
  inputs: Neighbours;
  outputs: Neighbours;
}

export interface Connections {
  edges: [...Ends, control: boolean][];
  upstream: Ends[];
  downstream: Ends[];
}

export interface Found {
  matches: { id: string; name: string; label: string; class: string }[];
  total: number;
}
