// Which rows a model is judged on: its own, or a stored dataset's.
import { ApiError, get, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { draft, refresh, setting } from '../../lib/route.js';
import { choice } from '../../ui/panel.js';
import { empty, wasAborted } from '../../ui/states.js';
/** @import { Dataset, Model } from '../../lib/types.js' */
/** @import { Option } from '../../ui/panel.js' */

/** Unlike the menu's other values, a dataset's id has a version. @param {string | null} value */
export function isDataset(value) {
  return Boolean(value?.includes('@'));
}

/** @param {Model} model @returns {Option[]} */
function ownRows({ metrics, dataset }) {
  /** @type {Option[]} */
  const [test, train] = [
    ['test', 'Held out'],
    ['train', 'Training'],
  ];
  if (!metrics.train) return [['', 'Choose a dataset…']];
  return !metrics.test ? [train] : dataset ? [test, train] : [test];
}

/** Adds the datasets that have the target, if one is given. A daemon that only serves models has none.
 * @param {HTMLSelectElement} menu @param {string | null} target */
export async function offerDatasets(menu, target) {
  try {
    /** @type {{items: Dataset[]}} */
    const { items } = await send(get(['datasets'], { limit: 1000 }));
    const offered = new Set([...menu.options].map(({ value }) => value));
    const usable = items.filter(
      ({ id, columns }) => !offered.has(id) && (!target || columns.some(({ name }) => name === target)),
    );
    menu.append(...usable.map(({ id }) => h('option', {}, id)));
  } catch (error) {
    if (!(error instanceof ApiError) && !wasAborted(error)) throw error;
  }
}

/** `query` gives what an evaluation route needs for the chosen rows. The choice follows the user to the model's other tabs.
 * @param {Model} model @param {Option[]} [more] */
export function rowsChoice(model, more = []) {
  const saved = draft('rows');
  const linked = setting('on') ?? saved.read()?.on;
  const rows = choice(
    'on',
    'Rows',
    [...ownRows(model), ...more, ...(linked && isDataset(linked) ? [linked] : [])],
    linked,
  );
  offerDatasets(rows.control, model.target);
  const part = choice(
    'unseen',
    'Of them',
    [
      ['', 'All'],
      ['true', 'Only unseen in training'],
    ],
    saved.read()?.unseen,
  );
  function adapt() {
    part.element.hidden = !isDataset(rows.control.value);
    saved.write({ on: rows.control.value, unseen: part.control.value });
  }
  adapt();
  /** @returns {{on?: string, dataset?: string, unseen?: string}} */
  function query() {
    const { value } = rows.control;
    return isDataset(value) ? { dataset: value, unseen: part.control.value } : { on: value };
  }
  const element = h('div', { class: 'toolbar', onchange: adapt }, rows.element, part.element);
  return { element, control: rows.control, query };
}

export function noRows() {
  return empty('This needs rows', 'An imported model comes without its dataset. Choose one above.');
}

/** For a LightGBM or XGBoost model, which has no rows of its own: the Rows menu alone, until a dataset is chosen.
 * @param {Model} model */
export function askForRows(model) {
  if (model.metrics.train) return null;
  const rows = rowsChoice(model);
  return rows.query().dataset
    ? null
    : [h('div', { class: 'toolbar', onchange: refresh }, rows.element), noRows()];
}
