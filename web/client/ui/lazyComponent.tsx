import { signal } from "@preact/signals";
import type { ComponentType, FunctionComponent } from "preact";

/** A component whose code is loaded when it is first shown. `load` imports a folder's `lazy.ts`. */
export function lazyComponent<P extends object>(
  load: () => Promise<ComponentType<P>>,
): FunctionComponent<P> {
  const loaded = signal<{ Component?: ComponentType<P>; hasFailed?: true }>({});
  let hasStarted = false;
  return (props) => {
    if (!hasStarted) {
      hasStarted = true;
      load().then(
        (Component) => (loaded.value = { Component }),
        () => (loaded.value = { hasFailed: true }),
      );
    }
    const { Component, hasFailed } = loaded.value;
    if (Component) return <Component {...props} />;
    // A browser remembers that a script failed to load, so only a reload tries again.
    return hasFailed ? (
      <p class="notice error-notice">
        This part of the page could not be loaded.
        <button type="button" class="button" onClick={() => location.reload()}>
          Reload
        </button>
      </p>
    ) : null;
  };
}
