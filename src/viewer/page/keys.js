// The keyboard.

import { inputById } from "./dom.js";
import { changeLane, scrubTo, step, stepWithin, zoom } from "./moves.js";
import { state, update } from "./state.js";

/** @type {Record<string, (event: KeyboardEvent) => void>} */
const KEYS = {
  ArrowLeft: (event) => (event.shiftKey ? stepWithin : step)(-1),
  ArrowRight: (event) => (event.shiftKey ? stepWithin : step)(1),
  PageUp: () => step(-Math.ceil(state.span / 10)),
  PageDown: () => step(Math.ceil(state.span / 10)),
  Home: () => scrubTo(state.shown[0]),
  End: () => scrubTo(state.shown.at(-1)),
  ArrowUp: () => changeLane(-1),
  ArrowDown: () => changeLane(1),
  "+": () => zoom(2),
  "=": () => zoom(2),
  "-": () => zoom(1 / 2),
  0: () => update({ span: Infinity }),
  "/": () => inputById("search").select(),
  Escape: () => (state.field ? update({ field: "" }) : unpin()),
};

export function unpin() {
  update({ isPinned: false, field: "" });
  scrubTo(state.at);
}

export function startKeys() {
  addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target instanceof HTMLInputElement && target.type !== "checkbox") {
      if (key === "Enter" || key === "Escape") target.blur();
      return;
    }
    const closesHelp = key === "Escape" && document.querySelector(":popover-open");
    if (event.ctrlKey || event.metaKey || event.altKey || closesHelp || !Object.hasOwn(KEYS, key)) return;
    event.preventDefault();
    KEYS[key](event);
  });
}
