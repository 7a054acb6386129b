/** The media cards' part of the address. */
import { flagParam, listParam, numberParam } from "../state/url";
import type { Stop } from "./timeline";

/** Whether histograms are drawn as bands of quantiles, and not as ridges. */
export const asBands = flagParam("bands");
/** Screen pixels for each of an image's, at full size. With 0 it fits its pane. */
export const magnification = numberParam("zoom", 0, 0, 64);

/** Each is `step.repeat:id`. A card that is not listed follows the latest step. */
const held = listParam("steps");

const idOf = (item: string) => item.slice(item.indexOf(":") + 1);

export function heldStop(id: string): Stop | undefined {
  const found = /^(-?\d+)\.(\d+):/.exec(held.value.find((item) => idOf(item) === id) ?? "");
  return found ? { step: BigInt(found[1] ?? 0), repeat: Number(found[2]) } : undefined;
}

export function holdStop(id: string, stop: Stop | undefined): void {
  const others = held.value.filter((item) => idOf(item) !== id);
  held.value = stop ? [...others, `${stop.step}.${stop.repeat}:${id}`] : others;
}
