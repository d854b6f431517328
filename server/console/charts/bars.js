// Labelled bars, as text that can be selected and read aloud.
import { h, styled } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { browse } from '../ui/table.js';

/** @typedef {{label: string, value: number, text?: string}} Bar */

/** @param {Bar[]} items */
function extent(items) {
  return items.reduce(([low, high], { value }) => [Math.min(low, value), Math.max(high, value)], [0, 0]);
}

/** @param {number} value @param {number[]} range What the full width stands for. */
export function bar(value, [low, high]) {
  const span = high - low || 1;
  return styled(h('span', { class: value < 0 ? 'bar negative' : 'bar' }), {
    start: (Math.min(value, 0) - low) / span,
    size: Math.abs(value) / span,
  });
}

/** @param {Bar[]} items @param {number[]} [range] */
export function bars(items, range = extent(items)) {
  return h(
    'ul',
    { class: 'bars' },
    items.map(({ label, value, text = number(value) }) =>
      h(
        'li',
        {},
        h('span', { class: 'clipped', title: label }, label),
        bar(value, range),
        h('span', { class: 'numeric' }, text),
      ),
    ),
  );
}

/** The largest first, a page at a time, all on one scale.
 * @param {string} noun @param {Bar[]} items @param {(value: number) => number} [size] */
export function rankedBars(noun, items, size = Math.abs) {
  const range = extent(items);
  const ranked = [...items].sort((a, b) => size(b.value) - size(a.value));
  return browse(ranked, { noun, size: 15, text: ({ label }) => label, render: (shown) => bars(shown, range) })
    .element;
}
