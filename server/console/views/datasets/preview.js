// A dataset's rows, a window of rows and columns at a time.
import { get } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { exact, number, shortened } from '../../lib/format.js';
import { saveSetting, setting } from '../../lib/route.js';
import { curlButton } from '../../ui/actions.js';
import { card } from '../../ui/layout.js';
import { remote } from '../../ui/panel.js';
import { pager, table } from '../../ui/table.js';
/** @import { Dataset } from '../../lib/types.js' */

const ROWS = 20;
const COLUMNS = 40;
const LONGEST_CELL = 60;

/** @param {unknown} value */
function cell(value) {
  if (value === null) return h('span', { class: 'muted', title: 'Missing' }, '–');
  const text = exact(value);
  return h('span', { title: text.length > LONGEST_CELL && text }, shortened(text, LONGEST_CELL));
}

/** @param {Dataset} dataset */
export function preview({ id, rows: total, columns }) {
  let offset = Math.max(Number(setting('offset')) || 0, 0);
  let firstColumn = 0;
  /** @type {unknown[][]} */
  let rows = [];
  const grid = h('div');
  const call = () => get(['datasets', id, 'rows'], { offset, limit: ROWS });
  const rowPages = pager('rows', ROWS, (start) => {
    offset = Math.max(start, 0);
    saveSetting('offset', String(offset));
    box.load();
  });
  const columnPages = pager('columns', COLUMNS, draw);
  /** @param {number} start */
  function draw(start) {
    firstColumn = start;
    rowPages.show(offset, total);
    columnPages.show(start, columns.length);
    fill(
      grid,
      table(
        [
          { title: '#', cell: (index) => h('span', { class: 'muted' }, number(offset + index + 1)) },
          ...columns.slice(start, start + COLUMNS).map(({ name, type }, place) => ({
            title: cell(name),
            numeric: type === 'number',
            cell: (/** @type {number} */ index) => cell(rows[index][start + place]),
          })),
        ],
        [...rows.keys()],
      ),
    );
    return grid;
  }
  const box = remote(call, (/** @type {{rows: unknown[][]}} */ reply) => {
    rows = reply.rows;
    return draw(firstColumn);
  });
  return card(
    { title: 'Rows', tools: curlButton('Rows', call) },
    h('div', { class: 'toolbar spread' }, rowPages.element, columnPages.element),
    box.element,
  );
}
