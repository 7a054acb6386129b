import { useLayoutEffect, useRef } from "preact/hooks";
import { useAnswer } from "../state/answers";
import { requestJson } from "../state/api";
import { Fault } from "./Panes";

/** Logged Markdown, which the server has rendered and sanitised. */
export function Text({ path }: { path: string }) {
  const box = useRef<HTMLDivElement>(null);
  const { value, error } = useAnswer(path, () => requestJson<{ html: string }>(path));
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.innerHTML = value?.html ?? "";
    for (const link of box.current.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
    }
  }, [value]);
  return error ? <Fault>{error}</Fault> : <div class="prose" ref={box} />;
}
