// A model at a glance: its metrics, its main pictures, and how it was made.
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import {
  assignments,
  counted,
  duration,
  exact,
  given,
  moment,
  number,
  score,
  shortened,
  stepChain,
  title,
} from '../../lib/format.js';
import { refresh } from '../../lib/route.js';
import { curlButton } from '../../ui/actions.js';
import { card, facts, folded, pair } from '../../ui/layout.js';
import { leaderboard } from '../../ui/leaderboard.js';
import { panel } from '../../ui/panel.js';
import { warnings } from '../../ui/states.js';
import { table } from '../../ui/table.js';
import { confusionView } from './confusion.js';
import { rocChart } from './curves.js';
import { rowsChoice } from './judged.js';
import { predictedAgainstActual } from './residuals.js';
import { splitRule } from './versions.js';
/** @import { Model } from '../../lib/types.js' */
/** @import { Query } from '../../lib/route.js' */

const MOST_FEATURES_UNFOLDED = 12;

/** @param {Model['metrics']} metrics @param {string} tested What stands in the place of `test`. */
function metricsTable(metrics, tested) {
  const parts = /** @type {const} */ ([
    ['test', tested],
    ['train', 'Training'],
    ['baseline', 'Baseline'],
  ]);
  const columns = parts
    .filter(([part]) => metrics[part])
    .map(([part, heading], place) => ({
      title: heading,
      numeric: true,
      cell: (/** @type {string} */ key) =>
        h(
          place ? 'span' : 'strong',
          { title: metrics.undefined?.[part]?.[key] },
          score(metrics[part]?.[key]),
        ),
    }));
  return table(
    [{ title: 'Metric', wraps: true, cell: title }, ...columns],
    Object.keys(metrics.train ?? metrics.test ?? {}),
  );
}

/** @param {Model} model @param {Query} rows */
function metricsCard({ id, metrics, task }, rows) {
  const guess = task === 'regression' ? 'the mean' : 'the commonest class';
  if (rows.dataset)
    return panel({
      title: 'Metrics',
      note: `The baseline always guesses ${guess}.`,
      call: () => get(['models', id, 'metrics'], rows),
      render: (/** @type {Model['metrics']} */ reply) => metricsTable(reply, String(rows.dataset)),
    });
  if (!metrics.train)
    return card({ title: 'Metrics' }, 'This model was trained elsewhere. Choose a dataset to judge it on.');
  return card(
    {
      title: 'Metrics',
      note: metrics.test
        ? `The baseline always guesses ${guess}.`
        : 'No rows were held out, so these flatter the model.',
      tools: curlButton('Metrics', () => get(['models', id, 'metrics'])),
    },
    metricsTable(metrics, 'Held out'),
  );
}

/** @param {Model} model */
function settingsCard(model) {
  const { split, features, steps, positive } = model;
  return card(
    { title: 'Settings', tools: curlButton('Settings', () => get(['models', model.id])) },
    facts(
      [
        ['Estimator', model.estimator],
        ['Parameters', assignments(given(model.params)) || 'None'],
        ['Steps', stepChain(steps) || 'None'],
        [
          counted(features.length, 'feature'),
          features.length > MOST_FEATURES_UNFOLDED
            ? folded(shortened(features.join(', '), 100), () => h('p', {}, features.join(', ')))
            : features.join(', '),
        ],
        ['Rows', `${number(split.train_rows)} to train, ${number(split.test_rows)} held out`],
        ['Split', splitRule(model)],
        ['Weights', model.weights ?? 'None'],
        positive === null ? ['Task', title(model.task)] : ['Positive class', exact(positive)],
        ['Trained', `${moment(model.created_at)}, in ${duration(model.fit_seconds)}`],
      ],
      'listing',
    ),
  );
}

/** @param {Model} model @param {Query} rows */
function pictures({ id, task, metrics, dataset }, rows) {
  if (!metrics.test && !dataset && !rows.dataset) return [];
  const note = `On ${rows.unseen ? 'the unseen rows of ' : ''}${rows.dataset ?? (rows.on === 'test' ? 'the held-out rows' : 'the training rows')}.`;
  const call = (/** @type {string} */ route) => () => get(['models', id, route], rows);
  return task === 'regression'
    ? [
        panel({
          title: 'Predicted and actual',
          note,
          call: call('residuals'),
          render: predictedAgainstActual,
        }),
      ]
    : [
        panel({ title: 'ROC curve', note, call: call('roc'), render: rocChart }),
        panel({ title: 'Confusion matrix', note, call: call('confusion'), render: confusionView }),
      ];
}

/** @param {Model} model */
export function overview(model) {
  const { leaderboard: candidates, selection } = model;
  const rows = rowsChoice(model);
  return [
    warnings(model.warnings),
    h('div', { class: 'toolbar', onchange: refresh }, rows.element),
    pair(metricsCard(model, rows.query()), pictures(model, rows.query()), settingsCard(model)),
    candidates &&
      selection &&
      card(
        { title: 'How it was chosen', note: 'By cross-validation on the training rows.' },
        leaderboard(candidates, selection.scoring, candidates[0]),
      ),
  ];
}
