import type { CardKind } from "../cards/registry";
import { layoutCards, scalarCards } from "../curves/cardKinds";
import { histogramCards } from "../media/HistogramCard";
import { type MediaProps, mediaCardKind } from "../media/mediaCardKind";
import { prCurveCards } from "../media/PrCard";
import { audioCards, imageCards, textCards } from "../media/SampleCards";
import { undrawnCard } from "../media/UndrawnCard";
import { lazyComponent } from "../ui/lazyComponent";

const TableCard = lazyComponent<MediaProps>(
  async () => (await import("../logged-tables/lazy")).TableCard,
);
const VideoCard = lazyComponent<MediaProps>(async () => (await import("../media/lazy")).VideoCard);
const MeshCard = lazyComponent<MediaProps>(async () => (await import("../meshes/lazy")).MeshCard);

/** Every kind of card, in the order of their sections in the grid. */
export const CARD_KINDS: readonly CardKind[] = [
  layoutCards,
  scalarCards,
  histogramCards,
  imageCards,
  textCards,
  mediaCardKind("tables", "Tables", TableCard),
  audioCards,
  mediaCardKind("video", "Video", VideoCard),
  mediaCardKind("mesh", "Meshes", MeshCard),
  prCurveCards,
  undrawnCard,
];
