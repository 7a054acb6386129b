/** Tells which tags are spellings of one name, such as `eval_loss`, `eval/loss` and `val_loss`. */

const SPLITS = new Map([
  ...["val", "valid", "validation", "eval", "evaluation"].map((word) => [word, "val"] as const),
  ["test", "test"],
]);
const LONG_FORMS = new Map([
  ["acc", "accuracy"],
  ["lr", "learning rate"],
]);

/** The same text for all spellings of a name. A tag that names no split is of the training data. */
export function spellingOf(tag: string): string {
  const all = tag
    .toLowerCase()
    .replace(/[()]/g, "")
    .split(/[/_. -]/);
  const split = SPLITS.get(all.findLast((word) => SPLITS.has(word)) ?? "") ?? "train";
  const words = all.filter(
    (word) => !["", "train", "training"].includes(word) && !SPLITS.has(word),
  );
  return [split, ...words.map((word) => LONG_FORMS.get(word) ?? word)].join(" ");
}
