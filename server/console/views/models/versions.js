// A name's versions side by side.
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import {
  assignments,
  duration,
  exact,
  given,
  moment,
  number,
  score,
  shortened,
  stepChain,
  thresholdRule,
  title,
} from '../../lib/format.js';
import { bestFirst } from '../../lib/metrics.js';
import { href } from '../../lib/route.js';
import { action, deleteAction } from '../../ui/actions.js';
import { badge, foldedIfLong, linkTo, pair } from '../../ui/layout.js';
import { panel } from '../../ui/panel.js';
import { browse, loadRemainder, table } from '../../ui/table.js';
import { historyCard, promoteAction, shadowCard } from './promotion.js';
/** @import { Child } from '../../lib/dom.js' */
/** @import { ModelSummary } from '../../lib/types.js' */

/** @typedef {[label: string, cell: (model: ModelSummary) => Child]} Aspect */

const SIDE_BY_SIDE = 4;

/** @param {ModelSummary} model */
export function exportAction({ id }) {
  return action('Export', { ...get(['models', id, 'export']), saveAs: `${id}.fitd` });
}

/** @param {ModelSummary[]} models @returns {Aspect[]} */
function metricAspects(models) {
  const isOneTarget = models.every(({ target }) => target === models[0].target);
  return [...new Set(models.flatMap(({ metrics }) => Object.keys(metrics.test ?? {})))].map((key) => {
    const of = (/** @type {ModelSummary} */ model) => model.metrics.test?.[key] ?? null;
    const ranked = models
      .map(of)
      .filter((value) => value !== null)
      .sort(bestFirst(key));
    return [
      title(key),
      (model) =>
        h(
          'span',
          { class: isOneTarget && of(model) === ranked[0] && ranked[0] !== ranked.at(-1) && 'best' },
          score(of(model)),
        ),
    ];
  });
}

/** How its rows were held out. @param {ModelSummary} model */
export function splitRule({ split }) {
  return assignments(given({ ...split, train_rows: null, test_rows: null }));
}

/** The parameters that one of `peers` sets differently.
 * @param {Record<string, unknown>} params @param {Record<string, unknown>[]} peers */
function differing(params, peers) {
  return Object.fromEntries(
    Object.entries(params).filter(([key, value]) =>
      peers.some((other) => exact(other[key]) !== exact(value)),
    ),
  );
}

/** @param {ModelSummary} model @param {ModelSummary[]} models */
function differingParams({ estimator, params }, models) {
  const peers = models.filter((other) => other.estimator === estimator).map((other) => other.params);
  return foldedIfLong(assignments(differing(params, peers))) || '–';
}

/** Their number, and those that another version lacks. @param {ModelSummary} model @param {ModelSummary[]} models */
function differingFeatures({ features }, models) {
  const sets = models.map((other) => new Set(other.features));
  const own = features.filter((name) => sets.some((set) => !set.has(name)));
  return number(features.length) + (own.length ? `, with ${shortened(own.join(', '), 120)}` : '');
}

/** @type {[string, (model: ModelSummary) => string][]} Each is shown only if the versions differ in it. */
const RARELY_DIFFERING = [
  ['Split', splitRule],
  ['Weights', ({ weights }) => exact(weights)],
  ['Positive class', ({ positive }) => exact(positive)],
  ['Threshold', thresholdRule],
  ['Target transform', ({ target_transform: transform }) => transform ?? 'None'],
];

/** @param {ModelSummary} model @param {ModelSummary[]} models */
function compareLink({ id, dataset, split, target }, models) {
  const first = models.find((other) => other.promoted && other.target === target)?.id;
  if (!first || first === id) return '–';
  const query = { first, second: id, dataset: /** @type {string | null} */ (split.test_dataset ?? dataset) };
  return h('a', { href: href(['analyses', 'new', 'compare'], query) }, `Compare with ${first}`);
}

/** @param {ModelSummary[]} models */
function comparison(models) {
  /** @type {Aspect[]} */
  const aspects = [
    ['Serving', (model) => (model.promoted ? badge('promoted', 'accent') : promoteAction(model))],
    ['On the same rows', (model) => compareLink(model, models)],
    ['Estimator', ({ estimator }) => estimator],
    ['Differing parameters', (model) => differingParams(model, models)],
    ['Steps', ({ steps }) => stepChain(steps) || '–'],
    ['Dataset', ({ dataset }) => linkTo('datasets', dataset)],
    ['Target', ({ target }) => exact(target)],
    ['Features', (model) => differingFeatures(model, models)],
    ...RARELY_DIFFERING.filter(([, cell]) => new Set(models.map(cell)).size > 1),
    ['Held-out rows', ({ split }) => number(split.test_rows)],
    ...metricAspects(models),
    ['Fit time', (model) => duration(model.fit_seconds)],
    ['Trained', (model) => moment(model.created_at)],
    ['File', exportAction],
  ];
  return table(
    [
      { title: 'Version', cell: ([label]) => h('span', { class: 'muted' }, label) },
      ...models.map((model) => ({
        title: linkTo('models', model.id),
        wraps: true,
        cell: (/** @type {Aspect} */ [, cell]) => cell(model),
      })),
    ],
    aspects,
  );
}

/** @param {ModelSummary} model */
export function versions(model) {
  const { name } = model;
  const call = get(['models'], { name });
  /** @param {{items: ModelSummary[], next: string | null}} reply */
  function render({ items, next }) {
    const pages = browse(items, {
      noun: 'versions',
      size: SIDE_BY_SIDE,
      text: ({ id, estimator }) => `${id} ${estimator}`,
      // The promoted version is on every page, since it is the one to beat.
      render: (shown, all) => comparison([...new Set([...shown, ...all.filter(({ promoted }) => promoted)])]),
    });
    loadRemainder(pages, call, next);
    return [
      pages.element,
      h('div', {}, deleteAction('models', name, 'Requests that name it will fail.', true)),
    ];
  }
  const sideBySide = panel({
    title: `Versions of ${name}`,
    note: 'Metrics are on held-out rows, and the best is marked. They compare fairly only on the same rows.',
    call: () => call,
    render,
  });
  return [sideBySide, pair(historyCard(model), shadowCard(model))];
}
