import "./cards.css";
import { useComputed } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { Toolbar } from "../curves/Toolbar";
import { NoData } from "../shell/NoData";
import { runs } from "../state/overview";
import { useSize } from "../ui/useSize";
import { Card } from "./Card";
import { CardGrid } from "./CardGrid";
import { allTags, sections } from "./sections";
import { fullCard } from "./settings";

export function CardsView() {
  const hasScalars = useComputed(() => runs.value.some((run) => run.tags.length > 0)).value;
  if (!hasScalars) return <NoData title="No curves yet" />;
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
  const why =
    allTags.value.length > 0 ? "No tag matches the filter." : "No run with curves is ticked.";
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
