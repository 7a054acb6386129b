/** A logged table of one run at one step, alone or beside that of another run or step. */
import "./logged-tables.css";
import { batch, useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { Grid } from "../api/generated";
import { Frame } from "../cards/Frame";
import { perCardParam } from "../cards/perCard";
import { showFull } from "../cards/settings";
import type { MediaProps } from "../media/mediaCardKind";
import { MediaError, NoRun } from "../media/Panes";
import { pinPosition } from "../media/settings";
import { useSteps, type Value } from "../media/useSteps";
import { colorOf } from "../runs/colors";
import { selectedRuns } from "../runs/selection";
import { hasTag, type Run } from "../state/overview";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import { controlled, Select, Switch } from "../ui/fields";
import { formatStep } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { count, withCommas } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { Rows, type Side } from "./Rows";

/** `beside` is the id of a run. If that is the shown run, the other table is of another step. */
const settings = perCardParam<"run" | "beside" | "sort" | "down" | "filter" | "changes">("tables");

export function TableCard(card: MediaProps) {
  const runs = useComputed(() =>
    selectedRuns.value.filter((run) => hasTag(run.media.tables, card.tag)),
  ).value;
  const run = runs.find(({ id }) => id === settings.of(card.id).run) ?? runs[0];
  return (
    <Frame {...card} title={card.tag}>
      {run ? <Table card={card} run={run} runs={runs} /> : <NoRun {...card} />}
    </Frame>
  );
}

function Table({ card, run, runs }: { card: MediaProps; run: Run; runs: readonly Run[] }) {
  const { beside, sort = "", down, filter = "", changes } = settings.of(card.id);
  const other = runs.find(({ id }) => id === beside);
  const steps = useSteps(card, other && other !== run ? [run, other] : [run]);
  const otherId = `${card.id}/beside`;
  const otherSteps = useSteps({ ...card, id: otherId }, other === run ? [run] : [], "Other step");
  const value = steps.valueIn(run);
  const otherValue = other && (other === run ? otherSteps : steps).valueIn(other);
  const [page, setPage] = useState(0);
  const change: (fields: Parameters<typeof settings.change>[1]) => void = (fields) => {
    setPage(0);
    settings.change(card.id, fields);
  };

  const request = value && {
    table: value.request,
    other: otherValue?.request ?? null,
    grid: { filter, sort, descending: Boolean(down), onlyChanges: Boolean(other && changes), page },
  };
  const sideOf = (own: Run, { step }: Value): Side => {
    const at = `step ${formatStep(step)}`;
    const label = value?.step === otherValue?.step ? own.name : `${own.name}, ${at}`;
    return other === run ? { label: at } : { label, color: colorOf(own) };
  };
  const sides = value && other && otherValue ? [sideOf(run, value), sideOf(other, otherValue)] : [];
  const { data, error } = useResource(
    {
      key: JSON.stringify([request, sides]),
      load: async (signal) =>
        request && { sides, grid: await fetchJson("media/table", request, signal) },
    },
    { schedule: immediately },
  );

  const compare = (id: string) =>
    batch(() => {
      change({ beside: id });
      pinPosition(otherId, id === run.id ? steps.neighbor : undefined);
      if (id) showFull(card.id);
    });
  const others = runs.filter((one) => one !== run).map(({ id, name }) => [id, name] as const);
  const failure = steps.error ?? error;
  return (
    <>
      <div class="table-controls">
        {runs.length > 1 && (
          <Select
            label="Run"
            value={controlled(run.id, (id) => change({ run: id, beside: "" }))}
            choices={runs.map(({ id, name }) => [id, name])}
          />
        )}
        {(steps.neighbor || runs.length > 1) && (
          <Select
            label="Beside"
            value={controlled(other?.id ?? "", compare)}
            choices={[
              ["", "nothing"],
              ...(steps.neighbor ? [[run.id, "another step"] as const] : []),
              ...others,
            ]}
          />
        )}
        {card.full && (
          <SearchBox
            label="Filter: words, or reward<0.5"
            icon="filter"
            text={controlled(filter, (text) => change({ filter: text }))}
          />
        )}
        {card.full && other && (
          <Switch
            label="Only rows that differ"
            on={controlled(Boolean(changes), (on) => change({ changes: on ? "1" : "" }))}
          />
        )}
        {card.full && other && <span class="muted">{pairing(data?.grid, otherValue)}</span>}
      </div>
      <div class="logged-table" key={data?.grid.first}>
        {failure && <MediaError>{failure}</MediaError>}
        {value === null && <p class="fault muted">Nothing this early.</p>}
        {data && !failure && (
          <Rows
            {...data}
            sort={sort}
            descending={Boolean(down)}
            onSort={(name) =>
              change(
                name === sort && down
                  ? { sort: "", down: "" }
                  : { sort: name, down: name === sort ? "1" : "" },
              )
            }
          />
        )}
        {filter && data?.grid.matching === 0 && !failure && (
          <p class="fault muted">
            No row matches. A term that names no column is looked for as text.
          </p>
        )}
      </div>
      <footer class="media-footer">
        {steps.slider}
        {other === run && otherSteps.slider}
        {data && !failure && <Pager grid={data.grid} onTurn={setPage} />}
      </footer>
    </>
  );
}

function pairing(grid: Grid | undefined, other: Value | null | undefined): string {
  if (other === null) return "The other run has no table this early.";
  if (!grid?.columns.some((column) => column.differs)) return grid ? "The two are the same." : "";
  return grid.pairedBy === null
    ? "Rows are paired in order."
    : `Rows are paired by ${grid.pairedBy}.`;
}

function Pager({ grid, onTurn }: { grid: Grid; onTurn(page: number): void }) {
  const { first, matching, total, pageRows, rows } = grid;
  const all =
    matching < total ? `${withCommas(matching)} of ${count(total, "row")}` : count(total, "row");
  const pages = Math.ceil(matching / pageRows);
  if (pages <= 1) return <span>{all}</span>;
  const turn = (by: number) => () => onTurn((first / pageRows + by + pages) % pages);
  return (
    <span class="pager">
      <IconButton icon="left" label="Previous rows" onClick={turn(-1)} />
      {withCommas(first + 1)}–{withCommas(first + rows.length)} {matching < total ? "in" : "of"}{" "}
      {all}
      <IconButton icon="right" label="Next rows" onClick={turn(1)} />
    </span>
  );
}
