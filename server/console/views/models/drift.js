// Whether the rows that a model now gets look like those that it learnt from.
import { bar } from '../../charts/bars.js';
import { get } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import {
  counted,
  digitsBetween,
  instant,
  moment,
  number,
  pValue,
  percent,
  rounded,
  score,
  shortened,
  timeOf,
} from '../../lib/format.js';
import { setting } from '../../lib/route.js';
import { badge } from '../../ui/layout.js';
import { choice, panel } from '../../ui/panel.js';
import { empty } from '../../ui/states.js';
import { pagedTable, table } from '../../ui/table.js';
import { driftByDay } from './drift-by-day.js';
import { isDataset, offerDatasets } from './judged.js';
/** @import { Model } from '../../lib/types.js' */

/**
 * @typedef {{counts: number[], missing: number, unseen: number, rows: number}} Counts
 * @typedef {object} Shift How one input, or the prediction, has moved.
 * @property {string} name
 * @property {string} [type]
 * @property {number | null} distance
 * @property {number | null} p_value
 * @property {boolean} drifted
 * @property {'value' | 'level' | 'norm' | 'length'} measure
 * @property {number[]} [edges]
 * @property {string[]} [levels]
 * @property {number[]} [levels_in_bin]
 * @property {string[]} [unseen_levels]
 * @property {Counts} training
 * @property {Counts} current
 *
 * @typedef {{rows: number, first_at?: string, last_at?: string, drifted: string[], features: Shift[], prediction: Shift}} Drift
 * @typedef {{label: string, before: number, now: number}} Bin
 */

const MS_AN_HOUR = 3_600_000;
/** @type {[hours: string, text: string][]} The daemon keeps counts for 90 days. */
const WINDOWS = [
  ['1', 'The last hour'],
  ['24', 'The last 24 hours'],
  ['168', 'The last 7 days'],
  ['720', 'The last 30 days'],
  ['2160', 'The last 90 days'],
];
const MEASURES = {
  value: 'Value',
  level: 'Level',
  norm: 'Sum of absolute values',
  length: 'Length in bytes',
};

/** @param {string} id @param {string} rows A dataset, or a number of hours of live traffic. */
function driftCall(id, rows) {
  const since = () => new Date(Date.now() - Number(rows) * MS_AN_HOUR).toJSON().replace(/\.\d+/, '');
  return get(['models', id, 'drift'], isDataset(rows) ? { dataset: rows } : { since: since() });
}

/** @param {Shift} shift */
function binLabels({ type, edges = [], levels, levels_in_bin: sizes = [] }) {
  if (levels)
    return levels.map((level, bin) =>
      sizes[bin] > 1 ? `${level} and ${counted(sizes[bin] - 1, 'other')}` : level,
    );
  if (!edges.length) return ['Any'];
  const digits = digitsBetween(edges[0], edges.at(-1));
  // The edges are 32-bit floats, whose digits past the seventh are noise.
  const ends = edges.map((edge) =>
    type === 'date' ? instant(1000 * edge).slice(0, 10) : rounded(edge, Math.min(digits, 7)),
  );
  return [
    `Up to ${ends[0]}`,
    ...ends.slice(1).map((end, bin) => `${ends[bin]} to ${end}`),
    `Above ${ends.at(-1)}`,
  ];
}

/** As shares, since the two sides have different numbers of rows. Bins that are empty on both are left out.
 * @param {Shift} shift @returns {Bin[]} */
function binsOf(shift) {
  const [before, now] = [shift.training, shift.current].map(({ counts, missing, unseen, rows }) =>
    [...counts, unseen, missing].map((count) => count / (rows || 1)),
  );
  return [...binLabels(shift), 'Unseen levels', 'Missing']
    .map((label, bin) => ({ label, before: before[bin], now: now[bin] }))
    .filter((bin) => bin.before || bin.now);
}

/** @param {Shift} shift */
function histograms(shift) {
  const bins = binsOf(shift);
  const range = [0, Math.max(...bins.flatMap(({ before, now }) => [before, now]))];
  const measured = (/** @type {number} */ share) =>
    h(
      'span',
      { class: 'measured' },
      h('span', { class: 'numeric' }, percent(share)),
      h('span', {}, bar(share, range)),
    );
  return [
    h('h3', {}, shift.name),
    table(
      [
        { title: MEASURES[shift.measure], wraps: true, cell: ({ label }) => shortened(label, 60) },
        { title: 'Before', cell: ({ before }) => measured(before) },
        { title: 'Now', cell: ({ now }) => measured(now) },
      ],
      bins,
    ),
    h(
      'p',
      { class: 'help' },
      `Shares of ${number(shift.training.rows)} rows from when it was trained, and of ${number(shift.current.rows)} now. `,
      shift.type === 'date'
        ? 'A date drifts only if it is far too early or too late. '
        : Boolean(shift.edges) && 'The bins differ in width. ',
      Boolean(shift.unseen_levels?.length) && `Unseen levels include: ${shift.unseen_levels?.join(', ')}.`,
    ),
  ];
}

/** @param {Drift} reply */
function verdict({ rows, drifted, prediction }) {
  const moved = [
    drifted.length && counted(drifted.length, 'input'),
    prediction.drifted && 'the prediction',
  ].filter(Boolean);
  return `In ${counted(rows, 'row')}, ${moved.length ? `${moved.join(' and ')} drifted` : 'no drift was found'}.`;
}

/** @param {Drift} reply */
function report(reply) {
  const { rows, first_at: first, last_at: last, features, prediction } = reply;
  if (!rows)
    return empty('This version predicted no rows in that time', 'Choose a longer time, or a dataset.');
  const detail = h('div', { class: 'stack drift-detail' }, histograms(features[0]));
  /** @param {Shift} shift */
  function show(shift) {
    fill(detail, histograms(shift));
    detail.scrollIntoView({ block: 'nearest' });
  }
  const list = pagedTable(
    'inputs',
    [
      {
        title: 'Input',
        wraps: true,
        cell: (shift) => [
          h(
            'button',
            { type: 'button', class: 'link', onclick: () => show(shift) },
            shortened(shift.name, 40),
          ),
          shift.drifted && badge('drifted', 'bad'),
        ],
      },
      { title: 'Distance', numeric: true, cell: ({ distance }) => score(distance) },
      { title: 'p', numeric: true, cell: (shift) => pValue(shift.p_value) },
    ],
    [{ ...prediction, name: '(The prediction)' }, ...features],
    ({ name }) => name,
  );
  const span =
    first && last && [first, last].map((end) => moment(new Date(timeOf(end)).toJSON())).join(' to ');
  return [
    h('p', {}, h('strong', {}, verdict(reply)), span && ` From ${span}.`),
    h('div', { class: 'pair' }, list.element, detail),
  ];
}

/** @param {Model} model */
export function drift({ id }) {
  const linked = setting('rows');
  const rows = choice('rows', 'Rows', [...WINDOWS, ...(linked && isDataset(linked) ? [linked] : [])], '24');
  offerDatasets(rows.control, null);
  const history = h('div');
  /** Only a model that keeps counts has any to show over time. @param {Drift} reply */
  function render(reply) {
    if (!isDataset(rows.control.value) && !history.hasChildNodes()) fill(history, driftByDay(id));
    return report(reply);
  }
  return [
    panel({
      title: 'Drift',
      note: 'An input has drifted if its distance from training (the population stability index) is 0.2 or more, and too large for chance.',
      controls: rows.element,
      call: () => driftCall(id, rows.control.value),
      render,
    }),
    history,
  ];
}
