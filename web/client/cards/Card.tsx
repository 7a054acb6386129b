import { CurveCard } from "../curves/CurveCard";
import { HistogramCard } from "../media/HistogramCard";
import { PrCard } from "../media/PrCard";
import { AudioCard, ImageCard, TextCard } from "../media/SampleCards";
import type { CardProps } from "./Frame";
import { mediaOf, UNDRAWN } from "./ids";
import { UndrawnCard } from "./UndrawnCard";

const MEDIA_CARDS = {
  histograms: HistogramCard,
  images: ImageCard,
  text: TextCard,
  audio: AudioCard,
  pr_curves: PrCard,
};

/** The card that an id names. It fetches for as long as it exists. */
export function Card(props: CardProps) {
  const media = mediaOf(props.id);
  if (!media) return props.id === UNDRAWN ? <UndrawnCard {...props} /> : <CurveCard {...props} />;
  const MediaCard = MEDIA_CARDS[media.kind];
  return <MediaCard {...props} {...media} />;
}
