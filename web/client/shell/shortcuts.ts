/** Outside a text field, a key moves the focus to the control whose `aria-keyshortcuts` names it. */
export function listenForShortcuts(): void {
  addEventListener("keydown", (event) => {
    const typing = "input:not([type=checkbox], [type=radio], [type=range]), textarea, select";
    const busy = event.target instanceof Element && event.target.matches(typing);
    if (busy || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const controls = document.querySelectorAll<HTMLElement>("input[aria-keyshortcuts]");
    const control = [...controls].find((input) => input.ariaKeyShortcuts === event.key);
    if (!control) return;
    event.preventDefault();
    control.focus();
  });
}
