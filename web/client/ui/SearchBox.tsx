import { Icon, type IconName } from "./Icon";

/** `shortcut` is the key that moves the focus here. */
export function SearchBox(props: {
  label: string;
  text: { value: string };
  shortcut?: string;
  icon?: IconName;
}) {
  return (
    <label class="search">
      <Icon name={props.icon ?? "search"} />
      <input
        type="search"
        placeholder={props.label}
        aria-label={props.label}
        aria-keyshortcuts={props.shortcut}
        spellcheck={false}
        value={props.text.value}
        onInput={(event) => {
          props.text.value = event.currentTarget.value;
        }}
      />
    </label>
  );
}
