import { runs, status } from "../state/overview";
import { Icon } from "../ui/Icon";
import { count } from "../ui/names";
import { Popover } from "../ui/Popover";

const LISTED = 100;

/** Damaged files, and runs that cannot be read now. */
export function Problems() {
  const damage = (status.value?.problems ?? []).map(({ file, offset, bytes, message }) => ({
    where: file,
    what:
      bytes > 0 ? `${message}: ${count(bytes, "byte")} passed over at offset ${offset}` : message,
  }));
  const stale = runs.value
    .filter((run) => run.stale !== null)
    .map((run) => ({ where: run.name, what: `Stale, shown as last read: ${run.stale}` }));
  const all = [...stale, ...damage];
  if (all.length === 0) return null;
  const label = count(all.length, "problem");
  const face = (
    <>
      <Icon name="warning" />
      {label}
    </>
  );
  return (
    <Popover class="button problems" label={label} face={face}>
      {() => (
        <ul class="problem-list">
          {all.slice(0, LISTED).map(({ where, what }) => (
            <li key={where + what}>
              <code>{where}</code>
              <div class="muted">{what}</div>
            </li>
          ))}
          {all.length > LISTED && (
            <li>
              <code>board inspect</code> lists the other {all.length - LISTED}.
            </li>
          )}
        </ul>
      )}
    </Popover>
  );
}
