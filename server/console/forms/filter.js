// The conditions that a row must meet to be kept.
import { h } from '../lib/dom.js';
import { exact } from '../lib/format.js';
import { columnField } from './columns.js';
import { labelled, menuField } from './fields.js';
import { rowList } from './rows.js';
import { parseJson, parseValue } from './typed.js';
/** @import { Column } from '../lib/types.js' */

/** @typedef {{column?: string, op: string, value?: unknown}} Condition */

/** @type {[string, string][]} The API writes the last two as a comparison with null. */
const TESTS = [
  ['==', 'is'],
  ['!=', 'is not'],
  ['<', 'is below'],
  ['<=', 'is at most'],
  ['>', 'is above'],
  ['>=', 'is at least'],
  ['in', 'is one of'],
  ['not in', 'is none of'],
  ['== null', 'is missing'],
  ['!= null', 'is not missing'],
];

/** A level stays text, so that "007" is not 7. @param {string} text @param {string} op @param {Column} [column] */
function valueOf(text, op, column) {
  const one = (/** @type {string} */ item) =>
    column?.type === 'number' ? parseValue(item.trim()) : item.trim();
  if (!op.endsWith('in')) return one(text);
  const list = parseJson(text);
  return Array.isArray(list) ? list : text.split(',').map(one);
}

/** @param {unknown} value */
function textOf(value) {
  if (value == null) return '';
  const items = [value].flat().map(exact);
  return items.join('').includes(',') ? exact(value) : items.join(', ');
}

/** @param {Column[]} columns @param {Condition} [initial] */
function conditionRow(columns, initial = { op: '==' }) {
  const names = columns.map(({ name }) => name);
  const column = columnField('column', 'Column', names, { unset: 'Choose one…', initial: initial.column });
  const test = menuField('op', 'Test', TESTS, {
    initial: initial.value === null ? `${initial.op} null` : initial.op,
  });
  const value = h('input', { value: textOf(initial.value), autocomplete: 'off' });
  function adapt() {
    value.disabled = test.control.value.endsWith('null');
    value.placeholder = test.control.value.endsWith('in') ? 'With commas between' : '';
  }
  test.control.addEventListener('change', adapt);
  adapt();
  /** @returns {Condition | null} */
  function read() {
    const op = test.control.value.replace(' null', '');
    if (!column.read() && !value.value) return null;
    const tested = columns.find(({ name }) => name === column.read());
    return { column: column.read(), op, value: value.disabled ? null : valueOf(value.value, op, tested) };
  }
  return { read, parts: [column.element, test.element, labelled('value', 'Value', value)] };
}

/** @param {Column[]} columns @param {Condition[]} [initial] */
export function filterField(columns, initial = []) {
  const { parts, rows } = rowList('condition', initial, (condition) => conditionRow(columns, condition));
  /** Blank rows are not sent, so each field's path is settled only now. */
  function read() {
    const used = rows().filter((row) => row.read());
    for (const row of rows())
      ['column', 'op', 'value'].forEach(
        (key, place) => (row.parts[place].dataset.field = `filter[${used.indexOf(row)}].${key}`),
      );
    return used.length ? used.map((row) => row.read()) : undefined;
  }
  return { name: 'filter', element: h('div', { class: 'stack', 'data-field': 'filter' }, parts), read };
}
