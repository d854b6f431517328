import { SERIES_COLOURS, guide, line, plot, points } from '../../charts/chart.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { exact, score, shortened } from '../../lib/format.js';
import { choice, panel } from '../../ui/panel.js';
import { pagedTable } from '../../ui/table.js';
import { share } from './curves.js';
import { rowsChoice } from './judged.js';
/** @import { Label, Model } from '../../lib/types.js' */

/** @param {{curves: {positive: Label, brier: number | null, calibration_error: number | null, prob_pred: number[], prob_true: number[]}[]}} reply */
function reliability({ curves }) {
  return h(
    'div',
    { class: 'pair' },
    plot('Calibration curve', {
      x: share('Predicted probability'),
      y: share('Observed share'),
      series: (palette) => [
        ...curves.slice(0, SERIES_COLOURS).map((curve, index) =>
          line(exact(curve.positive), points(curve.prob_pred, curve.prob_true), palette.series(index), {
            pointRadius: 3,
          }),
        ),
        guide([0, 1], [0, 1], palette),
      ],
    }),
    pagedTable(
      'classes',
      [
        { title: 'Class', cell: ({ positive }) => shortened(exact(positive), 30) },
        { title: 'Brier score', numeric: true, cell: ({ brier }) => score(brier) },
        { title: 'Calibration error', numeric: true, cell: (curve) => score(curve.calibration_error) },
      ],
      curves,
      ({ positive }) => exact(positive),
    ).element,
  );
}

/** @param {Model} model */
export function calibration(model) {
  const rows = rowsChoice(model);
  const bins = choice('bins', 'Bins', ['5', '10', '20'], '10');
  const strategy = choice('strategy', 'Equal in', [
    ['uniform', 'Width'],
    ['quantile', 'Rows'],
  ]);
  return panel({
    title: 'Calibration',
    note: 'On the diagonal, what is given a probability of 0.8 happens eight times in ten.',
    controls: [rows.element, bins.element, strategy.element],
    call: () =>
      get(['models', model.id, 'calibration'], {
        ...rows.query(),
        bins: bins.control.value,
        strategy: strategy.control.value,
      }),
    render: reliability,
  });
}
