// How inputs move the output over many rows: mean contributions, and partial dependence.
import { rankedBars } from '../../charts/bars.js';
import { SERIES_COLOURS, line, plot, points } from '../../charts/chart.js';
import { ruler } from '../../charts/ruler.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, exact, number } from '../../lib/format.js';
import { refresh, setting } from '../../lib/route.js';
import { pair } from '../../ui/layout.js';
import { choice, panel } from '../../ui/panel.js';
import { share } from './curves.js';
import { noRows, rowsChoice } from './judged.js';
import { outputName } from './reasons.js';
/** @import { Query } from '../../lib/route.js' */
/** @import { Label, Model, ModelSchema, Value } from '../../lib/types.js' */
/** @import { Scale } from './reasons.js' */

/**
 * @typedef {{scale: Scale, rows: number, importances: {feature: string, mean: number | null}[]}} Contributions
 * @typedef {{feature: string, type: string, scale: Scale, rows: number, classes?: Label[], x: Value[], average: number[] | number[][]}} Dependence
 */

/** With no more values than this, each is marked, since the model was not asked about those between. */
const MOST_MARKED = 30;

/** @param {Contributions} reply @param {Model} model */
function contributionBars({ scale, rows, importances }, { positive }) {
  return [
    rankedBars(
      'inputs',
      importances.map(({ feature, mean }) => ({ label: feature, value: mean ?? 0, text: number(mean) })),
    ),
    h('p', { class: 'help' }, `On the ${outputName(scale, positive)}, over ${counted(rows, 'row')}.`),
  ];
}

/** A probability's axis runs from 0 to 1, so that a slight effect looks slight. @param {Dependence} reply @param {Model} model */
function dependenceChart({ feature, type, scale, rows, classes = [], x: values, average }, { positive }) {
  const x = ruler({ name: feature, type, values });
  const isByClass = Array.isArray(average[0]);
  const curves = /** @type {number[][]} */ (isByClass ? average : [average]);
  const title = `Mean ${isByClass ? scale : outputName(scale, positive)}`;
  const span = Math.max(...curves.map((curve) => Math.max(...curve) - Math.min(...curve)));
  const look = x.axis.levels
    ? { showLine: false, pointRadius: 6 }
    : { pointRadius: values.length > MOST_MARKED ? 0 : 3 };
  return [
    plot(`Dependence on ${feature}`, {
      x: x.axis,
      y: scale === 'probability' ? share(title) : { title },
      series: (palette) =>
        curves
          .slice(0, SERIES_COLOURS)
          .map((curve, index) =>
            line(
              isByClass ? exact(classes[index]) : 'Mean',
              points(x.places, curve),
              palette.series(index),
              look,
            ),
          ),
    }),
    h(
      'p',
      { class: 'help' },
      `Over ${counted(rows, 'row')}. `,
      scale !== 'probability' && `The axis is fitted to the curve, which spans ${number(span)}. `,
      curves.length > SERIES_COLOURS && `The first ${SERIES_COLOURS} classes are drawn. `,
      !x.axis.levels && 'The most extreme values may be left off. ',
      'Where inputs go together, some of these rows could not occur.',
    ),
  ];
}

/** @param {Model} model @param {ModelSchema} schema @param {Query} rows */
function panels(model, { inputs }, rows) {
  const names = inputs.filter(({ type, text }) => type !== 'sparse' && !text).map(({ name }) => name);
  const x = choice('x', 'Input', names);
  /** Unless the user has chosen an input, dependence turns to the one that matters most. @param {Contributions} reply */
  function render(reply) {
    const leader = reply.importances.find(({ feature }) => names.includes(feature))?.feature;
    if (leader && !setting('x') && leader !== x.control.value) {
      x.control.value = leader;
      x.control.dispatchEvent(new Event('change', { bubbles: true }));
    }
    return contributionBars(reply, model);
  }
  return pair(
    panel({
      title: 'Contributions',
      note: 'How far each input moves the output, up or down, on average.',
      call: () => get(['models', model.id, 'importance'], { ...rows, method: 'shap' }),
      render,
    }),
    names.length > 0 &&
      panel({
        title: 'Dependence',
        note: 'The mean output if every row had this value.',
        controls: x.element,
        call: () => get(['models', model.id, 'dependence'], { ...rows, x: x.control.value }),
        render: (/** @type {Dependence} */ reply) => dependenceChart(reply, model),
      }),
  );
}

/** @param {Model} model @param {ModelSchema} schema */
export function effects(model, schema) {
  const rows = rowsChoice(model);
  return [
    h('div', { class: 'toolbar', onchange: refresh }, rows.element),
    model.dataset || rows.query().dataset ? panels(model, schema, rows.query()) : noRows(),
  ];
}
