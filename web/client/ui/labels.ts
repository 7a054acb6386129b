/**
 * Cuts names to a width, and keeps the parts in which they differ. `board/src/labels.rs` does the
 * same for figures.
 */

/** Of a differing word that does not fit, this many characters are kept around the difference. */
const CONTEXT = 4;

const ASCII = /^[ -~]*$/;
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;
/** Words are separated by ASCII punctuation and spaces. A number such as `1.5e-3` is not split. */
const WORD = /(?:[a-zA-Z\d\u0080-\uffff]+|(?<=\d)\.(?=\d)|(?<=\de)-(?=\d))+/g;

/** The columns of the character that begins at `at`. The second half of a pair takes none. */
function widthAt(text: string, at: number): number {
  const code = text.codePointAt(at) as number;
  if (code < 0x300) return 1;
  const character = String.fromCodePoint(code);
  return isSecondHalf(text, at) || ZERO_WIDTH.test(character) ? 0 : WIDE.test(character) ? 2 : 1;
}

function isSecondHalf(text: string, at: number): boolean {
  return (text.charCodeAt(at) & 0xfc00) === 0xdc00;
}

/** The width of a text in columns. A CJK character or an emoji takes two. */
export function columnsOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let columns = 0;
  for (let at = 0; at < text.length; at++) columns += widthAt(text, at);
  return columns;
}

/**
 * A label for each name, at most `width` columns wide. A name that fits is its own label. Distinct
 * names get distinct labels: where no cut can show the difference, the labels are numbered.
 *
 * Every name is read, so keep the result for as long as the names and the width stay the same.
 */
export function shorten(names: readonly string[], width: number): string[] {
  const labels = new Map<string, string>();
  for (const name of names) if (columnsOf(name) <= width) labels.set(name, name);
  if (names.every((name) => labels.has(name))) return [...names];

  const cut = cutter([...new Set(names)].sort());
  const taken = new Set(labels.values());
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    const known = labels.get(name);
    if (known !== undefined) return known;
    const plain = cut(name, width);
    let label = plain;
    while (taken.has(label)) {
      const number = (lastNumbers.get(plain) ?? 1) + 1;
      lastNumbers.set(plain, number);
      const suffix = `#${number}`;
      if (suffix.length >= width) {
        label = plain;
        break;
      }
      label = cut(name, width - suffix.length) + suffix;
    }
    taken.add(label);
    labels.set(name, label);
    return label;
  });
}

interface Word {
  start: number;
  end: number;
  /** Shared by all words with the same text. */
  use: { names: number; lastName: number };
}

function cutter(sorted: readonly string[]): (name: string, width: number) => string {
  const uses = new Map<string, Word["use"]>();
  const forks = forksOf(sorted);
  const parts = new Map<string, { words: Word[]; forks: number[] }>();
  sorted.forEach((name, index) => {
    let end = 0;
    const words = (name.match(WORD) ?? []).map((text) => {
      let use = uses.get(text);
      if (!use) {
        use = { names: 0, lastName: -1 };
        uses.set(text, use);
      }
      if (use.lastName !== index) use.names++;
      use.lastName = index;
      const start = name.indexOf(text, end);
      end = start + text.length;
      return { start, end, use };
    });
    parts.set(name, { words, forks: forks[index] ?? [] });
  });
  return (name, width) => {
    const { words = [], forks = [] } = parts.get(name) ?? {};
    const rare = words.filter(({ use }) => use.names < sorted.length);
    rare.sort((a, b) => a.use.names - b.use.names);
    return cut(name, words, forks, rare, width);
  };
}

/** For each of the sorted names, every position at which it first differs from another, last first. */
function forksOf(sorted: readonly string[]): number[][] {
  const shared = sorted.slice(1).map((name, pair) => {
    const before = sorted[pair] as string;
    let length = 0;
    while (name.charCodeAt(length) === before.charCodeAt(length)) length++;
    return length;
  });
  const forks = sorted.map((): number[] => []);
  // Two names share the shortest of the prefixes that the neighbours between them share.
  const sweep = (pairs: number[], side: number) => {
    const minima: number[] = [];
    for (const pair of pairs) {
      const length = shared[pair] as number;
      while ((minima.at(-1) ?? -1) >= length) minima.pop();
      minima.push(length);
      forks[pair + side]?.push(...minima);
    }
  };
  sweep([...shared.keys()], 1);
  sweep([...shared.keys()].reverse(), 0);
  return forks.map((own) => own.sort((a, b) => b - a));
}

/**
 * Keeps what fits, in this order: the characters at `forks`, their words, the `rare` words, the
 * keys of those that are values, and the start of the text.
 */
function cut(text: string, words: Word[], forks: number[], rare: Word[], width: number): string {
  const last = text.length - 1;
  const places = forks.length > 0 ? forks.map((at) => Math.min(at, last)) : [last];
  const label = new Label(text, width);
  for (const at of places) label.keep(at, at + 1);
  const keptWords: Word[] = [];
  for (const at of places) {
    // A fork at a separator belongs to the word before it.
    const word = words.findLast(({ start }) => start <= at);
    if (!word) continue;
    if (label.keep(word.start, word.end)) keptWords.push(word);
    else
      for (let reach = 1; reach <= CONTEXT; reach++) {
        label.keep(Math.max(at - reach, word.start), at + 1);
        label.keep(at, Math.min(at + reach + 1, word.end));
      }
  }
  keptWords.push(...rare.filter(({ start, end }) => label.keep(start, end)));
  for (const word of keptWords) {
    const key = words[words.indexOf(word) - 1];
    const first = text.charAt(word.start);
    if (key && ((first >= "0" && first <= "9") || text[word.start - 1] === "="))
      label.keep(key.start, word.start);
  }
  for (let at = 0; at <= last && label.keep(at, at + 1); at++);
  return label.finish();
}

/** The characters of a text that are kept. Each gap between them is shown as an ellipsis. */
class Label {
  private readonly kept: boolean[];
  /** The columns that are still free. */
  private spare: number;

  constructor(
    private readonly text: string,
    width: number,
  ) {
    this.kept = new Array(text.length).fill(false);
    this.spare = width - 1;
  }

  /** Keeps the range if it fits, and returns whether it did. */
  keep(from: number, to: number): boolean {
    const { text } = this;
    if (from >= to) return true;
    const start = isSecondHalf(text, from) ? Math.max(0, from - 1) : from;
    const end = to < text.length && isSecondHalf(text, to) ? to + 1 : to;
    // A gap is paid for where it begins. One may now begin after the range, and none in it.
    let cost = this.isGap(end - 1) && this.isGap(end) ? 1 : 0;
    for (let at = start; at < end; at++)
      if (this.isGap(at)) cost += widthAt(text, at) - (this.isGap(at - 1) ? 0 : 1);
    if (cost > this.spare) return false;
    for (let at = start; at < end; at++) this.kept[at] = true;
    this.spare -= cost;
    return true;
  }

  finish(): string {
    const { text, kept } = this;
    let label = "";
    for (let start = 0; start < text.length; ) {
      const next = kept.indexOf(!kept[start], start);
      const end = next < 0 ? text.length : next;
      const isShown = kept[start] || (end === start + 1 && widthAt(text, start) === 1);
      label += isShown ? text.slice(start, end) : "…";
      start = end;
    }
    return label;
  }

  private isGap(at: number): boolean {
    return at >= 0 && at < this.kept.length && !this.kept[at];
  }
}
