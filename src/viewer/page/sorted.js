// Searching what is in order.

/**
 * How many items at the start pass a test that all later ones fail.
 * @template Item
 * @param {ArrayLike<Item>} items
 * @param {(item: Item) => boolean} passes
 */
export function countWhile(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The place of the last number that is at most `most`, or -1.
 * @param {ArrayLike<number>} numbers
 * @param {number} most
 */
export function lastUpTo(numbers, most) {
  return countWhile(numbers, (number) => number <= most) - 1;
}

/**
 * @param {number} number
 * @param {number} least
 * @param {number} most
 */
export function clamp(number, least, most) {
  return Math.max(least, Math.min(number, most));
}
