// One dataset: its heading and tabs.
import { get, send } from '../../lib/api.js';
import { counted, moment } from '../../lib/format.js';
import { href, keptAcrossTabs } from '../../lib/route.js';
import { action, deleteAction } from '../../ui/actions.js';
import { linkButton, page, tabs } from '../../ui/layout.js';
import { notFound, warnings } from '../../ui/states.js';
import { columnDetail, columnGallery } from './columns.js';
import { correlations } from './correlations.js';
import { preview } from './preview.js';
/** @import { Dataset } from '../../lib/types.js' */

const TABS = [
  { key: '', title: 'Columns', view: columnGallery },
  { key: 'rows', title: 'Preview', view: preview },
  { key: 'correlations', title: 'Correlations', view: correlations },
];

/** @param {string} ref @param {string} tab @param {string} [column] */
export async function datasetPage(ref, tab, column) {
  /** @type {Dataset} */
  const dataset = await keptAcrossTabs(() => send(get(['datasets', ref])));
  const { id } = dataset;
  const content =
    tab === 'columns' && column
      ? columnDetail(dataset, column)
      : TABS.find(({ key }) => key === tab)?.view(dataset);
  if (!content) return notFound();
  return page(
    {
      title: id,
      summary: `${counted(dataset.rows, 'row')} · ${counted(dataset.columns.length, 'column')} · added ${moment(dataset.created_at)}`,
      actions: [
        linkButton('Train a model', href(['train'], { dataset: id }), 'primary'),
        linkButton('Analyse', href(['analyses', 'new'], { dataset: id })),
        action('Download', { ...get(['datasets', id, 'rows']), accept: 'text/csv', saveAs: `${id}.csv` }),
        deleteAction('datasets', id, 'Models that were trained on it go on working.'),
      ],
    },
    warnings(dataset.warnings),
    tabs(['datasets', ref], TABS, column ? '' : tab),
    content,
  );
}
