/** Translates TensorBoard's links, which name a view in the fragment and settings in the query. */

const VIEWS = new Map([
  ["graphs", "view=graph"],
  ["hparams", "view=runs"],
  ["distributions", "bands=1"],
]);

const SETTINGS = new Map([
  ["tagFilter", "tags"],
  ["runFilter", "search"],
  ["smoothing", "smooth"],
]);

/** The page's settings for a URL. A fragment in our own format is used unchanged. */
export function fieldsOf({ hash, search }: { hash: string; search: string }): URLSearchParams {
  const [first = ""] = hash.slice(1).split("&");
  if (first.includes("=")) return new URLSearchParams(hash.slice(1));
  const fields = new URLSearchParams(VIEWS.get(first));
  for (const [name, text] of new URLSearchParams(search)) {
    const key = SETTINGS.get(name);
    if (key) fields.set(key, text);
  }
  return fields;
}

/** The query string without TensorBoard's settings, which have moved to the fragment. */
export function otherQuery(search: string): string {
  const others = [...new URLSearchParams(search)].filter(([name]) => !SETTINGS.has(name));
  return others.length > 0 ? `?${new URLSearchParams(others)}` : "";
}
