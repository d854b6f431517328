// The estimator and its parameters, drawn from /v1/estimators.
import { fill, h } from '../lib/dom.js';
import { title } from '../lib/format.js';
import { labelled, objectField } from './fields.js';
/** @import { Component } from '../lib/types.js' */

/** @param {Component[]} estimators @param {{estimator?: string, params?: Record<string, unknown>}} initial
 * @param {boolean} isRequired */
export function estimatorFields(estimators, initial, isRequired) {
  const groups = ['classification', 'regression'].map((task) =>
    h(
      'optgroup',
      { label: title(task) },
      estimators
        .filter((estimator) => estimator.task === task)
        .map(({ name }) => h('option', { selected: name === initial.estimator }, name)),
    ),
  );
  const menu = h(
    'select',
    { onchange: () => draw() },
    h('option', { value: '' }, isRequired ? 'Choose one…' : 'Choose for me'),
    groups,
  );
  const summary = h('span');
  const box = h('div');
  const chosen = () => estimators.find(({ name }) => name === menu.value);
  let params = objectField('params', []);
  /** Each estimator's parameters as they were left, for whoever comes back to it. */
  const typed = new Map([[menu.value, initial.params]]);
  let shown = '';
  function draw() {
    typed.set(shown, /** @type {Record<string, unknown> | undefined} */ (params.read()));
    shown = menu.value;
    params = objectField('params', chosen()?.params ?? [], typed.get(shown));
    summary.textContent =
      chosen()?.summary ??
      (isRequired ? '' : 'fitd compares several by cross-validation, and keeps the best.');
    fill(
      box,
      h('details', { open: params.read() !== undefined }, h('summary', {}, 'Parameters'), params.element),
    );
    box.hidden = !chosen();
  }
  draw();
  return {
    chosen,
    estimator: {
      name: 'estimator',
      element: labelled('estimator', 'Estimator', menu, summary),
      read: () => menu.value || undefined,
    },
    params: { name: 'params', element: box, read: () => params.read() },
  };
}
