import { useLayoutEffect, useRef } from "preact/hooks";
import { fetchValue, urlOf } from "../api/client";
import type { ValueRequest } from "../api/generated";
import { immediately } from "../state/scheduling";
import { useResource } from "../state/useResource";
import { MediaError } from "./Panes";

/** Logged Markdown, which the server has rendered and sanitised. */
export function Text({ request }: { request: ValueRequest }) {
  const box = useRef<HTMLDivElement>(null);
  const { data, error } = useResource(
    { key: JSON.stringify(request), load: (signal) => fetchValue("TextValue", request, signal) },
    { schedule: immediately },
  );
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.innerHTML = data?.html ?? "";
    for (const link of box.current.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
    }
  }, [data, error]);
  if (error) return <MediaError>{error}</MediaError>;
  return (
    <div class="prose">
      <Shortened request={request} whole={data?.whole} />
      <div ref={box} />
    </div>
  );
}

/** Offers the rest of a text that is too long to show. `whole` is its size in bytes. */
function Shortened({ request, whole }: { request: ValueRequest; whole: number | undefined }) {
  if (whole === undefined) return null;
  const size = whole < 1e6 ? `${Math.ceil(whole / 1e3)} kB` : `${+(whole / 1e6).toFixed(1)} MB`;
  return (
    <p class="muted">
      Only the start is shown.{" "}
      <a
        href={urlOf("media/value", { ...request, download: true })}
        download={`${request.tag}.txt`}
      >
        Download all {size}
      </a>
    </p>
  );
}

/** The text as it was logged. It never passes through an HTML parser. */
export function PlainText({ request }: { request: ValueRequest }) {
  const { data, error } = useResource(
    {
      key: JSON.stringify(request),
      load: (signal) => fetchValue("PlainText", { ...request, plain: true }, signal),
    },
    { schedule: immediately },
  );
  if (error) return <MediaError>{error}</MediaError>;
  const { rank = 0, rows = [] } = data ?? {};
  const cells = rows.flat();
  return (
    <div class="prose plain">
      <Shortened request={request} whole={data?.whole} />
      {rank > 2 && <p>This is the first table of a tensor of rank {rank}.</p>}
      {cells.length === 1 ? (
        <pre>{cells[0]}</pre>
      ) : (
        <table>
          <tbody>
            {rows.map((row) => (
              <tr>
                {row.map((text) => (
                  <td>
                    <pre>{text}</pre>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}
