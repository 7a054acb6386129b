/** What to offer at the cursor of an expression. */
import type { ExpressionFunction } from "../api/generated";

const OFFERED = 8;
const VARIABLES = [
  { name: "step", description: "The point's step" },
  { name: "time", description: "Seconds since the run began" },
];
/** A tag in quotes, which may not be closed yet, or a word. */
const TOKEN = /(["'])(?:\\.|(?!\1).)*(\1)?|[\p{L}\p{N}_.]+/gsu;

export interface Completion {
  label: string;
  description: string;
  /** The whole expression once this is accepted, and where the cursor then is. */
  text: string;
  cursor: number;
}

export function completions(
  text: string,
  cursor: number,
  tags: readonly string[],
  functions: readonly ExpressionFunction[],
): Completion[] {
  const token = [...text.matchAll(TOKEN)].find(({ index, 0: whole, 2: closing }) => {
    const end = index + whole.length;
    return index < cursor && (closing ? cursor < end : cursor <= end);
  });
  const start = token?.index ?? cursor;
  const isQuoted = token?.[1] !== undefined;
  const expectsValue = /(^|[-+*/^(,])\s*$/.test(text.slice(0, start));
  const typed = text.slice(start + Number(isQuoted), cursor).toLowerCase();
  if (!expectsValue || (!isQuoted && /^[\d.]/.test(typed))) return [];

  const end = token && (!isQuoted || token[2]) ? start + token[0].length : cursor;
  const offer = (inserted: string, description: string): Completion => ({
    label: inserted,
    description,
    text: text.slice(0, start) + inserted + text.slice(end),
    cursor: start + inserted.length,
  });
  const calls = functions.map(({ name, description }) => ({ name: `${name}(`, description }));
  const words = [...calls, ...VARIABLES]
    .filter(({ name }) => !isQuoted && name.startsWith(typed) && name !== typed)
    .map(({ name, description }) => offer(name, description));
  const matching = tags
    .filter((tag) => tag.toLowerCase().includes(typed))
    .sort((a, b) => (typed ? a.length - b.length : 0))
    .slice(0, OFFERED)
    .map((tag) => offer(`"${tag.replace(/["\\]/g, "\\$&")}"`, ""));
  return typed ? [...words, ...matching] : [...matching, ...words];
}
