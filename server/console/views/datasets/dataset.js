// One dataset: its heading and tabs.
import { uploadCommand } from '../../forms/upload.js';
import { get, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, moment } from '../../lib/format.js';
import { href, keptAcrossTabs } from '../../lib/route.js';
import { action, deleteAction } from '../../ui/actions.js';
import { linkButton, page, tabs } from '../../ui/layout.js';
import { notFound, warnings } from '../../ui/states.js';
import { appendForm } from './append.js';
import { columnDetail, columnGallery } from './columns.js';
import { correlations } from './correlations.js';
import { gaps } from './gaps.js';
import { splitForm, transformForm } from './prepare.js';
import { preview } from './preview.js';
import { rereadForm } from './reread.js';
/** @import { Dataset } from '../../lib/types.js' */

const TABS = [
  { key: '', title: 'Columns', view: columnGallery },
  { key: 'rows', title: 'Preview', view: preview },
  { key: 'gaps', title: 'Gaps', view: gaps },
  { key: 'correlations', title: 'Correlations', view: correlations },
  { key: 'transform', title: 'Filter and transform', view: transformForm },
  { key: 'split', title: 'Split', view: splitForm },
  { key: 'append', title: 'Append', view: appendForm },
  { key: 'read', title: 'Read again', view: rereadForm },
];

/** @param {string} ref @param {string} tab @param {string} [column] */
export async function datasetPage(ref, tab, column) {
  /** @type {Dataset} */
  const dataset = await keptAcrossTabs(() => send(get(['datasets', ref])));
  const { id } = dataset;
  const content =
    tab === 'columns' && column
      ? columnDetail(dataset, column)
      : await TABS.find(({ key }) => key === tab)?.view(dataset);
  if (!content) return notFound();
  const remedy =
    dataset.warnings.some(({ message }) => /\w=/.test(message)) &&
    h(
      'p',
      {},
      'To set an option, ',
      h('a', { href: href(['datasets', ref, 'read']) }, 'read the file again'),
      '.',
    );
  return page(
    {
      title: id,
      summary: [
        `${counted(dataset.rows, 'row')} · ${counted(dataset.columns.length, 'column')} · added ${moment(dataset.created_at)}`,
        uploadCommand('datasets', id),
      ],
      actions: [
        linkButton('Train a model', href(['train'], { dataset: id }), 'primary'),
        linkButton('Analyse', href(['analyses', 'new'], { dataset: id })),
        action('Download', { ...get(['datasets', id, 'rows']), accept: 'text/csv', saveAs: `${id}.csv` }),
        deleteAction('datasets', id, 'Models that were trained on it go on working.'),
      ],
    },
    warnings(dataset.warnings, tab !== 'read' && remedy),
    tabs(['datasets', ref], TABS, column ? '' : tab),
    content,
  );
}
