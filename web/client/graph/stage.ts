/** Inserts the server's SVG into the page, animates between drawings, and marks the selection. */

import type { Connections, GraphDrawing, GraphNode } from "../api/generated";
import type { CameraIntent } from "./actions";
import {
  alignPoint,
  bringIntoView,
  type Camera,
  camera,
  canvasSize,
  graphSize,
  refit,
  start,
  toGraph,
  toScreen,
} from "./camera";
import type { Box } from "./geometry";
import { showSvg } from "./patch";

const MOTION = { duration: 240, easing: "cubic-bezier(.2, .7, .3, 1)" };
/** With more nodes than this on the screen, a change is not animated. */
const MAX_ANIMATED = 250;
/** The height of an open scope's title. */
const TITLE_HEIGHT = 28;
const MARKS = ["selected", "joined", "upstream", "downstream"];

type Ends = [from: string, to: string];

const edgeKey = ([from, to]: Ends | [...Ends, boolean]) => `${from.length}:${from}${to}`;

export class Stage {
  readonly svg: SVGSVGElement;
  readonly nodes = new Map<string, { node: GraphNode; element: SVGGElement }>();
  /** An edge's stroke, and its label if it has one. */
  private readonly edges = new Map<string, Element[]>();
  private marked: Element[] = [];
  private readonly revealed = document.createElementNS("http://www.w3.org/2000/svg", "g");

  /** The server has escaped every name in the SVG. */
  constructor(
    holder: HTMLElement,
    private readonly drawing: GraphDrawing,
  ) {
    this.svg = showSvg(holder, drawing.svg);
    for (const element of this.svg.querySelectorAll<SVGGElement>(".node")) {
      const node = drawing.nodes[Number(element.dataset.node)];
      if (node) this.nodes.set(node.id, { node, element });
    }
    const strokes = [...this.svg.querySelectorAll(".edge")].map((stroke) => [stroke]);
    for (const label of this.svg.querySelectorAll<SVGGElement>("[data-edge]")) {
      strokes[Number(label.dataset.edge)]?.push(label);
    }
    for (const [index, ends] of drawing.edges.entries())
      this.edges.set(edgeKey(ends), strokes[index] ?? []);
    this.revealed.classList.add("revealed");
    this.svg.querySelector(".nodes")?.before(this.revealed);
  }

  /** Moves the camera for this drawing. `previous` is the last drawing of the same graph. */
  enter(previous: Stage | undefined, intent: CameraIntent | undefined, selected: string): void {
    const before = camera.peek();
    const [width, height] = this.drawing.size;
    graphSize.value = { width, height };
    if (!previous || intent?.kind === "fit") {
      const first = this.drawing.edges.flatMap(([from]) => this.nodes.get(from)?.node ?? []);
      const entry = first.reduce((a, b) => (b.y < a.y ? b : a), first[0] ?? { x: 0, y: 0, width });
      start(entry.x + entry.width / 2);
      const node = this.nodes.get(selected)?.node;
      if (node && !previous) bringIntoView(node);
    } else if (!intent) refit();
    else {
      const [was, is] = [previous, this].map((stage) => stage.nodes.get(intent.id)?.node);
      if (intent.kind === "show" && is) bringIntoView(is);
      if (intent.kind === "hold" && is && was) {
        // The pointer ends on the title, so a second double-click undoes the first.
        const pointer = toGraph(intent.onScreen);
        const x = is.x + ((pointer.x - was.x) / was.width) * is.width;
        alignPoint({ x, y: is.y + Math.min(pointer.y - was.y, TITLE_HEIGHT) }, intent.onScreen);
      }
    }
    const mayMove = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (previous && intent && mayMove && before.scale === camera.peek().scale)
      this.animate(previous, before);
  }

  /** Animates nodes from their old screen positions, and fades new elements in. */
  private animate(previous: Stage, before: Camera): void {
    const view = { ...toGraph({ x: 0, y: 0 }), ...canvasSize.peek() };
    const [width, height] = [view.width / before.scale, view.height / before.scale];
    const inView = (box: Box) =>
      box.x < view.x + width &&
      box.x + box.width > view.x &&
      box.y < view.y + height &&
      box.y + box.height > view.y;
    const moves = [...this.nodes.values()].flatMap(({ node, element }) => {
      const old = previous.nodes.get(node.id)?.node;
      const from = old && { ...old, ...toGraph(toScreen(old, before)) };
      return inView(node) || (from && inView(from)) ? [{ node, element, from }] : [];
    });
    if (moves.length > MAX_ANIMATED) return;
    const fadeIn = (element: Element) =>
      element.animate({ opacity: [0, 0, 1] }, { ...MOTION, easing: "linear" });
    for (const { node, element, from } of moves) {
      if (!from) {
        fadeIn(element);
        continue;
      }
      if (Math.hypot(from.x - node.x, from.y - node.y) * before.scale >= 1) {
        const transform = [from, node].map(({ x, y }) => `translate(${x}px, ${y}px)`);
        element.animate({ transform }, MOTION);
      }
      if (from.width === node.width && from.height === node.height) continue;
      const size = { width: `${from.width}px`, height: `${from.height}px`, offset: 0 };
      for (const rect of element.querySelectorAll(".face, .tint")) rect.animate([size], MOTION);
    }
    for (const layer of this.svg.querySelectorAll(".edges, .shapes, .frames > .heading"))
      fadeIn(layer);
  }

  /**
   * Highlights the selected node and its edges, including hidden edges. While tracing, dims
   * everything else.
   */
  mark(selected: string, connections: Connections | null | undefined, tracing: boolean): void {
    for (const element of this.marked) element.classList.remove(...MARKS);
    this.marked = [];
    const add = (mark: string, elements: (Element | undefined)[] = []) => {
      for (const element of elements) {
        element?.classList.add(mark);
        if (element) this.marked.push(element);
      }
    };
    add("selected", [this.nodes.get(selected)?.element]);
    this.svg.classList.toggle("tracing", tracing && connections != null);
    const joined = connections?.edges ?? [];
    for (const edge of joined) add("joined", this.edges.get(edgeKey(edge)));
    const omitted = joined.filter((edge) => !this.edges.has(edgeKey(edge)));
    this.revealed.innerHTML = omitted.map((edge) => this.markupOf(edge)).join("");
    for (const stream of ["upstream", "downstream"] as const) {
      for (const ends of connections?.[stream] ?? []) {
        add(stream, this.edges.get(edgeKey(ends)));
        add(
          stream,
          ends.map((id) => this.nodes.get(id)?.element),
        );
      }
    }
  }

  /** An edge that the layout omitted, drawn between the sides of its two nodes. */
  private markupOf([fromId, toId, control]: [...Ends, boolean]): string {
    const [from, to] = [fromId, toId].map((id) => this.nodes.get(id)?.node);
    if (!from || !to) return "";
    // 1 for a node's right side, and -1 for its left. Nodes in one column are joined on the right.
    const leaves = to.x + to.width < from.x ? -1 : 1;
    const arrives = to.x > from.x + from.width ? -1 : 1;
    const side = (box: Box, sign: number) => box.x + (box.width * (1 + sign)) / 2;
    const [x0, y0] = [side(from, leaves), from.y + from.height / 2 - 4];
    const [x1, y1] = [side(to, arrives), to.y + to.height / 2 + 4];
    const bow =
      leaves === arrives ? 24 + Math.min(Math.abs(y1 - y0) / 8, 30) : Math.abs(x1 - x0) / 2;
    const base = x1 + 7 * arrives;
    return (
      `<g class="edge joined${control ? " control" : ""}">` +
      `<path d="M${x0} ${y0}C${x0 + bow * leaves} ${y0} ${base + bow * arrives} ${y1} ${base} ${y1}"/>` +
      `<path class="head" d="M${x1} ${y1}L${base} ${y1 - 3}v6z"/></g>`
    );
  }
}
