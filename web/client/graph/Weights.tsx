/** The range, mean and count of NaNs of the selected node's weights, read from the model's file. */
import "./weights.css";
import { fetchJson } from "../api/client";
import type { GraphTarget, WeightStatistics } from "../api/generated";
import { useResource } from "../state/useResource";
import { ErrorNotice } from "../ui/errors";
import { formatValue } from "../ui/format";
import { withCommas } from "../ui/names";
import { choice, compared, target } from "./state";

export function Weights({ node }: { node: string }) {
  const [graph, chosen] = [target(), choice.value];
  if (!graph || compared.value || !chosen?.name.startsWith("file:")) return null;
  const key = JSON.stringify([graph, node]);
  return <Loaded key={key} request={{ ...graph, node }} version={chosen.version} />;
}

function Loaded({
  request,
  version,
}: {
  request: GraphTarget & { node: string };
  version: string;
}) {
  const { data, error } = useResource({
    key: "",
    revision: version,
    load: (signal) => fetchJson("graph/weights", request, signal),
  });
  if (data?.length === 0 && !error) return null;
  if (!data && !error) return <p class="graph-reading muted">Reading the weights…</p>;
  return (
    <section class="graph-weights" aria-label="Values">
      <h3>Values</h3>
      {error ? <ErrorNotice error={error} /> : data?.map((weight) => <Weight {...weight} />)}
    </section>
  );
}

function Weight({ name, min, max, mean, nans, infinities, problem }: WeightStatistics) {
  const count = (title: string, value: number) => (
    <>
      <dt>{title}</dt>
      <dd class={value > 0 ? "not-finite" : undefined}>{withCommas(value)}</dd>
    </>
  );
  return (
    <div>
      <h4>{name}</h4>
      {problem ? (
        <p class="muted">{problem}</p>
      ) : (
        <dl>
          {min !== null && max !== null && mean !== null && (
            <>
              <dt>Range</dt>
              <dd>
                {formatValue(min, 4)} to {formatValue(max, 4)}
              </dd>
              <dt>Mean</dt>
              <dd>{formatValue(mean, 4)}</dd>
            </>
          )}
          {count("NaNs", nans)}
          {infinities > 0 && count("Infinities", infinities)}
        </dl>
      )}
    </div>
  );
}
