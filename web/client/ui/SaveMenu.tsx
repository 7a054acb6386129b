import { useSignal } from "@preact/signals";
import { save } from "./download";
import { messageOf } from "./errors";
import { Icon, type IconName } from "./Icon";
import { Popover } from "./Popover";

export interface Offer {
  file: string;
  note: string;
  make(): Promise<Blob>;
}

/** A button with a menu of files to download, which says why if one cannot be made. */
export function SaveMenu({
  label,
  icon = "download",
  offers,
}: {
  label: string;
  icon?: IconName;
  offers(): Offer[];
}) {
  const progress = useSignal("");
  const take = async ({ file, make }: Offer, close: () => void) => {
    progress.value = "Preparing…";
    try {
      save(file, await make());
      progress.value = "";
      close();
    } catch (error) {
      progress.value = `Failed: ${messageOf(error)}`;
    }
  };
  return (
    <Popover class="icon-button" label={label} face={<Icon name={icon} />}>
      {(close) => (
        <>
          {offers().map((offer) => (
            <button
              key={offer.file}
              type="button"
              class="menu-item"
              onClick={() => take(offer, close)}
            >
              {offer.file.split(".").at(-1)?.toUpperCase()} <span class="muted">{offer.note}</span>
            </button>
          ))}
          {progress.value && <output class="menu-item muted">{progress.value}</output>}
        </>
      )}
    </Popover>
  );
}
