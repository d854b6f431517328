// What a model relies on: its own coefficients or importances, and permutation importance.
import { rankedBars } from '../../charts/bars.js';
import { columnsField } from '../../forms/columns.js';
import { get } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { exact, number, title } from '../../lib/format.js';
import { curlButton, withCurl } from '../../ui/actions.js';
import { card, pair } from '../../ui/layout.js';
import { amount, choice, remote } from '../../ui/panel.js';
import { empty } from '../../ui/states.js';
import { noRows, rowsChoice } from './judged.js';
/** @import { Model, ModelSchema } from '../../lib/types.js' */

/** With more features than this, permutation importance waits to be asked for. */
const MOST_SHUFFLED_UNASKED = 50;

/** @param {Model} model @param {number[]} values */
function featureBars({ fitted }, values) {
  return rankedBars(
    'features',
    values.map((value, index) => ({ label: fitted.feature_names?.[index] ?? `Feature ${index}`, value })),
  );
}

/** A linear SVC has a row of coefficients for each pair of classes, and other models one for each class. @param {Model} model */
function rowNames({ estimator, classes }) {
  const names = (classes ?? []).map(exact);
  return estimator === 'SVC'
    ? names.flatMap((first, index) => names.slice(index + 1).map((second) => `${first} against ${second}`))
    : names;
}

/** @param {Model} model @param {number[] | number[][]} coef */
function coefficients(model, coef) {
  const rows = /** @type {number[][]} */ (Array.isArray(coef[0]) ? coef : [coef]);
  const names = rowNames(model);
  const which = choice(
    'class',
    'Class',
    rows.map((_, index) => [String(index), names.length === rows.length ? names[index] : `Row ${index + 1}`]),
  );
  const box = h('div', { class: 'stack' });
  function draw() {
    const index = Number(which.control.value);
    fill(
      box,
      featureBars(model, rows[index]),
      h('p', { class: 'muted' }, `Intercept: ${number([model.fitted.intercept].flat()[index])}`),
    );
  }
  draw();
  const direction =
    model.classes?.length === 2 ? `Positive ones favour class ${exact(model.classes[1])}. ` : '';
  return card(
    {
      title: 'Coefficients',
      note: `${direction}Their sizes compare only if the features share a scale.`,
      tools: curlButton('Coefficients', () => get(['models', model.id])),
    },
    rows.length > 1 && h('div', { class: 'toolbar', onchange: draw }, which.element),
    box,
  );
}

/** @param {{scoring: string, importances: {feature: string, mean: number | null}[]}} reply */
function losses({ scoring, importances }) {
  return [
    rankedBars(
      'features',
      importances.map(({ feature, mean }) => ({ label: feature, value: mean ?? 0, text: number(mean) })),
      (loss) => loss,
    ),
    h('p', { class: 'muted' }, `Metric: ${title(scoring)}`),
  ];
}

/** @param {Model} model */
function permutation(model) {
  const { id, dataset, features: inputs } = model;
  const rows = rowsChoice(model);
  const [mostRows, repeats] = [amount('max_rows', 'max_rows'), amount('n_repeats', 'n_repeats')];
  // The API separates names with commas.
  const shuffled = columnsField(
    'features',
    'features',
    inputs.filter((name) => !name.includes(',')),
    { unset: 'All' },
  );
  const call = () =>
    get(['models', id, 'importance'], {
      ...rows.query(),
      max_rows: mostRows.control.value,
      n_repeats: repeats.control.value,
      features: shuffled.read()?.join(','),
    });
  const box = h('div');
  const start = () => fill(box, remote(call, losses).element);
  const controls = h(
    'div',
    { class: 'stack', onchange: start },
    h('div', { class: 'toolbar' }, rows.element),
    h(
      'details',
      {},
      h('summary', {}, 'Options'),
      h(
        'div',
        { class: 'stack' },
        h('div', { class: 'toolbar' }, mostRows.element, repeats.element),
        shuffled.element,
      ),
    ),
  );
  if (!dataset && !rows.query().dataset) fill(box, noRows());
  else if (inputs.length <= MOST_SHUFFLED_UNASKED) start();
  else
    fill(
      box,
      empty(
        `${number(inputs.length)} features take a while`,
        '',
        withCurl(h('button', { type: 'button', onclick: start }, 'Compute'), call),
      ),
    );
  return card(
    {
      title: 'Permutation importance',
      note: 'How much the score falls when a column is shuffled.',
      tools: curlButton('Permutation importance', call),
    },
    controls,
    box,
  );
}

/** @param {Model} model @param {ModelSchema} schema */
export function features(model, { inputs }) {
  const isSparse = inputs.some(({ type }) => type === 'sparse');
  const { coef, feature_importances: importances } = model.fitted;
  const tools = curlButton('Importances', () => get(['models', model.id]));
  return pair(
    coef && coefficients(model, coef),
    importances &&
      card(
        { title: 'Importances', note: "Each feature's share of what the splits gained.", tools },
        featureBars(model, importances),
      ),
    !isSparse
      ? permutation(model)
      : !coef && !importances && empty('This model does not say which features it relies on'),
  );
}
