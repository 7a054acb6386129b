import type { Diff, TagDiff } from "../api/generated";
import { CurveCard } from "../curves/CurveCard";
import { chartId } from "../curves/settings";
import { holds } from "../state/overview";
import type { Row } from "../table/cells";
import { colorOfRow } from "../table/marks";
import { formatStep, formatValue } from "../ui/format";
import { count } from "../ui/names";
import { Heading, useFirst } from "./parts";
import { chosenTag, runsOf } from "./state";

/** Losses first, and among those the ones that part soonest. */
function byInterest(a: TagDiff, b: TagDiff): number {
  const rank = ({ tag, parts_at }: TagDiff) => 2 * +(parts_at === null) + +!/loss/i.test(tag);
  return rank(a) - rank(b) || (a.parts_at ?? 0) - (b.parts_at ?? 0);
}

export function CurveChanges({ diff, rows }: { diff: Diff; rows: [Row, Row] }) {
  const differing = diff.tags.filter(({ same }) => !same).sort(byInterest);
  const chosen = differing.find(({ tag }) => tag === chosenTag.value) ?? differing[0];
  const { shown, more } = useFirst(differing);
  const change = (one: TagDiff, key: "last" | "best") =>
    [one.a, one.b].map((side) => formatValue(Number(side[key]), 4)).join(" → ");
  const alike = diff.tags.length - differing.length;
  return (
    <section aria-label="Curves">
      <Heading
        title="Curves"
        differing={differing.length + diff.only_in_a.length + diff.only_in_b.length}
      />
      {chosen && (
        <>
          <BothCurves one={chosen} rows={rows} />
          <table>
            <thead>
              <tr>
                <td />
                <th>last</th>
                <th>best</th>
                <th>part at step</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((one) => (
                <tr key={one.tag} aria-current={one === chosen}>
                  <th>
                    <button type="button" class="link" onClick={() => (chosenTag.value = one.tag)}>
                      {one.tag}
                    </button>
                  </th>
                  <td>{change(one, "last")}</td>
                  <td>{change(one, "best")}</td>
                  <td>{one.parts_at === null ? "–" : formatStep(String(one.parts_at))}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </>
      )}
      {more}
      {alike > 0 && <p class="muted">The same in {count(alike, "tag")}.</p>}
      <OnlyIn name={diff.a} tags={diff.only_in_a} />
      <OnlyIn name={diff.b} tags={diff.only_in_b} />
    </section>
  );
}

function OnlyIn({ name, tags }: { name: string; tags: string[] }) {
  const { shown, more } = useFirst(tags, 8);
  if (tags.length === 0) return null;
  return (
    <p class="muted">
      Only in {name}: {shown.join(", ")} {more}
    </p>
  );
}

/** The run of a row that has a metric, and its tag there. Keras's folders prefix their tags in a row. */
function locate(row: Row, metric: string) {
  return runsOf(row).flatMap((run) => {
    const prefix = `${run.name.split("/").at(-1)}/`;
    const tags = [metric, ...(metric.startsWith(prefix) ? [metric.slice(prefix.length)] : [])];
    return tags.filter((tag) => holds(run.tags, tag)).map((tag) => ({ run, tag }));
  })[0];
}

function BothCurves({ one, rows }: { one: TagDiff; rows: [Row, Row] }) {
  const sides = rows.flatMap((row) => {
    const found = locate(row, one.tag);
    return found
      ? [{ tag: found.tag, name: row.name, color: colorOfRow(row), runs: [found.run] }]
      : [];
  });
  const id = chartId([...new Set(sides.map(({ tag }) => tag))]);
  const detail = "From here on they lie further apart than their noise.";
  const flag = { source: rows[0].name, tone: "note", label: "they part", detail } as const;
  return (
    <div class="card-slot">
      <CurveCard
        key={id}
        id={id}
        only={sides}
        flags={one.parts_at === null ? [] : [{ ...flag, step: one.parts_at }]}
      />
    </div>
  );
}
