/** The time and memory of each module or op. */
import { useState } from "preact/hooks";
import type { ProfileRow, ProfileSummary } from "../api/generated";
import { Select } from "../ui/fields";
import { matcher, withCommas } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { rowFilter, rowKind, sortColumn } from "./settings";
import { formatBytes, formatMicroseconds } from "./units";

const PAGE = 200;

type Column = [
  title: string,
  amount: (row: ProfileRow) => number,
  format: (amount: number) => string,
];

function columnsOf({ hasDevice, hasMemory }: ProfileSummary, isModule: boolean): Column[] {
  const columns: Column[] = [["Calls", (row) => row.calls, withCommas]];
  const sides = (hasDevice ? ([0, 1] as const) : ([0] as const)).map(
    (side) => [side, side ? "device" : "CPU"] as const,
  );
  for (const [side, name] of sides) {
    columns.push([`Self ${name}`, (row) => row.own[side], formatMicroseconds]);
    columns.push([`Total ${name}`, (row) => row.total[side], formatMicroseconds]);
  }
  if (isModule)
    columns.push([
      "Of that, backward",
      (row) => row.backward[hasDevice ? 1 : 0],
      formatMicroseconds,
    ]);
  if (hasMemory && isModule) columns.push(["Allocated", (row) => row.memory[0], formatBytes]);
  for (const [side, name] of hasMemory && !isModule ? sides : []) {
    columns.push([`Self ${name} memory`, (row) => row.ownMemory[side], formatBytes]);
    columns.push([`Total ${name} memory`, (row) => row.memory[side], formatBytes]);
  }
  return columns;
}

export function CostTable({ summary, scope }: { summary: ProfileSummary; scope: string }) {
  const [limit, setLimit] = useState(PAGE);
  const hasModules = summary.modules.length > 0;
  const isModule = hasModules && rowKind.value === "module";
  const columns = columnsOf(summary, isModule);
  const sorted = columns.find(([title]) => title === sortColumn.value);
  const matches = matcher(rowFilter.value);
  const rows = (isModule ? summary.modules : summary.ops).filter(
    ({ name, detail }) => matches(name) || matches(detail),
  );
  if (sorted) rows.sort((a, b) => sorted[1](b) - sorted[1](a));
  const isTree = isModule && !sorted && !rowFilter.value;
  const most = columns.map(([, amount]) => Math.max(...rows.map(amount)));
  return (
    <section aria-label="Costs">
      <header>
        <h2>
          Time <span class="muted">{scope}</span>
        </h2>
        {hasModules && (
          <Select
            label="By"
            value={rowKind}
            choices={[
              ["module", "Module"],
              ["op", "Op"],
            ]}
          />
        )}
        <SearchBox
          label={isModule ? "Filter modules" : "Filter ops"}
          icon="filter"
          text={rowFilter}
        />
      </header>
      {!hasModules && (
        <p class="muted">
          For times by module, profile with <code>with_stack=True</code> or{" "}
          <code>writer.watch(model, profile=3)</code>.
        </p>
      )}
      <div class="costs">
        <table>
          <thead>
            <tr>
              <th>{isModule ? "Module" : "Op"}</th>
              {columns.map((column) => (
                <th key={column[0]} aria-sort={column === sorted ? "descending" : undefined}>
                  <button
                    type="button"
                    onClick={() => (sortColumn.value = column === sorted ? "" : column[0])}
                  >
                    {column[0]}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, limit).map((row) => (
              <tr>
                <th
                  scope="row"
                  class="clip"
                  title={row.name}
                  style={{ "--depth": isTree ? row.depth : 0 }}
                >
                  {row.name}{" "}
                  {!row.name.startsWith(row.detail) && <span class="muted">{row.detail}</span>}
                </th>
                {columns.map(([title, amount, format], at) => (
                  <td
                    key={title}
                    style={{ "--share": at > 0 ? Math.max(0, amount(row)) / (most[at] || 1) : 0 }}
                  >
                    {amount(row) === 0 ? "–" : format(amount(row))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > limit && (
        <button type="button" class="link" onClick={() => setLimit(limit + 5 * PAGE)}>
          {withCommas(rows.length - limit)} more
        </button>
      )}
    </section>
  );
}
