/** The embeddings view's settings, which are stored in the URL. */
import { choiceParam, flagParam, numberParam, numbersParam, param, textParam } from "../state/url";

/** The centre, from -1 to 1 across the picture that fits, and the magnification. */
export type Camera = readonly [x: number, y: number, zoom: number];
export const FITTED: Camera = [0, 0, 1];

export const chosenRun = textParam("embedding-run");
export const chosenTag = textParam("embedding");
export const method = choiceParam("projection", ["pca", "tsne"]);
export const perplexity = numberParam("perplexity", 30, 2, 100);
export const distance = choiceParam("distance", ["cosine", "euclidean"]);
/** A column's name. The default is chosen by the labels, and a name that no column has is no colour. */
export const colorColumn = textParam("embedding-color");
export const showsThumbnails = flagParam("thumbnails", true);
export const search = textParam("embedding-search");
export const camera = numbersParam("embedding-view", FITTED);
/** The index of the point whose neighbours are listed, or -1. */
export const chosenPoint = param(
  "point",
  -1,
  { parse: (text) => (/^\d+$/.test(text) ? +text : undefined), print: String },
  false,
);
