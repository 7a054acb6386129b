import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Icon } from "./Icon";

const RENDER_RETRY_MS = 5000;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Takes the place of a chart or a view that failed to load. */
export function ErrorNotice({ error }: { error: string }) {
  return (
    <p class="notice error-notice">
      <Icon name="warning" />
      <span>Cannot be shown: {error}</span>
      <small>The page will try again.</small>
    </p>
  );
}

interface BoundaryProps {
  fallback(error: string): ComponentChildren;
  children: ComponentChildren;
}

/** Contains an exception that is thrown while rendering, and renders the children again later. */
export function ErrorBoundary({ fallback, children }: BoundaryProps) {
  const [error, reset] = useErrorBoundary((error) => console.error(error));
  useEffect(() => {
    if (!error) return;
    const timer = setTimeout(reset, RENDER_RETRY_MS);
    return () => clearTimeout(timer);
  }, [error]);
  return error ? fallback(messageOf(error)) : children;
}
