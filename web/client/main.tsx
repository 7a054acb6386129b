import "./ui/theme.css";
import "./ui/controls.css";
import { render } from "preact";
import { registerCardKinds } from "./cards/registry";
import { App } from "./shell/App";
import { CARD_KINDS } from "./shell/cardKinds";
import { listenForShortcuts } from "./shell/shortcuts";
import { startLiveUpdates } from "./state/live";
import { keepFocus } from "./ui/focus";
import { openRequestedViews } from "./views/saved";

registerCardKinds(CARD_KINDS);
openRequestedViews();
startLiveUpdates();
listenForShortcuts();
keepFocus();
render(<App />, document.body);
