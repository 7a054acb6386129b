/** The cards that show each run's value at one step, side by side. */

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Frame } from "../cards/Frame";
import { showFull } from "../cards/settings";
import { ErrorNotice } from "../ui/errors";
import { IconButton } from "../ui/Icon";
import type { Size } from "../ui/useSize";
import { useSize } from "../ui/useSize";
import { Clips } from "./Clips";
import { Images, Magnifier } from "./Images";
import { type MediaProps, mediaCardKind, mediaTitle } from "./mediaCardKind";
import { Panes, useRuns } from "./Panes";
import { asLogged, magnification } from "./settings";
import { PlainText, Text } from "./Text";
import { capacity } from "./tiles";
import { useSteps, type Value } from "./useSteps";

interface Props extends MediaProps {
  /** The smallest usable size of a pane. */
  minSize: Size;
  status?: ComponentChildren;
  /** `pinStep` stops the card from following the latest step. */
  children(value: Value, size: Size, pinStep: () => void): ComponentChildren;
}

export function SampleCard({ minSize, status, children, ...card }: Props) {
  const body = useRef<HTMLDivElement>(null);
  const available = useSize(body);
  const { runs, pager } = useRuns(card, Math.min(capacity(available, minSize), 12));
  const { valueIn, noteOf, slider, pinStep, error } = useSteps(
    card,
    available.width > 0 ? runs : [],
  );
  return (
    <Frame {...card} title={mediaTitle(card.tag)} status={status}>
      <div class="card-body inset" ref={body}>
        {error ? (
          <ErrorNotice error={error} />
        ) : (
          <Panes card={card} runs={runs} available={available} shape={minSize} noteOf={noteOf}>
            {(run, size) => {
              const value = valueIn(run);
              if (value === null) return <p class="fault muted">Nothing this early.</p>;
              return value && children(value, size, pinStep);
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
    <SampleCard {...card} minSize={{ width: 84, height: 84 }} status={card.full && <Magnifier />}>
      {(value, size) => (
        <Images
          value={value}
          available={size}
          zoom={card.full ? magnification.value : 0}
          onClick={card.full ? undefined : () => showFull(card.id)}
        />
      )}
    </SampleCard>
  );
}

function TextCard(card: MediaProps) {
  const plain = asLogged.value;
  const status = (
    <IconButton
      icon="plain"
      label="Text as logged"
      pressed={plain}
      onClick={() => {
        asLogged.value = !plain;
      }}
    />
  );
  return (
    <SampleCard {...card} minSize={{ width: 280, height: card.full ? 420 : 84 }} status={status}>
      {({ request }) => (plain ? <PlainText request={request} /> : <Text request={request} />)}
    </SampleCard>
  );
}

function AudioCard(card: MediaProps) {
  return (
    <SampleCard {...card} minSize={{ width: 280, height: 58 }}>
      {(value, _, pinStep) => <Clips value={value} onPlay={pinStep} />}
    </SampleCard>
  );
}

export const imageCards = mediaCardKind("images", "Images", ImageCard);
export const textCards = mediaCardKind("text", "Text", TextCard);
export const audioCards = mediaCardKind("audio", "Audio", AudioCard);
