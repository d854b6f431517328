// The two curves and, for two classes, a threshold that moves along them.
import { updateCharts } from '../../charts/chart.js';
import { get, post } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { exact, score } from '../../lib/format.js';
import { go, refresh, saveSetting, setting } from '../../lib/route.js';
import { action, curlButton } from '../../ui/actions.js';
import { card, facts, pair } from '../../ui/layout.js';
import { panel, remote } from '../../ui/panel.js';
import { confusionMatrix } from './confusion.js';
import { precisionRecallChart, rocChart } from './curves.js';
import { rowsChoice } from './judged.js';
/** @import { Model, ModelSchema } from '../../lib/types.js' */
/** @import { Confusion, ClassScores } from './confusion.js' */
/** @import { PrecisionRecall, Roc } from './curves.js' */

/** A slider and a box that hold one number. @param {number} initial @param {() => void} onMove */
function thresholdControl(initial, onMove) {
  const slider = h('input', {
    type: 'range',
    min: 0,
    max: 1,
    step: 0.005,
    value: initial,
    'aria-label': 'Threshold',
  });
  const box = h('input', { type: 'number', step: 'any', value: initial, 'aria-label': 'Exact threshold' });
  for (const [source, twin] of [
    [slider, box],
    [box, slider],
  ]) {
    source.addEventListener('input', () => {
      if (source.value === '') return;
      twin.value = source.value;
      onMove();
    });
    source.addEventListener('change', () => saveSetting('threshold', source.value));
  }
  /** Scores, unlike probabilities, have no fixed range. @param {Roc} roc */
  function spanScores({ curves }) {
    const scores = [0, ...curves[0].thresholds.filter((value) => value !== null)];
    const [low, high] = [Math.min(...scores), Math.max(...scores)];
    const step = 10 ** (Math.floor(Math.log10(high - low || 1)) - 2);
    const bound = (/** @type {number} */ steps) => String(Number((steps * step).toPrecision(6)));
    Object.assign(slider, {
      min: bound(Math.floor(low / step)),
      max: bound(Math.ceil(high / step)),
      step: bound(1),
      value: box.value,
    });
  }
  return {
    element: h('div', { class: 'slider' }, h('span', { class: 'muted' }, 'Threshold'), slider, box),
    value: () => Number(box.value || slider.value),
    spanScores,
  };
}

/** @param {Confusion} confusion @param {ClassScores} scores */
function outcome(confusion, { precision, recall, specificity, f1 }) {
  return h(
    'div',
    { class: 'pair centred' },
    facts([
      ['Precision', score(precision)],
      ['Recall', score(recall)],
      ['Specificity', score(specificity)],
      ['F1', score(f1)],
      ['Accuracy', score(confusion.accuracy)],
    ]),
    confusionMatrix(confusion),
  );
}

/** @param {Model} model @param {() => number} threshold */
function saving({ id }, threshold) {
  return h(
    'div',
    { class: 'toolbar' },
    action('Save as a version', () => post(['models', id, 'revise'], { json: { threshold: threshold() } }), {
      then: (made) => go(['models', made.id]),
    }),
    h(
      'p',
      { class: 'help beside' },
      'The same fit with this threshold, served once you promote it. To keep its held-out metrics fair, choose the threshold on out-of-fold rows.',
    ),
  );
}

/** @param {Model} model @param {ModelSchema} schema */
export function thresholds(model, { probabilities }) {
  const rows = rowsChoice(model, model.dataset ? [['cv', 'Out of fold']] : []);
  rows.element.addEventListener('change', refresh);
  const call = (/** @type {string} */ route, query = {}) =>
    get(['models', model.id, route], { ...rows.query(), ...query });
  const [onRoc, onPrecisionRecall] = [
    { x: NaN, y: NaN },
    { x: NaN, y: NaN },
  ];
  const own = model.threshold?.value ?? (probabilities ? 0.5 : 0);
  const control = thresholdControl(Number(setting('threshold') ?? own), () => result?.load());
  /** @param {Roc} roc */
  function drawRoc(roc) {
    if (!probabilities) control.spanScores(roc);
    return rocChart(roc, [onRoc]);
  }
  const curves = pair(
    panel({ title: 'ROC curve', call: () => call('roc'), render: drawRoc }),
    panel({
      title: 'Precision-recall curve',
      call: () => call('precision-recall'),
      render: (/** @type {PrecisionRecall} */ reply) => precisionRecallChart(reply, [onPrecisionRecall]),
    }),
  );
  /** @param {Confusion} confusion */
  function moveMarkers(confusion) {
    const scores = confusion.per_class[confusion.labels.findIndex((label) => label === model.positive)];
    Object.assign(onRoc, { x: 1 - (scores.specificity ?? NaN), y: scores.recall ?? NaN });
    Object.assign(onPrecisionRecall, { x: scores.recall ?? NaN, y: scores.precision ?? NaN });
    updateCharts(curves);
    return outcome(confusion, scores);
  }
  const atThreshold = () => call('confusion', { threshold: control.value() });
  const result = model.positive === null ? null : remote(atThreshold, moveMarkers);
  const note = `A row counts as class ${exact(model.positive)} when its ${probabilities ? 'probability' : 'score'} is at least the threshold.`;
  const explanation = h(
    'span',
    { class: 'muted' },
    'Each class is set against the rest. A threshold needs two classes.',
  );
  return [
    h('div', { class: 'toolbar' }, rows.element, result ? control.element : explanation),
    curves,
    result &&
      card(
        { title: 'At this threshold', note, tools: curlButton('At this threshold', atThreshold) },
        result.element,
        saving(model, control.value),
      ),
  ];
}
