import { useComputed } from "@preact/signals";
import { runs, status } from "../state/overview";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { Popover } from "../ui/Popover";

/** Damaged files, and paths that cannot be read now. */
export function Problems() {
  const stale = useComputed(() => runs.value.filter((run) => run.stale).length).value;
  const { problems = [], problemCount = 0 } = status.value ?? {};
  if (problemCount === 0) return null;
  const label = count(problemCount, "problem");
  const buttonContent = (
    <>
      <Icon name="warning" />
      {label}
    </>
  );
  return (
    <Popover class="button problems" label={label} buttonContent={buttonContent}>
      {() => (
        <ul class="problem-list">
          {stale > 0 && (
            <li>{count(stale, "stale run")}: the last data is shown, and reading is retried.</li>
          )}
          {problems.map(({ file, message }) => (
            <li key={file + message}>
              <code>{file}</code>
              <div class="muted">{message}</div>
            </li>
          ))}
          {problemCount > problems.length && (
            <li>
              <code>board inspect</code> lists the other {problemCount - problems.length}.
            </li>
          )}
        </ul>
      )}
    </Popover>
  );
}
