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
  stepChain,
  thresholdRule,
  title,
} from '../../lib/format.js';
import { refresh } from '../../lib/route.js';
import { curlButton } from '../../ui/actions.js';
import { card, facts, foldedIfLong, linkTo, pair } from '../../ui/layout.js';
import { isBlend, leaderboard } from '../../ui/leaderboard.js';
import { panel } from '../../ui/panel.js';
import { warnings } from '../../ui/states.js';
import { table } from '../../ui/table.js';
import { confusionView } from './confusion.js';
import { rocChart } from './curves.js';
import { rowsChoice } from './judged.js';
import { predictedAgainstActual } from './residuals.js';
import { splitRule } from './versions.js';
/** @import { Child } from '../../lib/dom.js' */
/** @import { Model } from '../../lib/types.js' */
/** @import { Query } from '../../lib/route.js' */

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

/** Those that it has of the settings that turn an output into an answer. @param {Model} model */
function decisionFacts(model) {
  const { threshold, revised_from: origin, target_transform: transform } = model;
  /** @type {[string, Child][]} */
  const entries = [
    ['Threshold', threshold && thresholdRule(model)],
    ['Revised from', origin && linkTo('models', origin)],
    ['Target transform', transform],
  ];
  return entries.filter(([, value]) => value);
}

/** @param {Model} model */
function settingsCard(model) {
  const { split, features, steps, positive } = model;
  return card(
    { title: 'Settings', tools: curlButton('Settings', () => get(['models', model.id])) },
    facts(
      [
        ['Estimator', model.estimator],
        ['Parameters', foldedIfLong(assignments(given(model.params))) || 'None'],
        ['Steps', stepChain(steps) || 'None'],
        [counted(features.length, 'feature'), foldedIfLong(features.join(', '))],
        ['Rows', `${number(split.train_rows)} to train, ${number(split.test_rows)} held out`],
        ['Split', splitRule(model)],
        ['Weights', model.weights ?? 'None'],
        positive === null ? ['Task', title(model.task)] : ['Positive class', exact(positive)],
        ...decisionFacts(model),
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
function choiceCard({ leaderboard: candidates, selection }) {
  if (!candidates?.length || !selection) return null;
  const { scoring, score: blended } = selection;
  return card(
    { title: 'How it was chosen', note: 'By cross-validation on the training rows.' },
    isBlend(candidates) &&
      h(
        'p',
        {},
        'The model is the weighted mean of these. ',
        `${title(scoring)} of the blend: `,
        h('strong', {}, score(blended)),
        ', a little optimistic, since the weights were chosen on the same rows. A candidate with fewer folds was dropped early, so its score is not on all the rows.',
      ),
    leaderboard(candidates, scoring, candidates[0]),
  );
}

/** @param {Model} model */
export function overview(model) {
  const rows = rowsChoice(model);
  return [
    warnings(model.warnings),
    h('div', { class: 'toolbar', onchange: refresh }, rows.element),
    pair(metricsCard(model, rows.query()), pictures(model, rows.query()), settingsCard(model)),
    choiceCard(model),
  ];
}
