/** Small controls that several views use. */

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Loaded } from "../load";

const ICONS = {
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  save: "M7 4h10v16l-5-4-5 4z",
  compare: "M4 6h6v12H4zM14 6h6v12h-6z",
  whole: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M12 8h6M12 12h8M12 16h6",
};

export function Icon({ name }: { name: keyof typeof ICONS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  isPressed?: boolean;
  onClick: () => void;
}): VNode {
  const { icon, label, isPressed, onClick } = props;
  return (
    <button
      type="button"
      class="round"
      aria-label={label}
      title={label}
      aria-pressed={isPressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Check(props: {
  label: ComponentChildren;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.isOn}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

interface Options {
  label: string;
  /** Each value with its name. */
  options: Record<string, string>;
  value: string | undefined;
  onChange: (value: string) => void;
}

/** One of a few, side by side. */
export function Choice({ label, options, value, onChange }: Options): VNode {
  const group = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {Object.entries(options).map(([own, name]) => (
        <label>
          <input type="radio" name={group} checked={own === value} onChange={() => onChange(own)} />
          {name}
        </label>
      ))}
    </div>
  );
}

export function Select({ label, options, value, onChange }: Options): VNode {
  const id = useId();
  // An object lists its whole numbers first.
  const entries = Object.entries(options).sort(([a], [b]) => Number(b === "") - Number(a === ""));
  return (
    <span class="select">
      <label for={id}>{label}</label>
      <select id={id} value={value ?? ""} onChange={(event) => onChange(event.currentTarget.value)}>
        {entries.map(([own, name]) => (
          <option value={own}>{name}</option>
        ))}
      </select>
    </span>
  );
}

/** A button that opens a panel, whose content exists only while it is open. */
export function Menu(props: {
  label: string;
  isActive?: boolean;
  children: (close: () => void) => ComponentChildren;
}): VNode {
  const [isOpen, setOpen] = useState(false);
  const ref = useRef<HTMLDivElement>(null);
  const close = (): void => {
    setOpen(false);
    ref.current?.querySelector("button")?.focus();
  };
  useLayoutEffect(() => {
    const panel = ref.current?.querySelector<HTMLElement>(".panel");
    if (!panel) return;
    const beyond = panel.getBoundingClientRect().right + 12 - document.body.clientWidth;
    panel.style.left = `${-Math.max(0, beyond)}px`;
    const leave = ({ target }: Event): void => {
      if (!ref.current?.contains(target as Node)) setOpen(false);
    };
    const listening = new AbortController();
    for (const kind of ["pointerdown", "focusin"]) addEventListener(kind, leave, listening);
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), listening);
    return () => listening.abort();
  }, [isOpen]);
  return (
    <div class="menu" ref={ref}>
      <button
        class={props.isActive ? "active" : ""}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        {props.label}
      </button>
      {isOpen && <div class="panel">{props.children(close)}</div>}
    </div>
  );
}

export function Dialog(props: {
  title: string;
  action: string;
  onSubmit: (form: FormData) => void;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const [ref, id] = [useRef<HTMLDialogElement>(null), useId()];
  useEffect(() => ref.current?.showModal(), []);
  return (
    <dialog ref={ref} aria-labelledby={id} onClose={props.onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          props.onSubmit(new FormData(event.currentTarget));
          ref.current?.close();
        }}
      >
        <h2 id={id}>{props.title}</h2>
        {props.children}
        <div class="row end">
          <button type="button" onClick={() => ref.current?.close()}>
            Cancel
          </button>
          <button class="primary">{props.action}</button>
        </div>
      </form>
    </dialog>
  );
}

export function textOf(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value.trim() : "";
}

/** Why there is nothing here, and what to do next. */
export function Empty(props: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{props.title}</h2>
      <p>{props.children}</p>
    </div>
  );
}

/** What stands in for an answer that is not there. */
export function Missing({ of }: { of: Loaded<unknown> }): VNode {
  if (!of.error) return <p class="waiting">Loading…</p>;
  return (
    <div class="empty" role="alert">
      <h2>That cannot be shown</h2>
      <p>{of.error}</p>
      <p>
        <a href="#">Start again</a>
      </p>
    </div>
  );
}
