// The form for training or an analysis, drawn from the request's schema in /openapi.json.
import { ApiError, get, send } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { counted, title } from '../lib/format.js';
import { parametersOf } from '../lib/openapi.js';
import { draft, href, refresh, saveSetting, setting } from '../lib/route.js';
import { SAMPLES } from '../lib/samples.js';
import { card, linkButton } from '../ui/layout.js';
import { empty, warnings } from '../ui/states.js';
import { columnField, columnsField } from './columns.js';
import { estimatorFields } from './estimator.js';
import { fieldGrid, menuField, objectField, parameterField, readAll, readDraft } from './fields.js';
import { jobForm } from './form.js';
import { gridField } from './grid.js';
import { splitParameters } from './split.js';
import { stepsField } from './steps.js';
/** @import { Schema } from '../lib/openapi.js' */
/** @import { Component, Dataset, Job, Parameter } from '../lib/types.js' */
/** @import { Field } from './fields.js' */

/** @typedef {Record<string, any>} Request */

const ONE_COLUMN = ['target', 'x', 'mediator', 'moderator', 'y', 'weights'];
/** Keys that list columns, and what an empty list means. */
const MANY_COLUMNS = new Map([
  ['features', 'Every useful column'],
  ['exclude', 'None'],
  ['covariates', 'None'],
]);
const OUTCOME_NAMES = /^(target|label|class|outcome|y)$/i;
/** The keys on the first card, in order. Those that no card claims go under "More options". */
const LEADING = [
  'dataset',
  'target',
  'x',
  'mediator',
  'moderator',
  'y',
  'family',
  'name',
  'features',
  'covariates',
];
const VALIDATION = ['cv', 'scoring', 'n_iter', 'train_sizes'];

/** The newest stands in for one that has been deleted.
 * @param {Dataset[]} listed @param {string | null} [ref] @returns {Promise<{dataset: Dataset, notice?: Node | null}>} */
async function chooseDataset(listed, ref) {
  if (!ref) return { dataset: listed[0] };
  try {
    return { dataset: listed.find(({ id }) => id === ref) ?? (await send(get(['datasets', ref]))) };
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 404) throw error;
    return {
      dataset: listed[0],
      notice: warnings([{ code: 'not_found', message: `There is no dataset ${ref}. Choose another.` }]),
    };
  }
}

/** @param {Dataset[]} datasets @param {Dataset} dataset */
function datasetField(datasets, dataset) {
  const ids = [...new Set([dataset.id, ...datasets.map(({ id }) => id)])];
  const field = menuField('dataset', 'Dataset', ids, {
    help: `${counted(dataset.rows, 'row')}, ${counted(dataset.columns.length, 'column')}.`,
  });
  field.control.addEventListener('change', () => {
    saveSetting('dataset', field.control.value);
    setTimeout(refresh); // once the change has reached the form, and its draft
  });
  return field;
}

/** A target is suggested only where the table says which it is: by a column's name, or by being a sample.
 * @param {Dataset} dataset */
function evidentTarget({ name, columns }) {
  const known = SAMPLES.find((sample) => sample.name === name)?.target;
  const evident = columns.filter((column) => column.name === known || OUTCOME_NAMES.test(column.name));
  return evident.length === 1 ? evident[0].name : undefined;
}

/** @param {Parameter} parameter @param {Dataset} dataset @param {Request} initial
 * @returns {Field & {isSuggestion?: () => boolean}} */
function plainField(parameter, dataset, initial) {
  const { name, required, description: help } = parameter;
  const label = title(name);
  const columns = dataset.columns.map((column) => column.name);
  const unset = MANY_COLUMNS.get(name);
  if (unset) return columnsField(name, label, columns, { unset, initial: initial[name] });
  if (!ONE_COLUMN.includes(name)) return parameterField(parameter, { label, initial: initial[name] });
  const suggested = name === 'target' && !initial.target ? evidentTarget(dataset) : undefined;
  const field = columnField(name, label, columns, {
    unset: required ? 'Choose one…' : 'None',
    help: suggested ? `${help} Check that this suggestion is right.` : help,
    initial: initial[name] ?? suggested,
  });
  return { ...field, isSuggestion: () => Boolean(suggested) && field.read() === suggested };
}

/** The cards of a request that fits an estimator.
 * @param {Record<string, Schema>} properties @param {Dataset} dataset @param {Request} initial */
async function fittingCards(properties, dataset, initial) {
  /** @type {{items: Component[]}[]} */
  const [estimators, kinds] = await Promise.all([send(get(['estimators'])), send(get(['steps']))]);
  const { estimator, effort, params, chosen } = estimatorFields(
    estimators.items,
    initial,
    'grid' in properties,
  );
  const steps = stepsField(
    kinds.items,
    dataset.columns.map(({ name }) => name),
    initial.steps,
  );
  const transform = parametersOf({ properties })
    .filter(({ name }) => name === 'target_transform')
    .map((parameter) => plainField(parameter, dataset, initial));
  const leading = [estimator, effort, ...transform];
  const keysOf = (/** @type {Component | undefined} */ part, prefix = '') =>
    part?.params.filter(({ inert }) => !inert).map(({ name }) => prefix + name) ?? [];
  const grid =
    properties.grid &&
    gridField(
      () => [...keysOf(chosen()), ...steps.kinds().flatMap((kind) => keysOf(kind, `${kind.name}.`))],
      initial.grid,
    );
  return {
    fields: [...leading, params, steps, ...(grid ? [grid] : [])],
    cards: [
      card({ title: 'Model' }, fieldGrid(leading), params.element),
      card(
        {
          title: 'Preprocessing',
          note: 'Optional. Steps run in order, and are fitted on the training rows only.',
        },
        steps.element,
      ),
      grid &&
        card(
          {
            title: 'Grid',
            note: 'Every combination is cross-validated. One parameter gives a validation curve.',
          },
          grid.element,
        ),
    ],
  };
}

/** `fixed` holds keys that the user does not choose, and `initial` the starting values of the rest, until the
 * user has a draft. The kinds of analysis share theirs, so each writes only its own keys.
 * @param {{schema: Schema, verb: string, route: string, fixed?: Request, initial: Request, then: (job: Job) => void}} parts */
export async function requestForm({ schema, fixed = {}, initial: starting, ...submission }) {
  const saved = draft(`request from ${setting('from') ?? setting('job')}`);
  const initial = saved.read() ?? starting;
  /** @type {{items: Dataset[]}} */
  const { items } = await send(get(['datasets'], { limit: 1000 }));
  if (!items.length)
    return empty(
      'There is no data yet',
      'Upload a table or load a sample first.',
      linkButton('Add a dataset', href(['datasets']), 'primary'),
    );
  const { dataset, notice } = await chooseDataset(items, initial.dataset);
  const { properties = {} } = schema;
  const fitting = properties.estimator
    ? await fittingCards(properties, dataset, initial)
    : { fields: [], cards: [] };
  const split = properties.split
    ? [objectField('split', splitParameters(properties.split, dataset), initial.split)]
    : [];
  const taken = [...Object.keys(fixed), ...[...fitting.fields, ...split].map(({ name }) => name)];
  const plain = parametersOf(schema)
    .filter(({ name }) => !taken.includes(name))
    .map((parameter) =>
      parameter.name === 'dataset' ? datasetField(items, dataset) : plainField(parameter, dataset, initial),
    );
  const pick = (/** @type {string[]} */ names) =>
    names.flatMap((key) => plain.filter(({ name }) => name === key));
  const others = plain.filter(({ name }) => !LEADING.includes(name) && !VALIDATION.includes(name));
  const fields = [...plain, ...fitting.fields, ...split];
  /** A suggested target belongs to its dataset, and does not follow the user to another. */
  function onEdit() {
    const isSuggested = plain.some((field) => 'isSuggestion' in field && field.isSuggestion?.());
    saved.write({ ...initial, ...readDraft(fields), ...(isSuggested && { target: undefined }) });
  }
  const isUsed = (/** @type {Field[]} */ some) => Object.keys(readAll(some)).length > 0;
  return jobForm(
    { ...submission, onEdit, request: () => ({ ...fixed, ...readAll(fields) }) },
    card({ title: 'Data' }, notice, fieldGrid(pick(LEADING))),
    fitting.cards,
    properties.cv && card({ title: 'Validation' }, fieldGrid(pick(VALIDATION))),
    h(
      'section',
      { class: 'card' },
      split.map(({ element }) =>
        h('details', { open: isUsed(split) }, h('summary', {}, 'Held-out rows'), element),
      ),
      h('details', { open: isUsed(others) }, h('summary', {}, 'More options'), fieldGrid(others)),
    ),
  );
}
