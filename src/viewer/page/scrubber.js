// The slider over the whole history, and the axis of the part that the lanes cover.

import { byId, canvasById, element, fraction, inputById } from "./dom.js";
import { entries, isChange, managerColours, revisions } from "./log.js";
import { goToRevision, scrubTo, step, zoom } from "./moves.js";
import { NOBODY } from "./palette.js";
import { position, state, update, watch } from "./state.js";
import { pen, placeAt } from "./strip.js";

const OVERVIEW_HEIGHT = 18;
const BAR_PIXELS = 5;
const TICK_PIXELS = 72;

/** Each bar shows the managers' shares of its events. */
function drawOverview() {
  const { shown, width } = state;
  const context = pen(canvasById("overview"), width, OVERVIEW_HEIGHT);
  const bars = Math.min(shown.length, Math.floor(width / BAR_PIXELS));
  for (let bar = 0; bar < bars; bar++) {
    const own = shown.slice(Math.floor((bar * shown.length) / bars), Math.floor(((bar + 1) * shown.length) / bars));
    /** @type {Map<number, number>} */
    const counts = new Map();
    for (const entry of own) counts.set(entries.manager[entry], (counts.get(entries.manager[entry]) ?? 0) + 1);
    let top = 0;
    for (const [manager, count] of [...counts].sort((a, b) => a[0] - b[0])) {
      const height = (count / own.length) * OVERVIEW_HEIGHT;
      context.fillStyle = managerColours[manager] || NOBODY;
      context.fillRect((bar * width) / bars, top, width / bars - 1, height);
      top += height;
    }
  }
}

function drawAxis() {
  const { shown, from, span, width } = state;
  const ticks = [];
  const stride = Math.ceil((span * TICK_PIXELS) / Math.max(width, 1));
  for (let cell = Math.floor((stride - 1) / 2); cell < span && from + cell < shown.length; cell++) {
    if (!isChange(shown[from + cell])) continue;
    const tick = element("span", "", String(revisions[shown[from + cell]]));
    placeAt(tick, cell, span);
    ticks.push(tick);
    cell += stride - 1;
  }
  byId("axis").replaceChildren(...ticks);
  const sight = byId("window");
  sight.hidden = span >= shown.length;
  sight.style.left = `${(from / shown.length) * 100}%`;
  sight.style.width = `${(span / shown.length) * 100}%`;
}

function drawThumb() {
  const [scrubber, revision] = [byId("scrubber"), String(revisions[state.at])];
  placeAt(byId("thumb"), position(), state.shown.length);
  inputById("revision").value = revision;
  scrubber.ariaValueNow = revision;
}

export function startScrubber() {
  const [scrubber, revision] = [byId("scrubber"), inputById("revision")];
  const drag = (/** @type {PointerEvent} */ event) =>
    scrubTo(state.shown[Math.floor(fraction(event, scrubber) * state.shown.length)]);
  scrubber.ariaValueMin = "1";
  scrubber.ariaValueMax = String(revisions.at(-1));
  scrubber.onpointerdown = (event) => {
    scrubber.setPointerCapture(event.pointerId);
    drag(event);
  };
  scrubber.onpointermove = (event) => scrubber.hasPointerCapture(event.pointerId) && drag(event);
  revision.onchange = () => {
    if (/^\s*\d+\s*$/.test(revision.value)) goToRevision(Number(revision.value));
    drawThumb();
  };
  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(1 / 2);
  new ResizeObserver(() => update({ width: scrubber.clientWidth })).observe(scrubber);
  watch(["shown", "width"], drawOverview);
  watch(["shown", "width", "from", "span"], drawAxis);
  watch(["shown", "at"], drawThumb);
}
