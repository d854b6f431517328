// The stored datasets; on an empty daemon, the welcome.
import { uploadForm } from '../../forms/upload.js';
import { get, post, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, moment, number } from '../../lib/format.js';
import { go } from '../../lib/route.js';
import { SAMPLES } from '../../lib/samples.js';
import { action, curlButton } from '../../ui/actions.js';
import { badge, card, linkTo, page, pair } from '../../ui/layout.js';
import { loadRemainder, pagedTable } from '../../ui/table.js';
/** @import { Dataset } from '../../lib/types.js' */

/** @param {boolean} isWelcome */
function samples(isWelcome) {
  return card(
    { title: 'Try a sample' },
    h(
      'ul',
      { class: 'samples' },
      SAMPLES.map(({ name, summary }, index) =>
        h(
          'li',
          {},
          h('span', { class: 'muted' }, summary),
          action(`Load ${name}`, post(['datasets'], { query: { sample: name } }), {
            then: ({ id }) => go(['datasets', id]),
            tone: isWelcome && index === 0 ? 'primary' : '',
          }),
        ),
      ),
    ),
  );
}

/** @param {Dataset[]} items */
function datasetTable(items) {
  return pagedTable(
    'datasets',
    [
      {
        title: 'Dataset',
        cell: ({ id, warnings }) => [
          linkTo('datasets', id),
          warnings.length > 0 && badge(counted(warnings.length, 'warning'), 'warn'),
        ],
      },
      { title: 'Rows', numeric: true, cell: ({ rows }) => number(rows) },
      { title: 'Columns', numeric: true, cell: ({ columns }) => number(columns.length) },
      { title: 'Added', numeric: true, cell: (dataset) => moment(dataset.created_at) },
    ],
    items,
    ({ id }) => id,
  );
}

export async function datasetList() {
  const call = get(['datasets']);
  const { items, next } = await send(call);
  const list = datasetTable(items);
  const upload = await uploadForm({
    path: ['datasets'],
    verb: 'Upload',
    onStored: (made) => list.update([made, ...list.items()]),
    invitation: 'Drop files here, or choose them',
    detail: 'CSV, TSV, JSON, JSON Lines or libsvm',
  });
  const sources = [card({ title: 'Upload a table' }, upload), samples(!items.length)];
  if (!items.length)
    return page(
      {
        title: 'Start with a table',
        summary:
          'Add some data, train a model on it, and see how well it does. Everything here is also one curl command.',
      },
      pair(sources),
    );
  loadRemainder(list, call, next);
  return page(
    { title: 'Datasets' },
    h(
      'div',
      { class: 'with-aside' },
      card({ title: 'Stored', tools: curlButton('List datasets', () => call) }, list.element),
      h('div', { class: 'stack' }, sources),
    ),
  );
}
