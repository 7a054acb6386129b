import "./embeddings.css";
import { batch } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { cardId } from "../cards/ids";
import { pinnedPosition } from "../media/settings";
import { useSteps, type Value } from "../media/useSteps";
import { useRunWith } from "../runs/useRunWith";
import type { Run } from "../state/overview";
import { ErrorNotice } from "../ui/errors";
import { controlled, Select } from "../ui/fields";
import { formatStep } from "../ui/format";
import { count } from "../ui/names";
import { Explorer } from "./Explorer";
import * as settings from "./settings";
import { type Embedding, useEmbedding } from "./useEmbedding";

const PERPLEXITIES = [5, 10, 20, 30, 50, 100];

function chooseTag(tag: string): void {
  batch(() => {
    settings.chosenTag.value = tag;
    settings.chosenPoint.value = -1;
    settings.colorColumn.value = "";
    settings.camera.value = settings.FITTED;
  });
}

export function EmbeddingsView() {
  const { run, picker } = useRunWith((run) => run.media.embeddings, settings.chosenRun);
  const tags = run?.media.embeddings ?? [];
  const tag = tags.find((tag) => tag === settings.chosenTag.value) ?? tags[0];
  if (!run || tag === undefined) return null;
  const perplexities = [...new Set([...PERPLEXITIES, settings.perplexity.value])];
  return (
    <>
      <div class="toolbar embedding-toolbar">
        {picker}
        <Select
          label="Embedding"
          value={controlled(tag, chooseTag)}
          choices={tags.map((name) => [name, name])}
        />
        <Select
          label="Projection"
          value={settings.method}
          choices={[
            ["pca", "PCA"],
            ["tsne", "t-SNE"],
          ]}
        />
        {settings.method.value === "tsne" && (
          <Select
            label="Perplexity"
            value={settings.perplexity}
            choices={perplexities.map((number) => [number, String(number)])}
          />
        )}
        <Select
          label="Distance"
          value={settings.distance}
          choices={[
            ["cosine", "Cosine"],
            ["euclidean", "Euclidean"],
          ]}
        />
      </div>
      <Steps key={JSON.stringify([run.id, tag])} run={run} tag={tag} />
    </>
  );
}

function Steps({ run, tag }: { run: Run; tag: string }) {
  const id = cardId("embeddings", tag);
  const { valueIn, latestIn, slider, error } = useSteps({ id, kind: "embeddings", tag }, [run]);
  const [value, reference] = [valueIn(run), latestIn(run)];
  if (error) return <ErrorNotice error={error} />;
  return value && reference ? <Step {...{ id, value, reference, slider }} /> : null;
}

interface StepProps {
  id: string;
  value: Value;
  reference: Value;
  slider: ComponentChildren;
}

function Step({ id, value, reference, slider }: StepProps) {
  const tsne =
    settings.method.value === "tsne"
      ? { distance: settings.distance.value, perplexity: Math.round(settings.perplexity.value) }
      : null;
  const choice = JSON.stringify([tsne, pinnedPosition(id) && value.key]);
  const { shown, progress, error } = useEmbedding({ value, reference, tsne }, choice);
  return (
    <>
      {error ? (
        <ErrorNotice error={error} />
      ) : shown ? (
        <Explorer embedding={shown} />
      ) : (
        <p class="notice">Projecting…</p>
      )}
      <footer class="embedding-footer">
        {slider}
        {progress ? (
          <span class="control" role="status">
            <span>{progress.stage}</span>
            <progress aria-label="t-SNE" value={progress.done} />
            <button type="button" class="button" onClick={() => (settings.method.value = "pca")}>
              Cancel
            </button>
          </span>
        ) : (
          <span class="muted" role="status">
            {shown && !error && describe(shown, value)}
          </span>
        )}
      </footer>
    </>
  );
}

function describe(
  { count: points, dimensions, explained, isAligned, value }: Embedding,
  wanted: Value,
): string {
  if (value.key !== wanted.key) return `Loading step ${formatStep(wanted.step)}…`;
  return [
    `${count(points, "point")} of ${count(dimensions, "dimension")}`,
    explained === null ? "t-SNE" : `${(100 * explained).toFixed(1)}% of the variance`,
    !isAligned && "not aligned with the latest step",
  ]
    .filter(Boolean)
    .join(" · ");
}
