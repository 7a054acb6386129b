/** Detects that the server was upgraded while this page was open. */
import { signal } from "@preact/signals";

/** The server puts the version in the style sheet's URL. */
const styles = document.querySelector("link[href^='assets/app.css']") as HTMLLinkElement;
const loadedVersion = new URL(styles.href).searchParams.get("v");

/** Whether the server now serves another version of the page. */
export const pageIsOutdated = signal(false);

/** Pass only responses that are never cached, since a cached response names an old version. */
export function checkPageVersion(response: Response): void {
  const servedVersion = response.headers.get("x-scopeboard-page");
  if (servedVersion !== null) pageIsOutdated.value = servedVersion !== loadedVersion;
}
