/**
 * Derives the shape of each answer from the text of `generated.ts`. `bundle.cjs` runs this at build
 * time. It reads the part of TypeScript that ts-rs writes, and fails the build on anything else.
 */
import type { Shape, Shapes } from "./shape";

const TOKEN = /\/\*.*?\*\/|\/\/[^\n]*|"(?:[^"\\]|\\.)*"|`[^`]*`|\w+|\S/gs;
const PRIMITIVES = ["string", "number", "boolean", "null"];
const UNCHECKED = ["unknown", "never", "Blob", "ArrayBuffer"];

class Parser {
  /** The declared types that the parsed types refer to. */
  readonly types: Shapes["types"] = {};
  private readonly tokens: string[];
  private at = 0;

  constructor(source: string) {
    this.tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith("/"));
  }

  answers(): Shapes["answers"] {
    this.seek("interface", "Routes", "{");
    const answers = this.list("}", () => {
      const route: string = JSON.parse(this.next());
      this.at = this.tokens.indexOf("answer", this.at) + 2;
      return [route, this.unionBefore("}")];
    });
    return Object.fromEntries(answers);
  }

  /** Adds a declared type to `types`. */
  declare(name: string): void {
    if (Object.hasOwn(this.types, name)) return;
    const resume = this.at;
    // The placeholder ends the search at a type that refers to itself.
    this.types[name] = "any";
    this.seek("type", name, "=");
    this.types[name] = this.unionBefore(";");
    this.at = resume;
  }

  private union(): Shape {
    const first = this.single();
    if (!this.accept("|")) return first;
    const rest = this.union();
    if (first === rest) return first;
    return {
      anyOf: [first, ...(typeof rest === "object" && "anyOf" in rest ? rest.anyOf : [rest])],
    };
  }

  private unionBefore(end: string): Shape {
    const shape = this.union();
    this.expect(end);
    return shape;
  }

  private single(): Shape {
    if (this.accept("Array", "<")) return { array: this.unionBefore(">") };
    if (this.accept("[")) return { tuple: this.list("]", () => this.union()) };
    if (this.accept("{", "[")) {
      this.at = this.tokens.indexOf(":", this.at) + 1;
      return { record: this.unionBefore("}") };
    }
    if (this.accept("{")) return { fields: Object.fromEntries(this.list("}", () => this.field())) };
    const token = this.next();
    if (/^["`]/.test(token)) return "string";
    if (UNCHECKED.includes(token)) return "any";
    if (!PRIMITIVES.includes(token)) this.declare(token);
    return token;
  }

  private field(): [string, Shape] {
    const name = this.next().replaceAll('"', "");
    const optional = this.accept("?");
    this.expect(":");
    return [name, optional ? { anyOf: ["undefined", this.union()] } : this.union()];
  }

  private list<T>(end: string, item: () => T): T[] {
    const items = [];
    while (!this.accept(end)) {
      items.push(item());
      if (this.tokens[this.at] !== end && !this.accept(";")) this.expect(",");
    }
    return items;
  }

  private next(): string {
    return this.tokens[this.at++] ?? this.fail("more text");
  }

  private accept(...tokens: string[]): boolean {
    const found = tokens.every((token, index) => this.tokens[this.at + index] === token);
    if (found) this.at += tokens.length;
    return found;
  }

  private expect(token: string): void {
    if (!this.accept(token)) this.fail(token);
  }

  private seek(...tokens: string[]): void {
    for (this.at = 0; !this.accept(...tokens); this.at++) {
      if (this.at >= this.tokens.length) throw new Error(`no "${tokens.join(" ")}" is declared`);
    }
  }

  private fail(expected: string): never {
    const context = this.tokens.slice(Math.max(0, this.at - 8), this.at).join(" ");
    throw new Error(`expected ${expected} after "${context}"`);
  }
}

/** `otherTypes` are types that no route names, such as the headers inside a binary answer. */
export function parseShapes(source: string, otherTypes: string[] = []): Shapes {
  const parser = new Parser(source);
  const answers = parser.answers();
  for (const name of otherTypes) parser.declare(name);
  return { answers, types: parser.types };
}
