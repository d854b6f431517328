// Reading a dataset's file again, with other options or column types.
import { fieldGrid, labelled, readAll } from '../../forms/fields.js';
import { optionFields, uploadOf, uploadWith } from '../../forms/upload.js';
import { h } from '../../lib/dom.js';
import { draft } from '../../lib/route.js';
import { card } from '../../ui/layout.js';
import { select } from '../../ui/panel.js';
import { browse } from '../../ui/table.js';
/** @import { Column, Dataset } from '../../lib/types.js' */

const TYPES = ['number', 'category', 'date'];
const COLUMNS_A_PAGE = 24;

/** The `types` option, as a menu for each column. @param {Column[]} columns @param {string} [initial] */
function typesField(columns, initial = '') {
  // A name may hold commas and colons.
  const pairs = initial.matchAll(new RegExp(`\\s*(.+?):\\s*(${TYPES.join('|')})\\s*(?:,|$)`, 'g'));
  const chosen = new Map([...pairs].map(([, name, type]) => [name, type]));
  /** @param {Column} column */
  function menu({ name, type }) {
    const control = select(
      [['', chosen.has(name) ? 'Automatic' : `Automatic (${type})`], ...TYPES],
      chosen.get(name),
    );
    control.addEventListener('change', () =>
      control.value ? chosen.set(name, control.value) : chosen.delete(name),
    );
    return labelled('types.', name, control);
  }
  const list = browse(
    columns.filter(({ type }) => TYPES.includes(type)),
    {
      noun: 'columns',
      size: COLUMNS_A_PAGE,
      text: ({ name }) => name,
      render: (shown) => h('div', { class: 'fields' }, shown.map(menu)),
    },
  );
  return {
    name: 'types',
    element: h('div', { class: 'stack', 'data-field': 'types' }, list.element),
    read: () => [...chosen].map((pair) => pair.join(':')).join(',') || undefined,
  };
}

/** @param {Dataset} dataset */
export async function rereadForm({ id, name, columns }) {
  const saved = draft('reread');
  const { call, file } = uploadOf('datasets', id) ?? {};
  /** @type {Record<string, any>} */
  const initial = saved.read() ?? { ...call?.query, name };
  const options = await optionFields('/v1/datasets', ['sample', 'types'], initial);
  const types = typesField(columns, initial.types);
  const fields = [...options, types];
  return uploadWith(
    {
      path: ['datasets'],
      verb: 'Read again',
      invitation: file
        ? 'Drop another file here, or choose one'
        : `Drop ${call?.file?.name ?? 'the file'} here, or choose it`,
      detail: file ? 'Or keep the one below' : 'fitd keeps the table, not the file. Set the options first.',
      fields,
      file,
      onEdit: () => saved.write(readAll(fields)),
    },
    card({ title: 'Column types' }, types.element),
    card(
      { title: 'Options', note: `Reading again makes a new version. ${id} stays as it is.` },
      fieldGrid(options),
    ),
  );
}
