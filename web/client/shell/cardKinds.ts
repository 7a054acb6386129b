import type { CardKind } from "../cards/registry";
import { layoutCards, scalarCards } from "../curves/cardKinds";
import { histogramCards } from "../media/HistogramCard";
import { prCurveCards } from "../media/PrCard";
import { audioCards, imageCards, textCards } from "../media/SampleCards";
import { undrawnCard } from "../media/UndrawnCard";

/** Every kind of card, in the order of their sections in the grid. */
export const CARD_KINDS: readonly CardKind[] = [
  layoutCards,
  scalarCards,
  histogramCards,
  imageCards,
  textCards,
  audioCards,
  prCurveCards,
  undrawnCard,
];
