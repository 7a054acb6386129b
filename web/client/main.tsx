import "./shell/theme.css";
import "./ui/controls.css";
import { render } from "preact";
import { App } from "./shell/App";
import { followServer } from "./state/live";

followServer();
render(<App />, document.body);
