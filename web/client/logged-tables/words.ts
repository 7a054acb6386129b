/** Finds the words in which two texts differ. */

export interface Piece {
  text: string;
  differs: boolean;
}

/** A run of spaces, a word, or any other character. Scripts without spaces go by character. */
const TOKEN = /\s+|(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{M}\p{N}_])+|./gsu;
/** With more pairs of tokens than this, a token differs only if the other text lacks it. */
const MAX_PAIRS = 4_000_000;

/** For each list, which of its tokens are outside a longest common subsequence. */
function unmatched(a: string[], b: string[]): [boolean[], boolean[]] {
  if (a.length * b.length > MAX_PAIRS) {
    const [inA, inB] = [new Set(a), new Set(b)];
    return [a.map((token) => !inB.has(token)), b.map((token) => !inA.has(token))];
  }
  const width = b.length + 1;
  const scores = new Uint32Array((a.length + 1) * width);
  const score = (i: number, j: number) => scores[i * width + j] ?? 0;
  // A word is worth more than the spaces that matching it could cost.
  const worth = a.map((token) => (token.trim() ? 4 : 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      scores[i * width + j] =
        a[i] === b[j]
          ? score(i + 1, j + 1) + (worth[i] ?? 0)
          : Math.max(score(i + 1, j), score(i, j + 1));
    }
  }
  const [inA, inB] = [a.map(() => true), b.map(() => true)];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) inA[i++] = inB[j++] = false;
    else if (score(i + 1, j) >= score(i, j + 1)) i++;
    else j++;
  }
  return [inA, inB];
}

/** Neighbours that differ, and the spaces between them, become one piece. */
function pieces(tokens: string[], marks: boolean[]): Piece[] {
  const all: Piece[] = [];
  tokens.forEach((text, at) => {
    const differs = Boolean(marks[at] || (!text.trim() && marks[at - 1] && marks[at + 1]));
    const last = all.at(-1);
    if (last?.differs === differs) last.text += text;
    else all.push({ text, differs });
  });
  return all;
}

export function compareWords(first: string, second: string): [Piece[], Piece[]] {
  const [a, b] = [[...(first.match(TOKEN) ?? [])], [...(second.match(TOKEN) ?? [])]];
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [inA, inB] = unmatched(a.slice(head, a.length - tail), b.slice(head, b.length - tail));
  const same = Array<boolean>(head).fill(false);
  return [pieces(a, same.concat(inA)), pieces(b, same.concat(inB))];
}
