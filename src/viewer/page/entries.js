// The list of events.

import { button, byId, element } from "./dom.js";
import { entries, isChange, objectOf, objects, outcomeOf, revisions, texts } from "./log.js";
import { choose } from "./moves.js";
import { chip } from "./palette.js";
import { Rows } from "./rows.js";
import { position, state, update, watch } from "./state.js";

const ENTRY_HEIGHT = 46;

/** @param {number} object */
export function objectName(object) {
  return [element("span", "kind", objects[object].kind), " ", objects[object].path];
}

/** @param {number} entry */
export function authorChip(entry) {
  return chip(texts[entries.manager[entry]], texts[entries.author[entry]]);
}

/** @param {number} entry */
export function revisionCell(entry) {
  return element("span", "revision", isChange(entry) ? String(revisions[entry]) : "–");
}

/** @param {number} entry */
function entryRow(entry) {
  const [summary, action, outcome] = [texts[entries.summary[entry]], texts[entries.action[entry]], outcomeOf(entry)];
  const lines =
    objectOf(entry) < 0
      ? [[element("span", "marker", summary)]]
      : [
          [element("span", "", ...objectName(objectOf(entry))), authorChip(entry)],
          [element("span", `summary ${outcome}`, summary || outcome), element("span", "action", action)],
        ];
  const cells = lines.map((line) => element("span", "pair", ...line));
  const row = button("plain entry", () => choose(entry), revisionCell(entry), ...cells);
  row.title = summary;
  return row;
}

function drawTabs() {
  const counts = { events: state.shown.length, findings: state.findings.length };
  for (const [name, count] of Object.entries(counts)) {
    const tab = byId(`${name}-tab`);
    const badge = element("span", name === "findings" && count ? "count alarm" : "count", count.toLocaleString("en"));
    tab.replaceChildren(name, badge);
    tab.ariaSelected = String(state.tab === name);
    tab.onclick = () => update({ tab: name });
    byId(name).hidden = state.tab !== name;
  }
}

export function startEntries() {
  const rows = new Rows(byId("events"), ENTRY_HEIGHT);
  watch(["shown", "tab"], drawTabs);
  watch(["shown"], () => {
    const { shown } = state;
    rows.fill(shown.length, (at) => entryRow(shown[at]));
  });
  watch(["shown", "at", "tab"], () => rows.select(state.shown[position()] === state.at ? position() : -1));
}
