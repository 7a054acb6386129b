import "./cards.css";
import { useEffect, useRef } from "preact/hooks";
import { Toolbar } from "../curves/Toolbar";
import { NoData } from "../shell/NoData";
import { hasCards } from "../state/overview";
import { useSize } from "../ui/useSize";
import { Card } from "./Card";
import { CardGrid } from "./CardGrid";
import { sections } from "./sections";
import { fullCard, tagFilter } from "./settings";

export function CardsView() {
  if (!hasCards.value) return <NoData title="No curves yet" />;
  return (
    <>
      <Toolbar />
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
  const why = tagFilter.value
    ? "No tag matches the filter."
    : "No ticked run has anything to show.";
  return (
    <div class="curves" ref={box}>
      {sections.value.length === 0 ? (
        <p class="notice">{why}</p>
      ) : (
        width > 0 && <CardGrid width={width} />
      )}
      {fullCard.value && <Card key={fullCard.value} id={fullCard.value} full />}
    </div>
  );
}
