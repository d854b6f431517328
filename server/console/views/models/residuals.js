import { dots, guide, plot, points } from '../../charts/chart.js';
import { histogram } from '../../charts/histogram.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { number } from '../../lib/format.js';
import { facts } from '../../ui/layout.js';
import { panel } from '../../ui/panel.js';
import { rowsChoice } from './judged.js';
/** @import { Histogram, Model } from '../../lib/types.js' */

/** @typedef {Record<'mean' | 'std' | 'min' | 'median' | 'max', number | null> & {rows: number, histogram: Histogram, actual?: number[], predicted?: number[], residuals?: number[]}} Residuals */

/** @param {number[]} values */
function ends(values) {
  return [Math.min(...values), Math.max(...values)];
}

/** @param {Residuals} reply @param {string} [more] */
function sampleNote({ rows, predicted = [] }, more = '') {
  return (
    predicted.length < rows &&
    h(
      'p',
      { class: 'caption centred' },
      `The dots are ${number(predicted.length)} of the ${number(rows)} rows. ${more}`,
    )
  );
}

/** @param {Residuals} reply */
export function predictedAgainstActual(reply) {
  const { actual = [], predicted = [] } = reply;
  const range = ends([...actual, ...predicted]);
  const drawn = plot('Actual against predicted values', {
    x: { title: 'Predicted' },
    y: { title: 'Actual' },
    series: (palette) => [
      dots('Row', points(predicted, actual), palette.series(0)),
      guide(range, range, palette),
    ],
  });
  return [drawn, sampleNote(reply)];
}

/** @param {Residuals} reply */
function spread(reply) {
  const { predicted = [], residuals: errors = [] } = reply;
  return [
    facts([
      ['Mean', number(reply.mean)],
      ['Std. dev.', number(reply.std)],
      ['Minimum', number(reply.min)],
      ['Median', number(reply.median)],
      ['Maximum', number(reply.max)],
    ]),
    h(
      'div',
      { class: 'pair' },
      plot('Residuals against predicted values', {
        x: { title: 'Predicted' },
        y: { title: 'Residual' },
        series: (palette) => [
          dots('Row', points(predicted, errors), palette.series(0)),
          guide(ends(predicted), [0, 0], palette),
        ],
      }),
      histogram('Residual', reply.histogram),
    ),
    sampleNote(reply, 'The figures and the histogram count them all.'),
  ];
}

/** @param {Model} model */
export function residuals(model) {
  const rows = rowsChoice(model);
  return panel({
    title: 'Residuals',
    note: 'Actual less predicted. A pattern here is something that the model has missed.',
    controls: rows.element,
    call: () => get(['models', model.id, 'residuals'], rows.query()),
    render: spread,
  });
}
