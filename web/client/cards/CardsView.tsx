import "./cards.css";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { NoData } from "../runs/NoData";
import { hasCards } from "../state/overview";
import { useSize } from "../ui/useSize";
import { CardGrid } from "./CardGrid";
import { NoCards } from "./NoCards";
import { Card, sections } from "./registry";
import { fullCard } from "./settings";

/** The grid of cards, or the one card that is at full size. */
export function CardsView({ toolbar }: { toolbar: ComponentChildren }) {
  if (!hasCards.value) return <NoData title="No curves yet" />;
  return (
    <>
      {toolbar}
      <Cards />
    </>
  );
}

function Cards() {
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  useEffect(() => {
    const leaveFullSize = (event: KeyboardEvent) => {
      if (event.key === "Escape") fullCard.value = "";
    };
    addEventListener("keydown", leaveFullSize);
    return () => removeEventListener("keydown", leaveFullSize);
  }, []);
  return (
    <div class="curves" ref={box}>
      {sections.value.length === 0 ? <NoCards /> : width > 0 && <CardGrid width={width} />}
      {fullCard.value && <Card key={fullCard.value} id={fullCard.value} full />}
    </div>
  );
}
