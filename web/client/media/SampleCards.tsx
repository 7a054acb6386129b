/** The cards that show each run's value at one step, side by side. */

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Frame } from "../cards/Frame";
import { showFull } from "../cards/settings";
import { ErrorNotice } from "../ui/errors";
import type { Size } from "../ui/useSize";
import { useSize } from "../ui/useSize";
import { Clips } from "./Clips";
import { Images, Magnifier } from "./Images";
import { type MediaProps, mediaCardKind, mediaTitle } from "./mediaCardKind";
import { Panes, useRuns } from "./Panes";
import { magnification } from "./settings";
import { Text } from "./Text";
import { capacity } from "./tiles";
import { useSteps, type Value } from "./useSteps";

interface Props extends MediaProps {
  /** The smallest pane that is of use. */
  least: Size;
  status?: ComponentChildren;
  /** `hold` stops the card from moving on to newer steps. */
  children(value: Value, size: Size, hold: () => void): ComponentChildren;
}

function SampleCard({ least, status, children, ...card }: Props) {
  const body = useRef<HTMLDivElement>(null);
  const room = useSize(body);
  const { runs, pager } = useRuns(card, Math.min(capacity(room, least), 12));
  const { valueIn, noteOf, slider, hold, error } = useSteps(card, room.width > 0 ? runs : []);
  return (
    <Frame {...card} title={mediaTitle(card.tag)} status={status}>
      <div class="card-body inset" ref={body}>
        {error ? (
          <ErrorNotice error={error} />
        ) : (
          <Panes runs={runs} room={room} shape={least} noteOf={noteOf}>
            {(run, size) => {
              const value = valueIn(run);
              if (value === null) return <p class="fault muted">Nothing this early.</p>;
              return value && children(value, size, hold);
            }}
          </Panes>
        )}
      </div>
      <footer class="media-footer">
        {slider}
        {pager}
      </footer>
    </Frame>
  );
}

function ImageCard(card: MediaProps) {
  return (
    <SampleCard {...card} least={{ width: 84, height: 84 }} status={card.full && <Magnifier />}>
      {(value, size) => (
        <Images
          value={value}
          room={size}
          zoom={card.full ? magnification.value : 0}
          onClick={card.full ? undefined : () => showFull(card.id)}
        />
      )}
    </SampleCard>
  );
}

function TextCard(card: MediaProps) {
  return (
    <SampleCard {...card} least={{ width: 280, height: card.full ? 420 : 84 }}>
      {({ request }) => <Text request={request} />}
    </SampleCard>
  );
}

function AudioCard(card: MediaProps) {
  return (
    <SampleCard {...card} least={{ width: 280, height: 58 }}>
      {(value, _, hold) => <Clips value={value} onPlay={hold} />}
    </SampleCard>
  );
}

export const imageCards = mediaCardKind("images", "Images", ImageCard);
export const textCards = mediaCardKind("text", "Text", TextCard);
export const audioCards = mediaCardKind("audio", "Audio", AudioCard);
