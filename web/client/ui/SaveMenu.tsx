import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { save } from "./download";
import { messageOf } from "./errors";
import { Icon, type IconName } from "./Icon";
import { Popover } from "./Popover";

export interface DownloadOption {
  file: string;
  note: string;
  make(): Promise<Blob>;
}

/** A menu of files to download. It shows the error if a file cannot be made. */
export function SaveMenu({
  label,
  icon = "download",
  options,
  children,
}: {
  label: string;
  icon?: IconName;
  options(): DownloadOption[];
  /** More items, after the files. */
  children?: ComponentChildren;
}) {
  const progress = useSignal("");
  const download = async ({ file, make }: DownloadOption, close: () => void) => {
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
    <Popover class="icon-button" label={label} buttonContent={<Icon name={icon} />}>
      {(close) => (
        <>
          {options().map((option) => (
            <button
              key={option.file}
              type="button"
              class="menu-item"
              onClick={() => download(option, close)}
            >
              {option.file.split(".").at(-1)?.toUpperCase()}{" "}
              <span class="muted">{option.note}</span>
            </button>
          ))}
          {children}
          {progress.value && <output class="menu-item muted">{progress.value}</output>}
        </>
      )}
    </Popover>
  );
}
