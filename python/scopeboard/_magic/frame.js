// Only the browser knows how it reaches the kernel's machine, so the frame's address is chosen here.

const LOOPBACK = ["localhost", "127.0.0.1"];

/** The path under which Jupyter serves, if this page is Jupyter's. */
const jupyterBase = () => {
  const config = document.getElementById("jupyter-config-data");
  return config ? JSON.parse(config.textContent).baseUrl : document.body.dataset.baseUrl;
};

const answer = (url, options) =>
  fetch(url, { signal: AbortSignal.timeout(15_000), ...options }).catch(() => undefined);

/** The address at which the browser reaches `server`, if there is one. */
const reach = async (server, hubPrefix) => {
  const path = server.pathname + server.search;
  const colab = window.google?.colab?.kernel;
  if (colab) return new URL(path, await colab.proxyPort(Number(server.port))).href;

  for (const base of new Set([jupyterBase(), hubPrefix].filter(Boolean))) {
    const proxied = `${base.replace(/\/$/, "")}/proxy/${server.port}${path}`;
    const response = await answer(proxied);
    // Some hosts answer an unknown path with a page of their own.
    if (response?.ok && (await response.text()).includes("Scopeboard")) return proxied;
  }

  // Under the page's own host name, the cookie with the token is not a third party's.
  const direct = new URL(server);
  const isShared = ["0.0.0.0", "[::]"].includes(server.hostname);
  if (isShared || (server.hostname === "localhost" && LOOPBACK.includes(location.hostname)))
    direct.hostname = location.hostname;
  return (await answer(direct, { mode: "no-cors" })) && direct.href;
};

// biome-ignore lint/correctness/noUnusedVariables: frame.py appends the call
const show = async (element) => {
  const { url, height, hubPrefix, isShown } = element.dataset;
  if (isShown) return;
  element.dataset.isShown = "yes";
  element.textContent = "Connecting to Scopeboard…";
  const server = new URL(url);
  const src = await reach(server, hubPrefix);
  if (!src) {
    element.textContent =
      "Scopeboard does not answer. If the kernel was restarted, run this cell again. " +
      "If Jupyter runs on another machine, install jupyter-server-proxy there and restart " +
      `Jupyter, or forward port ${server.port}.`;
    return;
  }
  const frame = Object.assign(document.createElement("iframe"), { src, title: "Scopeboard" });
  frame.allow = "clipboard-write; fullscreen";
  frame.style.cssText = `width: 100%; height: ${height}px; border: 0`;
  element.replaceChildren(frame);
};
