// One model: its heading, and the tabs that apply to it.
import { uploadCommand } from '../../forms/upload.js';
import { get, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { href, keptAcrossTabs } from '../../lib/route.js';
import { action, deleteAction } from '../../ui/actions.js';
import { badge, linkButton, linkTo, page, tabs } from '../../ui/layout.js';
import { notFound } from '../../ui/states.js';
import { boundary, hasRange } from './boundary.js';
import { calibration } from './calibration.js';
import { drift } from './drift.js';
import { effects } from './effects.js';
import { features } from './features.js';
import { askForRows } from './judged.js';
import { live } from './live.js';
import { overview } from './overview.js';
import { predictions } from './predict.js';
import { promoteAction } from './promotion.js';
import { residuals } from './residuals.js';
import { thresholds } from './thresholds.js';
import { tree } from './tree.js';
import { exportAction, versions } from './versions.js';
/** @import { Child } from '../../lib/dom.js' */
/** @import { Model, ModelSchema } from '../../lib/types.js' */

/** Those that have nothing to show without rows. */
const JUDGING_TABS = ['curves', 'calibration', 'residuals'];

/** @param {Model} model @param {ModelSchema} schema
 * @returns {{key: string, title: string, view: (model: Model, schema: ModelSchema) => Child | Promise<Child>, applies?: boolean}[]} */
function tabsFor(model, schema) {
  const classifies = model.task === 'classification';
  return [
    { key: '', title: 'Overview', view: overview },
    { key: 'curves', title: 'Curves', view: thresholds, applies: classifies },
    {
      key: 'calibration',
      title: 'Calibration',
      view: calibration,
      applies: classifies && schema.probabilities,
    },
    { key: 'residuals', title: 'Residuals', view: residuals, applies: !classifies },
    { key: 'features', title: 'Features', view: features },
    {
      key: 'effects',
      title: 'Effects',
      view: effects,
      applies: schema.inputs.some(({ type }) => type !== 'sparse'),
    },
    {
      key: 'boundary',
      title: classifies ? 'Boundary' : 'Fit',
      view: boundary,
      applies: schema.inputs.some(hasRange),
    },
    { key: 'tree', title: 'Tree', view: tree, applies: hasTrees(model.estimator, model.params) },
    { key: 'predict', title: 'Predict', view: predictions },
    { key: 'drift', title: 'Drift', view: drift },
    { key: 'live', title: 'Live', view: live },
    { key: 'versions', title: 'Versions', view: versions },
  ].filter(({ applies }) => applies !== false);
}

/** @param {string} estimator @param {Record<string, any>} [params] An ensemble's may name what it is made of. */
function hasTrees(estimator, params) {
  return /Tree|Forest|Boost|Bagging/.test(params?.estimator?.estimator ?? estimator);
}

/** @param {string} ref @returns {Promise<[Model, ModelSchema]>} */
async function load(ref) {
  const model = await send(get(['models', ref]));
  return [model, await send(get(['models', model.id, 'schema']))];
}

/** @param {string} ref @param {string} tab */
export async function modelPage(ref, tab) {
  const [model, schema] = await keptAcrossTabs(() => load(ref));
  const { id } = model;
  const offered = tabsFor(model, schema);
  const view = offered.find(({ key }) => key === tab)?.view;
  if (!view) return notFound();
  return page(
    {
      title: id,
      badge: model.promoted && badge('promoted', 'accent'),
      summary: [
        model.estimator,
        model.target && [', predicting ', h('strong', {}, model.target)],
        model.dataset ? [' from ', linkTo('datasets', model.dataset)] : ' (imported)',
        uploadCommand('models', id),
      ],
      actions: [
        !model.promoted && promoteAction(model),
        model.dataset && linkButton('Retrain', href(['train'], { from: id })),
        exportAction(model),
        action('Export ONNX', { ...get(['models', id, 'export'], { format: 'onnx' }), saveAs: `${id}.onnx` }),
        deleteAction('models', id, 'Requests that name it will fail.'),
      ],
    },
    tabs(['models', ref], offered, tab),
    (JUDGING_TABS.includes(tab) && askForRows(model)) || (await view(model, schema)),
  );
}
