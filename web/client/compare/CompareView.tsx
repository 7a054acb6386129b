import "./compare.css";
import { batch } from "@preact/signals";
import type { Diff } from "../api/generated";
import { idOfName, onlyModels, type Run } from "../state/overview";
import type { Row } from "../table/cells";
import { allRows, table, tableError } from "../table/model";
import { ErrorNotice } from "../ui/errors";
import { controlled, Select } from "../ui/fields";
import { IconButton } from "../ui/Icon";
import { lazyComponent } from "../ui/lazyComponent";
import { CurveChanges } from "./CurveChanges";
import { GraphChanges, MergedGraph } from "./GraphChanges";
import { Heading, RunLabel } from "./parts";
import { chosenA, chosenB, diffResult, pair, runsOf } from "./state";

const ProfileChanges = lazyComponent<{ runs: Run[] }>(
  async () => (await import("../profile/lazy")).ProfileChanges,
);

function choose(a: string, b: string): void {
  batch(() => {
    chosenA.value = idOfName(a);
    chosenB.value = idOfName(b);
  });
}

export function CompareView() {
  if (tableError.value) return <ErrorNotice error={tableError.value} />;
  if (!pair.value)
    return table.value ? <p class="notice">A comparison needs at least two runs.</p> : null;
  const [a, b] = pair.value;
  const names = allRows.value.map(({ name }) => [name, name] as const);
  const { data, error } = diffResult.value;
  return (
    <>
      <div class="toolbar compare-toolbar">
        <Select
          label="From"
          value={controlled(a.name, (name) => choose(name, b.name))}
          choices={names}
        />
        <IconButton icon="swap" label="Swap the two" onClick={() => choose(b.name, a.name)} />
        <Select
          label="To"
          value={controlled(b.name, (name) => choose(a.name, name))}
          choices={names}
        />
      </div>
      {error ? (
        <ErrorNotice error={error} />
      ) : data?.a === idOfName(a.name) && data.b === idOfName(b.name) ? (
        <Differences diff={data} rows={pair.value} />
      ) : (
        <p class="notice">Comparing…</p>
      )}
    </>
  );
}

function Differences({ diff, rows }: { diff: Diff; rows: [Row, Row] }) {
  const profiled = rows.flatMap(runsOf).filter((run) => run.media.profiles);
  if (diff.same && profiled.length < 2) {
    const { hparams, graph } = diff.logged;
    const missing = [...(hparams ? [] : ["hyperparameters"]), ...(graph ? [] : ["a graph"])];
    return (
      <p class="notice">
        These two do not differ.
        {missing.length > 0 && !onlyModels.value && ` Neither run logged ${missing.join(" or ")}.`}
      </p>
    );
  }
  const { changes = [], modules = [] } = diff.graph ?? {};
  return (
    <div class="compare">
      <div class="differences">
        {(!onlyModels.value || diff.hparams.length > 0) && <Settings diff={diff} rows={rows} />}
        <GraphChanges diff={diff} />
        {profiled.length === 2 && <ProfileChanges runs={profiled} />}
        {!onlyModels.value && <CurveChanges diff={diff} rows={rows} />}
      </div>
      {modules.length > 0 && (
        <MergedGraph a={diff.a} b={diff.b} version={JSON.stringify(changes)} />
      )}
    </div>
  );
}

function Settings({ diff, rows }: { diff: Diff; rows: [Row, Row] }) {
  const settings = diff.hparams;
  const cell = (value: unknown) =>
    value === undefined ? (
      <td class="muted">not set</td>
    ) : (
      <td>{typeof value === "string" ? value : JSON.stringify(value)}</td>
    );
  return (
    <section aria-label="Hyperparameters">
      <Heading title="Hyperparameters" differing={settings.length} logged={diff.logged.hparams} />
      {settings.length > 0 && (
        <table>
          <thead>
            <tr>
              <td />
              {rows.map((row, index) => (
                <th key={index}>
                  <RunLabel row={row} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {settings.map(({ name, a, b }) => (
              <tr key={name}>
                <th>{name}</th>
                {cell(a)}
                {cell(b)}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
