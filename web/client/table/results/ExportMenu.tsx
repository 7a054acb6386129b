import { useSignal } from "@preact/signals";
import { fetchFile } from "../../api/client";
import type { TableFormat } from "../../api/generated";
import { copyText } from "../../ui/clipboard";
import { save } from "../../ui/download";
import { messageOf } from "../../ui/errors";
import { Icon, IconButton } from "../../ui/Icon";
import { Popover } from "../../ui/Popover";
import { request } from "./state";

const FORMATS: readonly [TableFormat, name: string, extension: string, note: string][] = [
  ["latex", "LaTeX", "tex", "for booktabs"],
  ["markdown", "Markdown", "md", ""],
  ["text", "Text", "txt", ""],
  ["csv", "CSV", "csv", "every digit"],
  ["json", "JSON", "json", "every digit"],
];

const TYPES = ["text/plain", "text/csv"];

export function ExportMenu() {
  const buttonContent = (
    <>
      <Icon name="download" />
      Export
    </>
  );
  return (
    <Popover class="button" label="Export the table" buttonContent={buttonContent}>
      {() => <Formats />}
    </Popover>
  );
}

function Formats() {
  const outcome = useSignal("");
  const run = async (format: TableFormat, done: string, use: (file: Blob) => unknown) => {
    outcome.value = "Preparing…";
    try {
      await use(await fetchFile("results/file", { table: request.value, format }, TYPES));
      outcome.value = done;
    } catch (error) {
      outcome.value = `Failed: ${messageOf(error)}`;
    }
  };
  return (
    <div class="export-formats">
      {FORMATS.map(([format, name, extension, note]) => (
        <div class="control" key={format}>
          <div>
            {name} <span class="muted">{note}</span>
          </div>
          <IconButton
            icon="copy"
            label={`Copy ${name}`}
            onClick={() =>
              run(format, `Copied as ${name}.`, async (file) => copyText(await file.text()))
            }
          />
          <IconButton
            icon="download"
            label={`Download ${name}`}
            onClick={() =>
              run(format, `Saved as results.${extension}.`, (file) =>
                save(`results.${extension}`, file),
              )
            }
          />
        </div>
      ))}
      <output class="muted">{outcome.value}</output>
    </div>
  );
}
