import { uploadForm } from '../../forms/upload.js';
import { get, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { moment, score, shortened, title } from '../../lib/format.js';
import { headlineMetric } from '../../lib/metrics.js';
import { href } from '../../lib/route.js';
import { curlButton } from '../../ui/actions.js';
import { badge, card, linkButton, linkTo, page } from '../../ui/layout.js';
import { empty } from '../../ui/states.js';
import { loadRemainder, pagedTable } from '../../ui/table.js';
/** @import { ModelSummary } from '../../lib/types.js' */

/** @param {ModelSummary} model */
function headline({ task, metrics }) {
  const metric = headlineMetric(task);
  return metrics.test
    ? [h('span', { class: 'muted' }, title(metric), ' '), score(metrics.test[metric])]
    : '–';
}

/** @param {ModelSummary[]} items */
function modelTable(items) {
  return pagedTable(
    'models',
    [
      {
        title: 'Model',
        cell: ({ id, promoted }) => [linkTo('models', id), promoted && badge('promoted', 'accent')],
      },
      { title: 'Estimator', cell: ({ estimator }) => estimator },
      { title: 'Dataset', cell: ({ dataset }) => linkTo('datasets', dataset) },
      { title: 'Target', cell: ({ target }) => shortened(target ?? '–', 30) },
      { title: 'Held-out score', numeric: true, cell: headline },
      { title: 'Trained', numeric: true, cell: (model) => moment(model.created_at) },
    ],
    items,
    ({ id, estimator, dataset, target }) => [id, estimator, dataset, target].join(' '),
  );
}

export async function modelList() {
  const call = get(['models']);
  const { items, next } = await send(call);
  const list = modelTable(items);
  const importer = await uploadForm({
    path: ['models', 'import'],
    verb: 'Import',
    onStored: (made) => list.update([made, ...list.items()]),
    invitation: 'Drop a model file here, or choose one',
    detail: "Exported from fitd, or LightGBM's text model, or XGBoost's JSON model",
  });
  loadRemainder(list, call, next);
  return page(
    { title: 'Models', actions: linkButton('Train a model', href(['train']), 'primary') },
    items.length
      ? card(
          {
            title: 'Stored',
            note: "A model's bare name serves its promoted version.",
            tools: curlButton('List models', () => call),
          },
          list.element,
        )
      : empty('No models yet', 'Train one on a dataset. Only the column to predict has to be chosen.'),
    h('section', { class: 'card' }, h('details', {}, h('summary', {}, 'Import a model'), importer)),
  );
}
