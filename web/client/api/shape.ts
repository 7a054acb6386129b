/** Checks at run time that a JSON value has the structure of a type in `generated.ts`. */

/** A string is a primitive type, or the name of a declared type. */
export type Shape =
  | string
  | { array: Shape }
  | { tuple: Shape[] }
  | { record: Shape }
  | { fields: Record<string, Shape> }
  | { anyOf: Shape[] };

export interface Shapes {
  /** The answer of each route. */
  answers: Record<string, Shape>;
  types: Record<string, Shape>;
}

/** JSON has no NaN or infinity, so the server may send one of these in place of any number. */
const NON_FINITE: unknown[] = [null, "NaN", "Infinity", "-Infinity"];

/** Allows unknown fields, and any string for a string literal, since a newer server may add both. */
export function hasShape(value: unknown, shape: Shape, types: Shapes["types"]): boolean {
  if (typeof shape === "string") {
    if (shape === typeof value || shape === "any") return true;
    if (shape === "null") return value === null;
    if (shape === "number") return NON_FINITE.includes(value);
    const declared = types[shape];
    return declared !== undefined && hasShape(value, declared, types);
  }
  if ("anyOf" in shape) return shape.anyOf.some((option) => hasShape(value, option, types));
  if (Array.isArray(value)) {
    if ("array" in shape) return value.every((item) => hasShape(item, shape.array, types));
    return "tuple" in shape && shape.tuple.every((item, at) => hasShape(value[at], item, types));
  }
  if (typeof value !== "object" || value === null) return false;
  if ("record" in shape) {
    return Object.values(value).every((item) => hasShape(item, shape.record, types));
  }
  if (!("fields" in shape)) return false;
  for (const name in shape.fields) {
    const field = (value as Record<string, unknown>)[name];
    if (!hasShape(field, shape.fields[name] as Shape, types)) return false;
  }
  return true;
}
