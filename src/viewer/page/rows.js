// A list of any length, of which only the rows in sight exist.

import { element } from "./dom.js";

/** Browsers cap an element's height, so a longer list scrolls faster instead. */
const TALLEST = 8_000_000;
const SPARE_ROWS = 2;

export class Rows {
  count = 0;
  /** @type {(at: number) => HTMLElement} */
  #make = () => element("div", "");
  /** @type {Map<number, HTMLElement>} */
  #made = new Map();
  #selected = -1;
  #sheet = element("div", "sheet");
  #spacer = element("div", "spacer", this.#sheet);

  /**
   * @param {HTMLElement} frame
   * @param {number} rowHeight
   */
  constructor(frame, rowHeight) {
    this.frame = frame;
    this.rowHeight = rowHeight;
    frame.classList.add("rows");
    frame.style.setProperty("--row", `${rowHeight}px`);
    frame.append(this.#spacer);
    frame.onscroll = () => this.#draw();
    new ResizeObserver(() => this.#draw()).observe(frame);
  }

  /**
   * @param {number} count
   * @param {(at: number) => HTMLElement} make
   */
  fill(count, make) {
    [this.count, this.#make] = [count, make];
    this.#made.clear();
    this.#sheet.replaceChildren();
    this.frame.classList.toggle("empty", count === 0);
    this.#spacer.style.height = `${Math.min(count * this.rowHeight, TALLEST)}px`;
    this.#draw();
  }

  /** @param {number} at */
  select(at) {
    this.#selected = at;
    this.reveal(at);
  }

  /** @param {number} at */
  reveal(at) {
    const { frame, rowHeight } = this;
    const above = at * rowHeight - frame.scrollTop * this.#speed();
    const room = frame.clientHeight - rowHeight;
    if (at >= 0 && (above < 0 || above > room)) {
      const isNext = above >= -rowHeight && above <= room + rowHeight;
      const margin = isNext ? (above < 0 ? 0 : room) : Math.floor(room / 2 / rowHeight) * rowHeight;
      frame.scrollTop = (at * rowHeight - margin) / this.#speed();
    }
    this.#draw();
  }

  #speed() {
    const [whole, sight] = [this.count * this.rowHeight, this.frame.clientHeight];
    return whole > TALLEST ? (whole - sight) / (TALLEST - sight) : 1;
  }

  #draw() {
    const { frame, rowHeight } = this;
    const top = frame.scrollTop * this.#speed();
    const first = Math.max(0, Math.floor(top / rowHeight) - SPARE_ROWS);
    const end = Math.min(this.count, Math.ceil((top + frame.clientHeight) / rowHeight) + SPARE_ROWS);
    this.#sheet.style.top = `${frame.scrollTop - top + first * rowHeight}px`;
    for (const [at, row] of this.#made) {
      if (at >= first && at < end) continue;
      row.remove();
      this.#made.delete(at);
    }
    // Rows that stay are not moved, so that they keep the focus and any selected text.
    for (let at = end - 1; at >= first; at--) {
      const row = this.#made.get(at) ?? this.#sheet.insertBefore(this.#make(at), this.#made.get(at + 1) ?? null);
      this.#made.set(at, row);
      row.classList.toggle("selected", at === this.#selected);
    }
  }
}
