// Candidates that were compared by cross-validation.
import { h } from '../lib/dom.js';
import { assignments, deviation, duration, score, stepChain, title } from '../lib/format.js';
import { bestFirst } from '../lib/metrics.js';
import { pagedTable } from './table.js';
/** @import { Candidate } from '../lib/types.js' */

/** @param {Candidate} candidate */
function describe({ estimator, steps = [], params = {} }) {
  const chain = [stepChain(steps), estimator].filter(Boolean);
  return [chain.join(' → '), assignments(params)].filter(Boolean).join(': ');
}

/** The winner leads even if another ties with it.
 * @param {Candidate[]} candidates @param {string} metric @param {Candidate} winner */
export function leaderboard(candidates, metric, winner) {
  const order = bestFirst(metric);
  const rest = candidates.filter((candidate) => candidate !== winner).sort((a, b) => order(a.score, b.score));
  const ranked = [winner, ...rest].map((candidate, index) => ({ ...candidate, rank: index + 1 }));
  return pagedTable(
    'candidates',
    [
      { title: '#', cell: ({ rank }) => rank },
      {
        title: 'Candidate',
        wraps: true,
        cell: (row) => [
          h(row.rank === 1 ? 'strong' : 'span', {}, describe(row)),
          row.error && h('p', { class: 'field-error' }, row.error),
        ],
      },
      { title: title(metric), numeric: true, cell: (row) => score(row.score) },
      { title: 'Std. dev.', numeric: true, cell: (row) => deviation(row.std.test[metric], row.score) },
      { title: 'Fit time', numeric: true, cell: (row) => duration(row.fit_seconds) },
    ],
    ranked,
    describe,
  ).element;
}
