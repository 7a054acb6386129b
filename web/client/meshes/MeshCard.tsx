/** Each run's mesh or point cloud at one step, seen by one camera. */
import "./meshes.css";
import { useMemo, useRef } from "preact/hooks";
import { fetchValue } from "../api/client";
import { Frame } from "../cards/Frame";
import { perCardParam } from "../cards/perCard";
import { type MediaProps, mediaTitle } from "../media/mediaCardKind";
import { MediaErrors, Panes, useRuns } from "../media/Panes";
import { capacity } from "../media/tiles";
import { usePerRun } from "../media/usePerRun";
import { useSteps } from "../media/useSteps";
import { colorOf } from "../runs/colors";
import { IconButton } from "../ui/Icon";
import { useSize } from "../ui/useSize";
import { boundsOf, unpackMesh } from "./mesh";
import type { Camera } from "./render";
import { Viewport } from "./Viewport";

const MIN_PANE = { width: 140, height: 140 };
const MAX_RUNS = 6;
const FIRST_CAMERA: Camera = { yaw: -0.6, pitch: 0.4, zoom: 1, x: 0, y: 0 };
const FIELDS = Object.keys(FIRST_CAMERA) as (keyof Camera)[];

const settings = perCardParam<keyof Camera | "sample">("cameras", false);

function cameraOf(id: string): Camera {
  const camera = { ...FIRST_CAMERA };
  for (const field of FIELDS) {
    const number = Number(settings.of(id)[field]);
    if (Number.isFinite(number)) camera[field] = number;
  }
  return { ...camera, zoom: Math.max(0.1, Math.min(camera.zoom, 1000)) };
}

function move(id: string, change: ((camera: Camera) => Partial<Camera>) | null): void {
  const changed = Object.entries(change?.(cameraOf(id)) ?? FIRST_CAMERA);
  const text = (number: number) => (change ? String(+number.toFixed(4)) : "");
  settings.change(id, Object.fromEntries(changed.map(([field, number]) => [field, text(number)])));
}

export function MeshCard(card: MediaProps) {
  const body = useRef<HTMLDivElement>(null);
  const available = useSize(body);
  const { runs, pager } = useRuns(card, Math.min(capacity(available, MIN_PANE), MAX_RUNS));
  const { valueIn, noteOf, slider, error } = useSteps(card, available.width > 0 ? runs : []);
  const wanted = Math.max(0, Number.parseInt(settings.of(card.id).sample ?? "", 10) || 0);
  const { byRun, errors } = usePerRun({
    requests: runs.flatMap((run) => {
      const value = valueIn(run);
      return value ? [[run.name, { ...value.request, sample: wanted }] as const] : [];
    }),
    load: async (request, signal) => unpackMesh(await fetchValue("PackedMesh", request, signal)),
  });
  const meshes = [...(byRun?.values() ?? [])];
  const bounds = useMemo(() => boundsOf(meshes), [byRun]);
  const batch = Math.max(1, ...meshes.map((mesh) => mesh.batch));
  const sample = Math.min(wanted, batch - 1);
  const turn = (by: number) => () =>
    settings.change(card.id, { sample: String((sample + by + batch) % batch || "") });
  const reset = FIELDS.some((field) => settings.of(card.id)[field]) && (
    <IconButton icon="reset" label="Reset the camera" onClick={() => move(card.id, null)} />
  );
  return (
    <Frame {...card} title={mediaTitle(card.tag)} status={reset}>
      <div class="card-body inset" ref={body}>
        <Panes card={card} runs={runs} available={available} shape={MIN_PANE} noteOf={noteOf}>
          {(run, size) => {
            if (valueIn(run) === null) return <p class="fault muted">Nothing this early.</p>;
            const mesh = byRun?.get(run.name);
            if (mesh?.vertices.length === 0) return <p class="fault muted">It has no points.</p>;
            return (
              mesh && (
                <Viewport
                  {...{ mesh, bounds, size }}
                  color={colorOf(run)}
                  camera={cameraOf(card.id)}
                  takesWheel={Boolean(card.full)}
                  onMove={(change) => move(card.id, change)}
                />
              )
            );
          }}
        </Panes>
      </div>
      <MediaErrors errors={error ? [error] : errors} />
      <footer class="media-footer">
        {slider}
        {batch > 1 && (
          <span class="pager">
            <IconButton icon="left" label="Previous mesh" onClick={turn(-1)} />
            mesh {sample + 1} of {batch}
            <IconButton icon="right" label="Next mesh" onClick={turn(1)} />
          </span>
        )}
        {pager}
      </footer>
    </Frame>
  );
}
