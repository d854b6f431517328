// The estimator and its parameters, drawn from /v1/estimators.
import { fill, h } from '../lib/dom.js';
import { title } from '../lib/format.js';
import { labelled, menuField, objectField } from './fields.js';
/** @import { Component } from '../lib/types.js' */

/** @type {[string, string][]} */
const EFFORTS = [
  ['', 'Default'],
  ['quick', 'Quick: one model'],
  ['normal', 'Normal: a blend'],
  ['best', 'Best: a larger blend'],
];

/** @param {Component[]} estimators @param {{estimator?: string, effort?: string, params?: Record<string, unknown>}} initial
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
  const effort = menuField('effort', 'Effort', EFFORTS, {
    help: 'More takes longer to train and to predict. The default is normal, or quick in an analysis.',
    initial: initial.effort,
  });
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
      (isRequired ? '' : 'fitd compares several by cross-validation, and keeps those that help.');
    fill(
      box,
      h('details', { open: params.read() !== undefined }, h('summary', {}, 'Parameters'), params.element),
    );
    box.hidden = !chosen();
    effort.element.hidden = isRequired || Boolean(chosen());
  }
  draw();
  return {
    chosen,
    estimator: {
      name: 'estimator',
      element: labelled('estimator', 'Estimator', menu, summary),
      read: () => menu.value || undefined,
    },
    effort: { ...effort, read: () => (effort.element.hidden ? undefined : effort.read()) },
    params: { name: 'params', element: box, read: () => params.read() },
  };
}
