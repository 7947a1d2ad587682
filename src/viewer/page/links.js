// The address says what is being looked at, so that it can be sent to someone.

import { entries, entryOf, objectOf, objects, revisions } from "./log.js";
import { scrubTo } from "./moves.js";
import { state, update, watch } from "./state.js";

/** Browsers refuse to change the address many times a second. */
const LINK_DELAY_MS = 150;

function link() {
  const revision = revisions[state.at];
  const parts = {
    rev: String(revision),
    after: String(state.at - entryOf(revision) || ""),
    object: state.isPinned ? objects[state.object].id : "",
    field: state.field,
    q: state.query,
    manager: state.manager,
    noise: state.showsNoise ? "1" : "",
    tab: state.tab === "events" ? "" : state.tab,
  };
  const given = Object.entries(parts).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/");
}

export function followLink() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => parts.get(name) ?? "";
  const number = (/** @type {string} */ name) => Math.max(Number.parseInt(text(name), 10) || 0, 0);
  const last = entries.object.length - 1;
  const at = parts.has("rev") ? Math.min(entryOf(number("rev")) + number("after"), last) : last;
  const pinned = objects.findIndex(({ id }) => id === text("object"));
  const object = pinned < 0 ? objectOf(at) : pinned;
  update({
    at,
    object,
    isPinned: object >= 0 && (pinned >= 0 || parts.has("field")),
    field: object >= 0 ? text("field") : "",
    query: text("q"),
    manager: text("manager"),
    showsNoise: parts.has("noise"),
    tab: text("tab") === "findings" ? "findings" : "events",
  });
  if (!parts.has("rev")) scrubTo(state.shown.at(-1));
}

export function startLinks() {
  /** @type {ReturnType<typeof setTimeout>} */
  let timer;
  watch(["at", "object", "isPinned", "field", "query", "manager", "showsNoise", "tab"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", link()), LINK_DELAY_MS);
  });
  addEventListener("hashchange", followLink);
}
