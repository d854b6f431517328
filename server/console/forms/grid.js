// A search's grid: parameters, each with the values to try.
import { h } from '../lib/dom.js';
import { labelled, parseList, suggest } from './fields.js';

/** @param {() => string[]} keys Those that the estimator and the steps now offer. */
export function gridField(keys) {
  /** @type {{key: HTMLInputElement, values: HTMLInputElement}[]} */
  const rows = [];
  const list = h('div', { class: 'stack' });
  function add() {
    const key = h('input', { autocomplete: 'off', spellcheck: 'false' });
    const values = h('input', { autocomplete: 'off', placeholder: '0.01, 0.1, 1, 10' });
    const valuesField = labelled('grid.', 'Values to try', values);
    let suggestions = suggest(key, []);
    key.addEventListener('focus', () => suggestions.replaceWith((suggestions = suggest(key, keys()))));
    key.addEventListener('input', () => (valuesField.dataset.field = `grid.${key.value.trim()}`));
    rows.push({ key, values });
    list.append(h('div', { class: 'fields' }, labelled('grid.', 'Parameter', key), valuesField, suggestions));
    return key;
  }
  add();
  const more = h('div', {}, h('button', { type: 'button', onclick: () => add().focus() }, 'Add parameter'));
  const read = () =>
    Object.fromEntries(
      rows
        .filter(({ key }) => key.value.trim())
        .map(({ key, values }) => [key.value.trim(), parseList(values.value)]),
    );
  return { name: 'grid', element: h('div', { class: 'stack', 'data-field': 'grid' }, list, more), read };
}
