import type { Diff, TagDiff } from "../api/generated";
import { CurveCard } from "../curves/CurveCard";
import { chartId } from "../curves/settings";
import type { Row } from "../table/cells";
import { colorOfRow } from "../table/marks";
import { formatStep, formatValue } from "../ui/format";
import { count } from "../ui/names";
import { Heading, useShowMore } from "./parts";
import { chosenTag, runsOf } from "./state";

/** Curves that diverge come first, and single points last. Then losses lead, and the earliest. */
function byInterest(a: TagDiff, b: TagDiff): number {
  const rank = (tagDiff: TagDiff) =>
    4 * +(Math.min(tagDiff.a.points, tagDiff.b.points) < 2) +
    2 * +(tagDiff.parts_at === null) +
    +!/loss/i.test(tagDiff.tag);
  return rank(a) - rank(b) || (a.parts_at ?? 0) - (b.parts_at ?? 0);
}

export function CurveChanges({ diff, rows }: { diff: Diff; rows: [Row, Row] }) {
  const differing = diff.tags.filter(({ same }) => !same).sort(byInterest);
  const chosen = differing.find(({ tag }) => tag === chosenTag.value) ?? differing[0];
  const { shown, more } = useShowMore(differing);
  const change = (tagDiff: TagDiff, key: "last" | "best") =>
    [tagDiff.a, tagDiff.b].map((side) => formatValue(Number(side[key]), 4)).join(" → ");
  const identical = diff.tags.length - differing.length;
  return (
    <section aria-label="Curves">
      <Heading
        title="Curves"
        differing={differing.length + diff.only_in_a.length + diff.only_in_b.length}
        logged={diff.tags.length + diff.only_in_a.length + diff.only_in_b.length > 0}
      />
      {chosen && (
        <>
          <OverlaidCurves tagDiff={chosen} rows={rows} />
          <table>
            <thead>
              <tr>
                <td />
                <th>last</th>
                <th>best</th>
                <th>best is</th>
                <th>differ from step</th>
              </tr>
            </thead>
            <tbody>
              {shown.map((tagDiff) => (
                <tr key={tagDiff.tag} aria-current={tagDiff === chosen}>
                  <th>
                    <button
                      type="button"
                      class="link"
                      onClick={() => (chosenTag.value = tagDiff.tag)}
                    >
                      {tagDiff.tag}
                      {tagDiff.tag_in_b && ` → ${tagDiff.tag_in_b}`}
                    </button>
                  </th>
                  <td>{change(tagDiff, "last")}</td>
                  <td>{change(tagDiff, "best")}</td>
                  <td>{tagDiff.best_is}</td>
                  <td>{tagDiff.parts_at === null ? "–" : formatStep(String(tagDiff.parts_at))}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </>
      )}
      {more}
      {identical > 0 && <p class="muted">The same in {count(identical, "tag")}.</p>}
      <OnlyIn name={diff.trial.a} tags={diff.only_in_a} />
      <OnlyIn name={diff.trial.b} tags={diff.only_in_b} />
    </section>
  );
}

function OnlyIn({ name, tags }: { name: string; tags: string[] }) {
  const { shown, more } = useShowMore(tags, 8);
  if (tags.length === 0) return null;
  return (
    <p class="muted">
      Only in {name}: {shown.join(", ")} {more}
    </p>
  );
}

function OverlaidCurves({ tagDiff, rows }: { tagDiff: TagDiff; rows: [Row, Row] }) {
  const sides = rows.map((row) => ({ name: row.name, color: colorOfRow(row), runs: runsOf(row) }));
  const id = chartId([tagDiff.tag]);
  const detail = "The main gap between the curves starts at this step.";
  const flag = { source: rows[0].name, severity: "note", label: "they part", detail } as const;
  return (
    <div class="card-slot">
      <CurveCard
        key={id}
        id={id}
        only={sides}
        aliases={tagDiff.tag_in_b === undefined ? [] : [tagDiff.tag_in_b]}
        flags={tagDiff.parts_at === null ? [] : [{ ...flag, step: tagDiff.parts_at }]}
      />
    </div>
  );
}
