// A model at a glance: its metrics, its main pictures, and how it was made.
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import {
  assignments,
  counted,
  duration,
  exact,
  moment,
  number,
  score,
  shortened,
  title,
} from '../../lib/format.js';
import { curlButton } from '../../ui/actions.js';
import { card, facts, pair } from '../../ui/layout.js';
import { leaderboard } from '../../ui/leaderboard.js';
import { panel } from '../../ui/panel.js';
import { warnings } from '../../ui/states.js';
import { table } from '../../ui/table.js';
import { confusionView } from './confusion.js';
import { rocChart } from './curves.js';
import { predictedAgainstActual } from './residuals.js';
/** @import { Model } from '../../lib/types.js' */

/** @param {Model} model */
function metricsCard({ id, metrics, task }) {
  const parts = /** @type {const} */ ([
    ['test', 'Held out'],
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
  const guess = task === 'regression' ? 'the mean' : 'the commonest class';
  return card(
    {
      title: 'Metrics',
      note: metrics.test
        ? `The baseline always guesses ${guess}.`
        : 'No rows were held out, so these flatter the model.',
      tools: curlButton('Metrics', () => get(['models', id, 'metrics'])),
    },
    table([{ title: 'Metric', wraps: true, cell: title }, ...columns], Object.keys(metrics.train)),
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
        [
          'Parameters',
          assignments(
            Object.fromEntries(Object.entries(model.params).filter(([, value]) => value !== null)),
          ) || 'None',
        ],
        ['Steps', steps.map(({ step }) => step).join(' → ') || 'None'],
        [counted(features.length, 'feature'), shortened(features.join(', '), 160)],
        ['Rows', `${number(split.train_rows)} to train, ${number(split.test_rows)} held out`],
        positive === null ? ['Task', title(model.task)] : ['Positive class', exact(positive)],
        ['Trained', `${moment(model.created_at)}, in ${duration(model.fit_seconds)}`],
      ],
      'listing',
    ),
  );
}

/** @param {Model} model */
function pictures({ id, task, metrics, dataset }) {
  if (!metrics.test && !dataset) return [];
  const note = metrics.test ? 'On the held-out rows.' : 'On the training rows.';
  const call = (/** @type {string} */ route) => () =>
    get(['models', id, route], { on: metrics.test ? null : 'train' });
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
  return [
    warnings(model.warnings),
    pair(metricsCard(model), pictures(model), settingsCard(model)),
    candidates &&
      selection &&
      card(
        { title: 'How it was chosen', note: 'By cross-validation on the training rows.' },
        leaderboard(candidates, selection.scoring, candidates[0]),
      ),
  ];
}
