// What `explain` found, with each piece of evidence a way to its moment.

import { button, byId, counted, element } from "./dom.js";
import { objectName } from "./entries.js";
import { entryOf, findings, isChange, objects, texts } from "./log.js";
import { countWhile } from "./sorted.js";
import { state, update, watch } from "./state.js";

/** @typedef {import("./types.js").Finding} Finding */

const CARDS_AT_ONCE = 50;

/**
 * @param {Finding} finding
 * @param {Finding["evidence"][number]} evidence
 */
export function showEvidence({ object, fields }, [revision, changed]) {
  const [own, made] = [objects[object].entries, entryOf(revision)];
  const next = own[countWhile(own, (entry) => entry <= made)];
  const at = changed || next === undefined || isChange(next) ? made : next;
  update({ at, object, isPinned: true, field: texts[fields[0] ?? 0] });
}

/** @param {Finding} finding */
function card(finding) {
  const { evidence, count } = finding;
  const rows = evidence.map((piece) => {
    const revision = element("span", "revision", piece[1] ? String(piece[0]) : "–");
    return button("plain evidence", () => showEvidence(finding, piece), revision, element("span", "", texts[piece[2]]));
  });
  return element(
    "article",
    "",
    element("h3", "", element("span", "trouble", texts[finding.trouble]), ...objectName(finding.object)),
    element("p", "", texts[finding.summary]),
    ...rows,
    count > evidence.length ? element("p", "faint", `and ${counted(count - evidence.length, "more write")}`) : "",
    element("p", "remedy", texts[finding.remedy]),
  );
}

/** @param {number} first */
function addCards(first) {
  const [list, end] = [byId("findings"), first + CARDS_AT_ONCE];
  list.append(...state.findings.slice(first, end).map(card));
  if (end >= state.findings.length) return;
  const more = element("button", "more", `Show more (${counted(state.findings.length - end, "finding")} left)`);
  more.onclick = () => {
    more.remove();
    addCards(end);
  };
  list.append(more);
}

export function startFindings() {
  const list = byId("findings");
  if (findings.length > 0) list.dataset.empty = "None for the objects that match.";
  watch(["findings"], () => {
    list.classList.toggle("empty", state.findings.length === 0);
    list.replaceChildren();
    addCards(0);
  });
}
