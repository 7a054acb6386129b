/** The profile view's settings, which are stored in the URL. */
import { choiceParam, flagParam, numbersParam, textParam } from "../state/url";

export type Range = readonly [from: number, to: number];
/** No range was chosen, so the timeline shows the chosen step or the whole trace. */
export const WHOLE: Range = [0, 0];

export const chosenRun = textParam("profile-run");
/** A step's number. With none, every step counts. */
export const chosenStep = textParam("profile-step");
export const rowKind = choiceParam("profile-by", ["module", "op"]);
/** The title of the column by which rows are sorted. */
export const sortColumn = textParam("profile-sort");
export const rowFilter = textParam("profile-filter");
export const showsPython = flagParam("python");
/** In microseconds from the start of the trace. */
export const timeRange = numbersParam("timeline", WHOLE);
