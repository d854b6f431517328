// A square matrix as a shaded table.
import { h, styled } from '../lib/dom.js';

/** `strength` runs from -1 to 1. A `dense` map turns its column headings on end.
 * @param {string[]} labels @param {(row: number, column: number) => {text: string, strength: number, hint: string}} cell
 * @param {{corner?: string, dense?: boolean}} options */
export function heatmap(labels, cell, { corner, dense }) {
  const heading = (/** @type {string} */ label, /** @type {string} */ scope) =>
    h('th', { scope, title: label }, h('span', { class: 'clipped' }, label));
  /** @param {number} row @param {number} column */
  function shaded(row, column) {
    const { text, strength, hint } = cell(row, column);
    return styled(h('td', { class: strength < 0 && 'negative', title: hint }, text), {
      strength: Math.abs(strength),
    });
  }
  return h(
    'div',
    { class: 'scroll' },
    h(
      'table',
      { class: dense ? 'heatmap dense' : 'heatmap' },
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          h('th', { class: 'corner' }, corner),
          labels.map((label) => heading(label, 'col')),
        ),
      ),
      h(
        'tbody',
        {},
        labels.map((label, row) =>
          h(
            'tr',
            {},
            heading(label, 'row'),
            labels.map((_, column) => shaded(row, column)),
          ),
        ),
      ),
    ),
  );
}
