// A list of like rows that the user lengthens and shortens, such as a grid's parameters.
import { h } from '../lib/dom.js';
import { announceChange } from './fields.js';

/** @template V, R
 * @param {string} noun @param {V[]} initial
 * @param {(value?: V) => R & {parts: Node[]}} makeRow */
export function rowList(noun, initial, makeRow) {
  /** @type {Set<R>} */
  const rows = new Set();
  const list = h('ol', { class: 'rows' });
  /** @param {V} [value] */
  function add(value) {
    const row = makeRow(value);
    function remove() {
      rows.delete(row);
      item.remove();
      more.focus();
      announceChange(list);
    }
    const item = h(
      'li',
      {},
      row.parts,
      h(
        'button',
        { type: 'button', class: 'quiet', 'aria-label': `Remove ${noun}`, onclick: remove },
        'Remove',
      ),
    );
    rows.add(row);
    list.append(item);
    return item;
  }
  const more = h(
    'button',
    {
      type: 'button',
      onclick: () => /** @type {HTMLElement} */ (add().querySelector('input, select')).focus(),
    },
    `Add ${noun}`,
  );
  for (const value of initial.length ? initial : [undefined]) add(value);
  return { parts: [list, h('div', {}, more)], rows: () => [...rows] };
}
