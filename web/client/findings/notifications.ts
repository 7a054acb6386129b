/** Shows a system notification for each new error and warning, if the user turned that on. */
import { computed, effect, signal } from "@preact/signals";
import { fetchJson } from "../api/client";
import type { Finding } from "../api/generated";
import { kindName, showFinding } from "../state/findings";
import { status } from "../state/overview";
import { Resource } from "../state/Resource";
import { immediately } from "../state/scheduling";
import { count } from "../ui/names";
import { withStorage } from "../ui/storage";

const KEY = "scopeboard-notify";
/** A hidden tab gets no live updates, so findings are polled for. */
const POLL_MS = 3000;
/** More new findings than this share one notification. */
const MAX_SEPARATE = 3;

export const canNotify = isSecureContext && "Notification" in window;
export const permission = signal(canNotify ? Notification.permission : "denied");
/** It is not stored in the URL, since the permission belongs to this browser. */
const isWanted = signal(withStorage((storage) => storage.getItem(KEY)) === "on");
export const isNotifying = computed(() => isWanted.value && permission.value === "granted");

export async function setNotifying(on: boolean): Promise<void> {
  if (on) permission.value = await Notification.requestPermission();
  isWanted.value = on && permission.value === "granted";
  withStorage((storage) => storage.setItem(KEY, isWanted.value ? "on" : ""));
}

/** It survives a change of the message, the step, and the run's name. */
function identity({ severity, kind, trial_id }: Finding): string {
  return JSON.stringify([severity, kind, trial_id]);
}

function notify(finding: Finding, body: string): void {
  const run = finding.trial === null ? "" : ` in ${finding.trial}`;
  const title = `${finding.severity === "error" ? "Error" : "Warning"}${run}: ${kindName(finding)}`;
  // The tag lets two tabs show one notification.
  const notification = new Notification(title, { body, tag: identity(finding) });
  notification.onclick = () => {
    window.focus();
    showFinding(finding);
    notification.close();
  };
}

/** Returns the function that stops it. The findings in the first answer are not new. */
function watchFindings(): () => void {
  let known: Set<string> | undefined;
  const load = async (signal: AbortSignal) => {
    const { findings } = await fetchJson("findings", {}, signal);
    const alarms = findings.filter(({ severity, expected }) => severity !== "note" && !expected);
    const isFirst = !known;
    known ??= new Set();
    const fresh: Finding[] = [];
    for (const finding of alarms) {
      if (!isFirst && !known.has(identity(finding))) fresh.push(finding);
      known.add(identity(finding));
    }
    if (fresh[0] && fresh.length > MAX_SEPARATE)
      notify(fresh[0], `And ${count(fresh.length - 1, "more finding")}.`);
    else for (const finding of fresh) notify(finding, finding.summary);
  };
  const resource = new Resource<void>({ schedule: immediately });
  resource.request({ key: "", load });
  const timer = setInterval(() => resource.refresh(), POLL_MS);
  return () => {
    clearInterval(timer);
    resource.request(null);
  };
}

const hasLoaded = signal(false);
effect(() => {
  if (status.value && !status.value.loading) hasLoaded.value = true;
});
effect(() => (isNotifying.value && hasLoaded.value ? watchFindings() : undefined));
