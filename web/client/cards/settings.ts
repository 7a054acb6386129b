/** The card grid's part of the address. */
import { choiceParam, listParam, textParam } from "../state/url";

export const tagFilter = textParam("tags");
export const cardSize = choiceParam("size", ["medium", "small", "large"]);
export const closedSections = listParam("folded");
export const pins = listParam("pins");
/** The card that fills the view, if any. */
export const fullCard = textParam("full");
