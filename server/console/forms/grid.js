// A search's grid: parameters, each with the values to try.
import { h } from '../lib/dom.js';
import { exact } from '../lib/format.js';
import { labelled, suggest } from './fields.js';
import { rowList } from './rows.js';
import { parseList, parseValue } from './typed.js';

/** As parseList reads it back. @param {unknown[]} values */
function listText(values) {
  const isBare = (/** @type {unknown} */ value) =>
    typeof value === 'string' && parseValue(value) === value && !value.includes(',');
  const text = values
    .map((value) => (values.every(isBare) ? exact(value) : JSON.stringify(value)))
    .join(', ');
  return values.some(Array.isArray) ? `[${text}]` : text;
}

/** @param {() => string[]} keys @param {[string, unknown]} [entry] */
function gridRow(keys, [name, tried] = ['', []]) {
  const key = h('input', { value: name, autocomplete: 'off', spellcheck: 'false' });
  const values = h('input', {
    value: listText([tried].flat()),
    autocomplete: 'off',
    placeholder: '0.01, 0.1, 1, 10',
  });
  const valuesField = labelled(`grid.${name}`, 'Values to try', values);
  key.addEventListener('input', () => (valuesField.dataset.field = `grid.${key.value.trim()}`));
  return { key, values, parts: [labelled('grid.', 'Parameter', key), valuesField, suggest(key, keys)] };
}

/** @param {() => string[]} keys @param {Record<string, unknown>} initial */
function oneGrid(keys, initial) {
  const { parts, rows } = rowList('parameter', Object.entries(initial), (entry) => gridRow(keys, entry));
  /** A parameter that is entered twice gets the values of both. Values with no parameter are sent, to be refused. */
  function read() {
    /** @type {Map<string, unknown[]>} */
    const grid = new Map();
    for (const { key, values } of rows()) {
      const name = key.value.trim();
      if (name || values.value.trim())
        grid.set(name, [...new Set([...(grid.get(name) ?? []), ...parseList(values.value.trim(), true)])]);
    }
    return Object.fromEntries(grid);
  }
  return { parts, read };
}

/** A search that was sent through the API may have had several grids.
 * @param {() => string[]} keys Those that the estimator and the steps now offer.
 * @param {Record<string, unknown> | Record<string, unknown>[]} [initial] */
export function gridField(keys, initial = {}) {
  const grids = [initial].flat().map((grid) => oneGrid(keys, grid));
  const element = h(
    'div',
    { class: 'stack', 'data-field': 'grid' },
    grids.map(({ parts }, index) => [grids.length > 1 && h('h3', {}, `Grid ${index + 1}`), parts]),
  );
  return {
    name: 'grid',
    element,
    read: () => (grids.length > 1 ? grids.map(({ read }) => read()) : grids[0].read()),
  };
}
