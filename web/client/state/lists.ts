/** Lists in the URL. */

/** Joins names with commas, and escapes the commas inside them. */
export function printList(items: readonly string[]): string {
  return items.map((item) => item.replaceAll("~", "~~").replaceAll(",", "~c") || "~e").join(",");
}

export function parseList(text: string): string[] {
  const plain = (_: string, code: string) => ({ c: ",", e: "" })[code] ?? code;
  return text === "" ? [] : text.split(",").map((item) => item.replace(/~(.)/g, plain));
}
