// Choosing among a table's columns.
import { h } from '../lib/dom.js';
import { counted, shortened } from '../lib/format.js';
import { folded } from '../ui/layout.js';
import { browse } from '../ui/table.js';
import { announceChange, menuField } from './fields.js';

const COLUMNS_A_PAGE = 60;

/** A menu of columns. One that was chosen for another dataset stays, marked, for the daemon to refuse.
 * @param {string} name @param {string} label @param {string[]} columns
 * @param {{unset: string, help?: string | null, initial?: string | null}} options */
export function columnField(name, label, columns, { unset, help, initial }) {
  /** @type {[string, string][]} */
  const absent = initial && !columns.includes(initial) ? [[initial, `${initial} (not in this dataset)`]] : [];
  return menuField(name, label, [['', unset], ...absent, ...columns], { help, initial });
}

/** As in columnField, chosen columns that the dataset lacks stay until they are unticked.
 * @param {string} name @param {string} label @param {string[]} columns
 * @param {{unset: string, help?: string | null, initial?: string[] | null}} options `unset` says what choosing none means. */
export function columnsField(name, label, columns, { unset, help, initial }) {
  const known = new Set(columns);
  const chosen = new Set(initial);
  const absent = () => [...chosen].filter((column) => !known.has(column));
  const offered = [...absent(), ...columns];
  const caution = h('p', { class: 'caution' });
  const summary = h('span');
  function summarise() {
    summary.textContent = chosen.size
      ? `${counted(chosen.size, 'column')}: ${shortened([...chosen].slice(0, 20).join(', '), 60)}`
      : unset;
    caution.textContent = `Not in this dataset: ${absent().join(', ')}. Untick, or choose another dataset.`;
    caution.hidden = !absent().length;
  }
  /** @param {string} column */
  function checkbox(column) {
    const box = h('input', {
      type: 'checkbox',
      checked: chosen.has(column),
      onchange: () => (box.checked ? chosen.add(column) : chosen.delete(column)),
    });
    return h('label', { title: column }, box, h('span', { class: 'clipped' }, column));
  }
  function picker() {
    const render = (/** @type {string[]} */ shown) => h('div', { class: 'checkboxes' }, shown.map(checkbox));
    const list = browse(offered, { noun: 'columns', size: COLUMNS_A_PAGE, text: String, render });
    function clear() {
      chosen.clear();
      list.update(offered);
      announceChange(element);
    }
    return h(
      'div',
      { class: 'stack' },
      list.element,
      h('div', {}, h('button', { type: 'button', onclick: clear }, 'Clear')),
    );
  }
  const element = h(
    'div',
    { class: 'field picker', role: 'group', 'aria-label': label, 'data-field': name, onchange: summarise },
    h('span', { class: 'label' }, label),
    folded(summary, picker, absent().length > 0),
    caution,
    help && h('p', { class: 'help' }, help),
  );
  summarise();
  return { name, element, read: () => (chosen.size ? [...chosen] : undefined) };
}
