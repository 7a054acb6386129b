/** The media cards' settings, which are stored in the URL. */
import { flagParam, listParam, numberParam } from "../state/url";
import type { SliderPosition } from "./timeline";

/** Whether histograms are drawn as bands of quantiles, and not as ridges. */
export const asBands = flagParam("bands");
/** Whether text is shown as it was logged, and not as Markdown. */
export const asLogged = flagParam("plain");
/** Screen pixels for each image pixel in a full-size card. 0 fits the image to its pane. */
export const magnification = numberParam("zoom", 0, 0, 64);

/** Each item is `step.repeat:id`. A card that is not listed follows the latest step. */
const pinned = listParam("steps");

const idOf = (item: string) => item.slice(item.indexOf(":") + 1);

export function pinnedPosition(id: string): SliderPosition | undefined {
  const found = /^(-?\d+)\.(\d+):/.exec(pinned.value.find((item) => idOf(item) === id) ?? "");
  return found ? { step: BigInt(found[1] ?? 0), repeat: Number(found[2]) } : undefined;
}

export function pinPosition(id: string, position: SliderPosition | undefined): void {
  const others = pinned.value.filter((item) => idOf(item) !== id);
  pinned.value = position ? [...others, `${position.step}.${position.repeat}:${id}`] : others;
}
