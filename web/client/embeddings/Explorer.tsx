/** The picture of one step, beside a panel with its colours, a search, or a point's neighbours. */
import { batch } from "@preact/signals";
import { useEffect, useMemo, useState } from "preact/hooks";
import { fetchJson } from "../api/client";
import { MediaError } from "../media/Panes";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import { save } from "../ui/download";
import { controlled, Select, Switch } from "../ui/fields";
import { formatValue } from "../ui/format";
import { IconButton } from "../ui/Icon";
import { count } from "../ui/names";
import { SearchBox } from "../ui/SearchBox";
import { Legend } from "./Legend";
import { coloringOf, find, usualColumns } from "./labels";
import type { Scene } from "./paint";
import { PointFacts, PointList } from "./points";
import { Scatter } from "./Scatter";
import * as settings from "./settings";
import { type Embedding, useSprite } from "./useEmbedding";

/** No column has this name, since names are trimmed. */
const NO_COLOR = " ";

function useNeighbors({ value, count }: Embedding) {
  const point = settings.chosenPoint.value < count ? settings.chosenPoint.value : -1;
  const request = { embedding: value.request, point, distance: settings.distance.value };
  const load = async (signal: AbortSignal) =>
    point < 0
      ? undefined
      : { point, found: await fetchJson("embeddings/neighbors", request, signal) };
  const { data, error } = useResource(
    { key: JSON.stringify(request), load },
    { schedule: immediately },
  );
  return { point, neighbors: data?.point === point ? data?.found : undefined, error };
}

export function Explorer({ embedding }: { embedding: Embedding }) {
  const { columns, points } = embedding;
  const { sprite, problem } = useSprite(embedding);
  const { point, neighbors, error } = useNeighbors(embedding);
  const [isLasso, setLasso] = useState(false);
  const [selection, setSelection] = useState<number[]>();
  // The selection follows its points through the steps.
  useEffect(() => setSelection(undefined), [embedding.count]);

  const usual = useMemo(() => usualColumns(columns), [columns]);
  const wanted = settings.colorColumn.value;
  const colored = wanted ? columns.find(([name]) => name === wanted) : usual.color;
  const coloring = useMemo(
    () => coloringOf(colored?.[1], embedding.count),
    [colored, embedding.count],
  );
  const text = settings.search.value;
  const matches = useMemo(() => (text ? find(columns, text) : undefined), [columns, text]);
  const listed = matches ?? selection;
  const thumbnails = settings.showsThumbnails.value ? sprite : undefined;
  const scene = useMemo<Scene>(() => {
    const emphasised = neighbors ? [point, ...neighbors.map(([other]) => other)] : listed;
    return { coloring, sprite: thumbnails, names: usual.name?.[1], emphasised, chosen: point };
  }, [coloring, thumbnails, usual, neighbors, listed, point]);

  const choose = (chosen: number) => {
    if (chosen < 0 && point < 0) setSelection(undefined);
    settings.chosenPoint.value = chosen;
  };
  const select = (selected: number[]) =>
    batch(() => {
      settings.search.value = "";
      settings.chosenPoint.value = -1;
      setSelection(selected.length > 0 ? selected : undefined);
    });
  const searchFor = (pattern: string) =>
    batch(() => {
      settings.search.value = pattern;
      settings.chosenPoint.value = -1;
    });
  const list = { scene, sprite, onChoose: choose };
  return (
    <div class="embedding">
      <div class="embedding-stage">
        <Scatter
          {...{ points, scene, isLasso }}
          onChoose={choose}
          onLasso={select}
          tooltipOf={(pointed) => <PointFacts {...{ columns, sprite }} point={pointed} />}
        />
        <div class="embedding-tools">
          <ResetCamera />
          <IconButton
            icon="lasso"
            label="Lasso (or hold Shift)"
            pressed={isLasso}
            onClick={() => setLasso(!isLasso)}
          />
        </div>
      </div>
      <aside>
        {columns.length > 0 && (
          <SearchBox label="Search the labels" text={controlled(text, searchFor)} />
        )}
        {columns.length > 0 && (
          <Select
            label="Colour"
            value={controlled(
              colored?.[0] ?? NO_COLOR,
              (name) => (settings.colorColumn.value = name),
            )}
            choices={[[NO_COLOR, "None"], ...columns.map(([name]) => [name, name] as const)]}
          />
        )}
        {sprite && <Switch label="Thumbnails" on={settings.showsThumbnails} />}
        {embedding.problem && <p class="fault">The labels cannot be shown: {embedding.problem}</p>}
        {problem && <p class="fault">{problem}</p>}
        {colored && (
          <Legend
            name={colored[0]}
            coloring={coloring}
            isCompact={point >= 0 || Boolean(listed)}
            onSelect={select}
          />
        )}
        {point >= 0 ? (
          <section aria-label="Neighbours">
            <PointFacts {...{ point, columns, sprite }} />
            <h3>
              Nearest neighbours
              <IconButton icon="close" label="Close the neighbours" onClick={() => choose(-1)} />
            </h3>
            {error && <MediaError>{error}</MediaError>}
            <PointList
              {...list}
              points={neighbors?.map(([other]) => other) ?? []}
              noteOf={(index) => formatValue(neighbors?.[index]?.[1] ?? 0, 3)}
            />
          </section>
        ) : listed ? (
          <section aria-label="Selected points">
            <h3>
              {count(listed.length, "point")}
              <IconButton
                icon="download"
                label="Save their indexes"
                onClick={() => save("points.txt", new Blob([`${listed.join("\n")}\n`]))}
              />
              <IconButton icon="close" label="Clear the selection" onClick={() => select([])} />
            </h3>
            <PointList {...list} points={listed} />
          </section>
        ) : (
          <p class="muted">Click a point for its neighbours. Drag with Shift to select points.</p>
        )}
      </aside>
    </div>
  );
}

/** A component of its own, so that panning renders nothing else. */
function ResetCamera() {
  if (settings.camera.value.join() === settings.FITTED.join()) return null;
  return (
    <IconButton
      icon="reset"
      label="Reset the zoom"
      onClick={() => (settings.camera.value = settings.FITTED)}
    />
  );
}
