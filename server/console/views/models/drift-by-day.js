// The drift of live traffic as a curve, with each day judged on its own rows.
import { guide, line, marker, plot } from '../../charts/chart.js';
import { MS_A_DAY, periodAxis, periodPoints } from '../../charts/periods.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { number, shortened, timeOf } from '../../lib/format.js';
import { pair } from '../../ui/layout.js';
import { panel } from '../../ui/panel.js';
import { empty } from '../../ui/states.js';
import { pagedTable } from '../../ui/table.js';

/**
 * @typedef {{distance: number | null, drifted: boolean}} Verdict
 * @typedef {{start: string, rows: number, drifted: string[], features: Verdict[], prediction: Verdict}} Day
 */

/** The least distance that the daemon calls drift. */
const LARGE_DISTANCE = 0.2;

/** @type {[label: string, verdictOf: (day: Day) => Verdict][]} */
const CURVES = [
  ['Worst input', ({ features }) => features[0]],
  ['The prediction', ({ prediction }) => prediction],
];

/** The axis runs to today, so that traffic which has stopped does not look current. @param {Day[]} days */
function curves(days) {
  const today = Math.floor(Date.now() / MS_A_DAY) * MS_A_DAY;
  const last = Math.max(today, timeOf(days[days.length - 1].start));
  const x = periodAxis('Day (UTC)', timeOf(days[0].start), last, MS_A_DAY);
  const drifted = days.flatMap((day) =>
    CURVES.map(([, verdictOf]) => verdictOf(day))
      .filter((verdict) => verdict.drifted)
      .map(({ distance }) => ({ x: timeOf(day.start), y: distance ?? NaN })),
  );
  return plot('Drift by day', {
    x,
    y: { title: 'Distance from training', min: 0 },
    series: (palette) => [
      ...CURVES.map(([label, verdictOf], index) =>
        line(
          label,
          periodPoints(days, MS_A_DAY, (day) => verdictOf(day).distance),
          palette.series(index),
          { pointRadius: 3 },
        ),
      ),
      {
        ...marker('Drifted', drifted, 'transparent', palette),
        borderColor: palette.ink,
        borderWidth: 1.5,
      },
      guide([Number(x.min), Number(x.max)], [LARGE_DISTANCE, LARGE_DISTANCE], palette),
    ],
  });
}

/** @param {Day} day */
function whatDrifted({ drifted, prediction }) {
  return [...drifted, ...(prediction.drifted ? ['the prediction'] : [])].join(', ') || 'None found';
}

/** @param {{periods: Day[]}} reply */
function history({ periods: days }) {
  if (!days.length) return empty('No traffic in the last 90 days');
  return pair(
    h(
      'div',
      { class: 'stack' },
      curves(days),
      h(
        'p',
        { class: 'caption centred' },
        `Only ringed points have drifted: a day with few rows can pass the dashed line at ${LARGE_DISTANCE} by chance. `,
        'Days with no traffic are gaps.',
      ),
    ),
    pagedTable(
      'days',
      [
        { title: 'Day', cell: ({ start }) => start },
        { title: 'Rows', numeric: true, cell: ({ rows }) => number(rows) },
        { title: 'Drifted', wraps: true, cell: (day) => shortened(whatDrifted(day), 80) },
      ],
      [...days].reverse(),
      (day) => `${day.start} ${whatDrifted(day)}`,
    ).element,
  );
}

/** @param {string} id */
export function driftByDay(id) {
  return panel({
    title: 'Over time',
    note: 'Live traffic of the last 90 days. Each day is judged on its own rows, so the worst input can change.',
    call: () => get(['models', id, 'drift'], { by: 'day' }),
    render: history,
  });
}
