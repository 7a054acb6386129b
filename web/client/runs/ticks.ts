/** Reads which runs are checked from `hide:IDS` or `only:IDS`. A dot in place of the colon comes before packed ids. */
import { parseList } from "../state/lists";
import { type Named, namesOf } from "../ui/names";
import { unpackNames } from "./nameSet";

interface Listable extends Named {
  id: string;
  members?: readonly { id: string }[];
}

/** A list may hold either name of a run, or its folders: any of them to show it, and all to hide it. */
export function tickTest(text: string): (run: Listable) => boolean {
  const [only, packed, rest] = [text.startsWith("only"), text[4] === ".", text.slice(5)];
  const listed = new Set(packed ? [] : parseList(rest));
  const has = packed ? unpackNames(rest) : (id: string) => listed.has(id);
  const isListed = ({ id }: { id: string }) => has(id);
  return (run) => {
    const isNamed = isListed(run) || namesOf(run).some((name) => listed.has(name));
    if (only) return isNamed || (run.members?.some(isListed) ?? false);
    return !(isNamed || run.members?.every(isListed));
  };
}
