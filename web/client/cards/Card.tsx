import { CurveCard } from "../curves/CurveCard";
import type { CardProps } from "./Frame";

export function Card(props: CardProps) {
  return <CurveCard {...props} />;
}
