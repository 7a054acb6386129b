/** The comparison's section on what got slower, from each run's latest trace. */
import "./profile.css";
import { useState } from "preact/hooks";
import { fetchJson } from "../api/client";
import type { TimeChange } from "../api/generated";
import { MediaError } from "../media/Panes";
import { colorOf } from "../runs/colors";
import { type Run, revisionKey } from "../state/overview";
import { throttle } from "../state/Resource";
import { useResource } from "../state/useResource";
import { formatMicroseconds, formatShare } from "./units";

const FIRST_ROWS = 6;
/** A smaller share of a step is likely to be noise. */
const NOTABLE = 0.05;

export function ProfileChanges({ runs }: { runs: Run[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const latest = (run: Run | undefined) => ({ run: run?.id ?? "", name: "" });
  const request = { a: latest(runs[0]), b: latest(runs[1]) };
  const { data, error } = useResource(
    {
      key: JSON.stringify(request),
      revision: revisionKey(runs),
      load: (signal) => fetchJson("profile/comparison", request, signal),
    },
    { pauseMs: throttle(2000) },
  );
  const [before = 0, after = 0] = data?.step[0]?.times ?? [];
  const verdict =
    Math.abs(after / before - 1) < NOTABLE
      ? "about the same"
      : `${(Math.max(after / before, before / after)).toFixed(2)} times as ${after > before ? "slow" : "fast"}`;
  const side = data?.onDevice ? "device" : "CPU";
  const groups = data && [
    { title: "", changes: data.step },
    { title: `Modules, by self ${side} time`, changes: data.modules },
    { title: `Ops, by self ${side} time`, changes: data.ops },
  ];
  const row = ({ name, times: [a, b] }: TimeChange) => (
    <tr key={name}>
      <th>{name}</th>
      <td>{formatMicroseconds(a)}</td>
      <td>{formatMicroseconds(b)}</td>
      <td
        class={
          Math.abs(b - a) < NOTABLE * Math.min(before, after)
            ? "muted"
            : b > a
              ? "slower"
              : "faster"
        }
      >
        {b > a && "+"}
        {formatMicroseconds(b - a)} {a > 0 && b > 0 && `(${formatShare(Math.abs(b / a - 1))})`}
      </td>
    </tr>
  );
  return (
    <section aria-label="Time of a step" class="profile-changes">
      <h2>
        Time of a step <span class="muted">{data ? verdict : !error && "reading the traces…"}</span>
      </h2>
      {error && <MediaError>{error}</MediaError>}
      {data && !data.areAlike && (
        <p class="muted">
          These traces were taken with different settings, so their modules are not compared.
        </p>
      )}
      {groups && !error && (
        <table>
          <thead>
            <tr>
              <td />
              {runs.map((run, index) => (
                <th key={index}>
                  <i class="swatch" style={{ background: colorOf(run) }} />
                  {run.name}
                </th>
              ))}
              <th>Change</th>
            </tr>
          </thead>
          {groups
            .filter(({ changes }) => changes.length > 0)
            .map(({ title, changes }) => (
              <tbody key={title}>
                {title && (
                  <tr>
                    <th colSpan={4} class="group">
                      {title}
                    </th>
                  </tr>
                )}
                {changes.slice(0, showsAll ? undefined : FIRST_ROWS).map(row)}
              </tbody>
            ))}
        </table>
      )}
      {!showsAll && groups?.some(({ changes }) => changes.length > FIRST_ROWS) && (
        <button type="button" class="link" onClick={() => setShowsAll(true)}>
          Show every change
        </button>
      )}
    </section>
  );
}
