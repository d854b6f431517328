// Candidates that were compared by cross-validation.
import { h } from '../lib/dom.js';
import { assignments, deviation, duration, percent, score, stepChain, title } from '../lib/format.js';
import { bestFirst } from '../lib/metrics.js';
import { pagedTable } from './table.js';
/** @import { Candidate } from '../lib/types.js' */
/** @import { TableColumn } from './table.js' */

/** @param {Pick<Candidate, 'estimator' | 'steps' | 'params'>} candidate */
function describe({ estimator, steps = [], params = {} }) {
  const chain = [stepChain(steps), estimator].filter(Boolean);
  return [chain.join(' → '), assignments(params)].filter(Boolean).join(': ');
}

/** A blend's members have many parameters, which are set apart. @param {Candidate} candidate */
function member({ estimator, steps = [], params = {}, weight }) {
  return [
    h(weight ? 'strong' : 'span', {}, describe({ estimator, steps })),
    h('p', { class: 'help' }, assignments(params)),
  ];
}

/** @type {TableColumn<Candidate>} */
const WEIGHT = {
  title: 'Weight',
  numeric: true,
  cell: ({ weight }) => h(weight ? 'strong' : 'span', {}, percent(weight ?? 0)),
};
/** @type {TableColumn<Candidate>} */
const FOLDS = { title: 'Folds', numeric: true, cell: ({ folds }) => folds };

/** Only a blend runs its candidates on different numbers of folds. @param {Candidate[]} candidates */
export function isBlend(candidates) {
  return candidates.some(({ folds }) => folds !== undefined);
}

/** The winner leads even if another ties with it.
 * @param {Candidate[]} candidates @param {string} metric @param {Candidate} winner */
export function leaderboard(candidates, metric, winner) {
  const blended = isBlend(candidates);
  const order = bestFirst(metric);
  const rest = candidates.filter((candidate) => candidate !== winner).sort((a, b) => order(a.score, b.score));
  const ranked = [winner, ...rest].map((candidate, index) => ({ ...candidate, rank: index + 1 }));
  return pagedTable(
    'candidates',
    [
      blended ? WEIGHT : { title: '#', cell: ({ rank }) => rank },
      {
        title: 'Candidate',
        wraps: true,
        cell: (row) => [
          blended ? member(row) : h(row.rank === 1 ? 'strong' : 'span', {}, describe(row)),
          row.error && h('p', { class: 'field-error' }, row.error),
        ],
      },
      ...(blended ? [FOLDS] : []),
      { title: title(metric), numeric: true, cell: (row) => score(row.score) },
      { title: 'Std. dev.', numeric: true, cell: (row) => deviation(row.std.test[metric], row.score) },
      { title: 'Fit time', numeric: true, cell: (row) => duration(row.fit_seconds) },
    ],
    ranked,
    describe,
  ).element;
}
