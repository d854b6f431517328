// The results of cross-validation, a search and a learning curve.
import { dots, faded, line, marker, plot, points } from '../../charts/chart.js';
import { fill, h } from '../../lib/dom.js';
import { assignments, deviation, exact, number, precise, score, title } from '../../lib/format.js';
import { bestFirst, headlineMetric } from '../../lib/metrics.js';
import { card, facts, linkTo, pair } from '../../ui/layout.js';
import { leaderboard } from '../../ui/leaderboard.js';
import { choice } from '../../ui/panel.js';
import { pagedTable, table } from '../../ui/table.js';
/** @import { Axis, Palette } from '../../charts/chart.js' */
/** @import { Child } from '../../lib/dom.js' */
/** @import { Candidate, Metrics, Model, Trial } from '../../lib/types.js' */

/** @typedef {{task: string, estimator: string}} Validation */

const PARTS = /** @type {const} */ ([
  ['test', 'Validation'],
  ['train', 'Training'],
]);

/** A score is off the scale if it is this many times further from the best than the median one is. */
const OUTLYING = 10;

/** @param {Trial} trial @param {'train' | 'test'} part @param {string} metric */
function spread({ mean, std }, part, metric) {
  const value = mean[part]?.[metric];
  return [
    score(value),
    value != null && h('span', { class: 'muted deviation' }, ` ± ${deviation(std[part]?.[metric], value)}`),
  ];
}

/** An axis that ends short of the scores so bad that they would flatten the rest, and which trials have those.
 * @param {Trial[]} trials @param {string} metric @returns {{axis: Axis, beyond: number[]}} */
function scoreAxis(trials, metric) {
  const scores = trials.map(({ mean }) => mean.test[metric] ?? null);
  const ranked = scores.filter((value) => value !== null).sort(bestFirst(metric));
  const [best, middle] = [ranked[0], ranked[Math.floor(ranked.length / 2)]];
  const deviation = trials[scores.indexOf(best)]?.std.test[metric] ?? 0;
  const reach = OUTLYING * Math.max(Math.abs(middle - best), deviation);
  const beyond = scores.flatMap((value, index) =>
    value !== null && reach > 0 && Math.abs(value - best) > reach ? index : [],
  );
  if (!beyond.length) return { axis: { title: title(metric) }, beyond };
  const edges = trials
    .filter((_, index) => !beyond.includes(index))
    .flatMap(({ mean, std }) =>
      PARTS.flatMap(([part]) =>
        [-1, 1].map((side) => (mean[part]?.[metric] ?? best) + side * (std[part]?.[metric] ?? 0)),
      ),
    );
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const margin = (high - low) / 10;
  return { axis: { title: title(metric), min: low - margin, max: high + margin }, beyond };
}

/** Each part's mean score, in a band of one standard deviation.
 * @param {Axis} x @param {number[]} places @param {Trial[]} trials @param {string} metric @param {number} [best] Which trial to mark. */
function scoreCurves(x, places, trials, metric, best) {
  /** @param {Palette} palette */
  const series = (palette) =>
    PARTS.flatMap(([part, label], index) => {
      const at = (/** @type {number} */ shift) =>
        points(
          places,
          trials.map(({ mean, std }) => (mean[part]?.[metric] ?? NaN) + shift * (std[part]?.[metric] ?? 0)),
        );
      const band = {
        borderWidth: 0,
        pointHoverRadius: 0,
        backgroundColor: faded(palette.series(index), 0.14),
        order: 1,
      };
      return [
        line(label, at(0), palette.series(index), { pointRadius: 3 }),
        line('', at(1), '', { ...band, fill: '+1' }),
        line('', at(-1), '', band),
      ];
    });
  const { axis: y, beyond } = scoreAxis(trials, metric);
  const scoreAt = (/** @type {number} */ index) => trials[index].mean.test[metric];
  const marks = (/** @type {Palette} */ palette) =>
    best === undefined ? [] : [marker('Best', points([places[best]], [scoreAt(best)]), palette.ink, palette)];
  const offScale = beyond.map(
    (index) => `${score(scoreAt(index))} at ${x.levels?.[index] ?? precise(places[index])}`,
  );
  return [
    plot(`${title(metric)} against ${x.title}`, {
      x,
      y,
      series: (palette) => [...series(palette), ...marks(palette)],
    }),
    offScale.length > 0 && h('p', { class: 'caption centred' }, `Off the scale: ${offScale.join('; ')}.`),
  ];
}

/** A card that is drawn again for the chosen metric.
 * @param {{title: string, note?: string}} head @param {Trial[]} trials @param {string} initial
 * @param {(metric: string) => Child} draw @param {Child} [controls] */
function metricCard(head, trials, initial, draw, controls) {
  const names = new Set(trials.flatMap(({ mean }) => Object.keys(mean.test)));
  const metric = choice(
    'metric',
    'Metric',
    [...names].map((name) => [name, title(name)]),
    initial,
  );
  const box = h('div', { class: 'stack' }, draw(metric.control.value));
  return card(
    head,
    h(
      'div',
      { class: 'toolbar', onchange: () => fill(box, draw(metric.control.value)) },
      metric.element,
      controls,
    ),
    box,
  );
}

/** @param {Validation & Trial & {folds: Record<'train' | 'test', Metrics>[]}} result */
export function crossValidation(result) {
  const { folds, estimator } = result;
  const levels = folds.map((_, index) => String(index + 1));
  const byFold = (/** @type {string} */ metric) =>
    plot(`${title(metric)} in each fold`, {
      x: { title: 'Fold', levels },
      y: { title: title(metric) },
      series: (palette) =>
        PARTS.map(([part, label], index) =>
          dots(
            label,
            points(
              [...folds.keys()],
              folds.map((fold) => fold[part][metric]),
            ),
            palette.series(index),
            { pointRadius: 5 },
          ),
        ),
    });
  const columns = PARTS.map(([part, label]) => ({
    title: label,
    numeric: true,
    cell: (/** @type {string} */ metric) => spread(result, part, metric),
  }));
  return pair(
    card(
      { title: estimator, note: 'Mean and standard deviation over the folds.' },
      table([{ title: 'Metric', wraps: true, cell: title }, ...columns], Object.keys(result.mean.test)),
    ),
    metricCard({ title: 'Folds' }, [result], headlineMetric(result.task), byFold),
  );
}

/** @param {Validation & {points: (Trial & {train_rows: number})[]}} result */
export function learningCurve({ points: sizes, task, estimator }) {
  const head = {
    title: `Learning curve of ${estimator}`,
    note: 'If validation is still improving at the right, more rows would help.',
  };
  return metricCard(head, sizes, headlineMetric(task), (metric) => [
    scoreCurves(
      { title: 'Training rows' },
      sizes.map((size) => size.train_rows),
      sizes,
      metric,
    ),
    pagedTable(
      'sizes',
      [
        {
          title: 'Training rows',
          wraps: true,
          cell: (size) => [
            number(size.train_rows),
            size.error && h('p', { class: 'field-error' }, size.error),
          ],
        },
        ...PARTS.map(([part, label]) => ({
          title: label,
          numeric: true,
          cell: (/** @type {Trial} */ size) => spread(size, part, metric),
        })),
      ],
      sizes,
      (size) => String(size.train_rows),
    ).element,
  ]);
}

/** Along one parameter, with the others as in the best candidate.
 * @param {Candidate[]} candidates @param {Candidate} best @param {string} key @param {string} metric */
function validationCurve(candidates, best, key, metric) {
  const others = (/** @type {Candidate} */ { params }) => JSON.stringify({ ...params, [key]: undefined });
  const along = candidates.filter(
    (candidate) => key in (candidate.params ?? {}) && others(candidate) === others(best),
  );
  const valueOf = (/** @type {Candidate} */ { params }) => params?.[key];
  /** A value that is no number comes last. @param {Candidate} candidate */
  function numberOf(candidate) {
    const value = Number(exact(valueOf(candidate)));
    return Number.isNaN(value) ? Infinity : value;
  }
  const places = along.sort((a, b) => numberOf(a) - numberOf(b) || 0).map(numberOf);
  const positive = places.filter((place) => place > 0);
  const log = positive[positive.length - 1] >= 100 * positive[0];
  // Zero has no place on a logarithmic axis, nor a word on any, so such values are evenly spaced.
  if (places.includes(Infinity) || (log && places[0] <= 0)) {
    const levels = along.map((candidate) => exact(valueOf(candidate) ?? 'null'));
    return scoreCurves({ title: key, levels }, [...along.keys()], along, metric, along.indexOf(best));
  }
  return scoreCurves({ title: key, log }, places, along, metric, along.indexOf(best));
}

/** @param {Validation & {scoring: string, candidates: Candidate[], best_index: number, model: Model}} result */
export function search({ candidates, best_index, scoring, model, estimator }) {
  const best = candidates[best_index];
  const keys = Object.keys(best.params ?? {});
  const key = choice('parameter', 'Parameter', keys);
  const head = {
    title: 'Validation curve',
    note: keys.length > 1 ? 'The other parameters are as in the best candidate.' : undefined,
  };
  return [
    card(
      { title: `The best ${estimator}` },
      facts([
        [title(scoring), score(best.score)],
        ['Parameters', assignments(best.params ?? {})],
        ['Refitted and stored as', linkTo('models', model.id)],
      ]),
    ),
    pair(
      keys.length > 0 &&
        metricCard(
          head,
          candidates,
          scoring,
          (metric) => validationCurve(candidates, best, key.control.value, metric),
          key.element,
        ),
      card({ title: 'Leaderboard' }, leaderboard(candidates, scoring, best)),
    ),
  ];
}
