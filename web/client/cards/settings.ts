/** The card grid's settings, which are stored in the URL. */

import { choiceParam, listParam, textParam } from "../state/url";
import { chosenView, view } from "../state/view";

export const tagFilter = textParam("tags");
export const cardSize = choiceParam("size", ["medium", "small", "large"]);
export const closedSections = listParam("folded");
/** The keys of the sections that come first, in their order. */
export const sectionOrder = listParam("sections");
export const pins = listParam("pins");
/** The card that fills the view, if any. */
export const fullCard = textParam("full");

/** A card can appear in any view, but is shown at full size only in the curves view. */
export function showFull(id: string): void {
  fullCard.value = id;
  if (view.value !== "curves") chosenView.value = "curves";
}
