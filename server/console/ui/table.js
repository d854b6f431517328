// Tables, and paging through long lists so that only a screenful is ever in the page.
import { send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { leaving } from '../lib/route.js';
import { empty, failure, wasAborted } from './states.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */

/** @template T @typedef {{title: Child, cell: (row: T) => Child, numeric?: boolean, wraps?: boolean}} TableColumn */

const ROWS_A_PAGE = 25;
const LARGEST_PAGE = 1000;

/** @template T @param {TableColumn<T>[]} columns @param {T[]} rows */
export function table(columns, rows) {
  const look = (/** @type {TableColumn<T>} */ { numeric, wraps }) => (numeric ? 'numeric' : wraps && 'wraps');
  return h(
    'div',
    { class: 'scroll' },
    h(
      'table',
      {},
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          columns.map((column) => h('th', { scope: 'col', class: look(column) }, column.title)),
        ),
      ),
      h(
        'tbody',
        {},
        rows.map((row) =>
          h(
            'tr',
            {},
            columns.map((column) => h('td', { class: look(column) }, column.cell(row))),
          ),
        ),
      ),
    ),
  );
}

/** Previous and Next. It hides when one page holds everything.
 * @param {string} noun @param {number} size @param {(offset: number) => void} onMove */
export function pager(noun, size, onMove) {
  let offset = 0;
  const position = h('span', { class: 'muted', role: 'status' });
  const [previous, next] = /** @type {const} */ ([
    ['Previous', -size],
    ['Next', size],
  ]).map(([text, step]) => {
    const button = h('button', { type: 'button', 'aria-label': `${text} ${noun}` }, text);
    button.addEventListener('click', () => button.ariaDisabled || onMove(offset + step));
    return button;
  });
  const element = h('div', { class: 'pager', hidden: true }, position, previous, next);
  /** @param {number} start @param {number} total */
  function show(start, total) {
    offset = start;
    element.hidden = total <= size;
    position.textContent = `${number(start + 1)}–${number(Math.min(start + size, total))} of ${number(total)} ${noun}`;
    previous.ariaDisabled = start <= 0 ? 'true' : null;
    next.ariaDisabled = start + size >= total ? 'true' : null;
  }
  return { element, show };
}

/** A list with a filter and pages.
 * @template T @param {T[]} items
 * @param {{noun: string, text: (item: T) => string, render: (shown: T[], all: T[]) => Child, size?: number}} options */
export function browse(items, { noun, text, render, size = ROWS_A_PAGE }) {
  let offset = 0;
  const body = h('div');
  const filter = h('input', {
    type: 'search',
    placeholder: `Filter ${noun}`,
    'aria-label': `Filter ${noun}`,
    oninput: () => draw(0),
  });
  // Inside a form, Enter would submit it.
  filter.addEventListener('keydown', (event) => event.key === 'Enter' && event.preventDefault());
  const pages = pager(noun, size, draw);
  const bar = h('div', { class: 'toolbar spread' }, filter, pages.element);
  /** @param {number} start */
  function draw(start) {
    const wanted = filter.value.toLowerCase();
    const matches = wanted ? items.filter((item) => text(item).toLowerCase().includes(wanted)) : items;
    offset = start;
    bar.hidden = items.length <= Math.min(size, ROWS_A_PAGE);
    pages.show(start, matches.length);
    fill(
      body,
      matches.length ? render(matches.slice(start, start + size), items) : empty(`No ${noun} match`),
    );
  }
  /** @param {T[]} replacement */
  function update(replacement) {
    items = replacement;
    draw(offset);
  }
  draw(0);
  return { element: h('div', { class: 'stack' }, bar, body), items: () => items, update };
}

/** @template T @param {string} noun @param {TableColumn<T>[]} columns @param {T[]} rows @param {(row: T) => string} text */
export function pagedTable(noun, columns, rows, text) {
  return browse(rows, { noun, text, render: (shown) => table(columns, shown) });
}

/** Adds a listing's later pages to a table that already shows the first.
 * @template T @param {ReturnType<typeof browse<T>>} list @param {Call} call @param {string | null} cursor */
export async function loadRemainder(list, call, cursor) {
  const signal = leaving();
  try {
    while (cursor) {
      const { items, next } = await send(
        { ...call, query: { ...call.query, limit: LARGEST_PAGE, cursor } },
        { signal },
      );
      list.update([...list.items(), ...items]);
      cursor = next;
    }
  } catch (error) {
    if (!wasAborted(error)) list.element.append(failure(error));
  }
}
