import "./shell/theme.css";
import "./ui/controls.css";
import { render } from "preact";
import { App } from "./shell/App";
import { listenForShortcuts } from "./shell/shortcuts";
import { followServer } from "./state/live";

followServer();
listenForShortcuts();
render(<App />, document.body);
