import { param, parseList, printList } from "../state/url";

type Fields = Readonly<Record<string, string>>;

/** Settings that each card has for itself, under one key of the URL. An empty text is the default. */
export function perCardParam<K extends string>(key: string, remember = true) {
  const items = param<readonly string[]>(key, [], { parse: parseList, print: printList }, remember);
  // Each item is `QUERY:ID`, and a query has no colon.
  const split = (item: string) => [
    item.slice(0, item.indexOf(":")),
    item.slice(item.indexOf(":") + 1),
  ];
  const read = (id: string): Fields => {
    const query = items.value.map(split).find(([, own]) => own === id)?.[0];
    return Object.fromEntries(new URLSearchParams(query));
  };
  return {
    of: (id: string) => read(id) as Partial<Record<K, string>>,
    change(id: string, change: Partial<Record<K, string>>): void {
      const fields = Object.entries({ ...read(id), ...(change as Fields) });
      const query = String(new URLSearchParams(fields.filter(([, text]) => text)));
      const others = items.value.filter((item) => split(item)[1] !== id);
      items.value = query ? [...others, `${query}:${id}`] : others;
    },
  };
}
