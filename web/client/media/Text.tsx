import { useLayoutEffect, useRef } from "preact/hooks";
import { fetchValue } from "../api/client";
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
  return error ? <MediaError>{error}</MediaError> : <div class="prose" ref={box} />;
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
