// A histogram or level counts for each column.
import { bars, rankedBars } from '../../charts/bars.js';
import { histogram } from '../../charts/histogram.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, digitsBetween, exact, number, rounded } from '../../lib/format.js';
import { href } from '../../lib/route.js';
import { badge, facts } from '../../ui/layout.js';
import { choice, panel, remote } from '../../ui/panel.js';
import { empty } from '../../ui/states.js';
import { browse } from '../../ui/table.js';
/** @import { Column, Dataset, Histogram, Value } from '../../lib/types.js' */

/** @typedef {Column & Record<string, any> & {histogram?: Histogram, value_counts?: {value: Value, count: number}[]}} Summary */

const COLUMNS_A_PAGE = 12;
const LEVELS_ON_A_TILE = 4;
const SECONDS_A_DAY = 86400;
const COUNTS = ['count', 'missing', 'distinct', 'width', 'non_zeros'];
const STATISTICS = [
  ['count', 'Values'],
  ['missing', 'Missing'],
  ['distinct', 'Distinct'],
  ['mean', 'Mean'],
  ['std', 'Std. dev.'],
  ['min', 'Minimum'],
  ['q25', 'Lower quartile'],
  ['median', 'Median'],
  ['q75', 'Upper quartile'],
  ['max', 'Maximum'],
  ['width', 'Width'],
  ['non_zeros', 'Non-zeros'],
];

/** @param {Summary} summary */
function levelBars({ value_counts = [] }) {
  return value_counts.map(({ value, count }) => ({ label: exact(value), value: count }));
}

/** @param {Summary} summary */
function thumbnail(summary) {
  const { name, type, count, distinct } = summary;
  const caption = (/** @type {string[]} */ ...texts) =>
    h(
      'p',
      { class: 'caption' },
      texts.map((text) => h('span', { class: 'clipped' }, text)),
    );
  if (type === 'sparse')
    return caption(counted(summary.width, 'feature'), counted(summary.non_zeros, 'non-zero'));
  if (!count) return caption('No values');
  if (summary.histogram && distinct > LEVELS_ON_A_TILE)
    return [
      histogram(name, summary.histogram, true),
      caption(...['min', 'max'].map((key) => statistic(summary, key))),
    ];
  return [
    bars(levelBars(summary)),
    caption(counted(distinct, type === 'category' ? 'level' : 'distinct value')),
  ];
}

/** @param {Dataset} dataset @param {Column} column */
function tile({ id }, { name, type, missing }) {
  const call = () => get(['datasets', id, 'columns', name], { bins: 20, limit: LEVELS_ON_A_TILE });
  // A browser takes these two for folders, however they are escaped.
  const fitsInPath = name !== '.' && name !== '..';
  return h(
    'section',
    { class: 'card tile' },
    h(
      'header',
      {},
      h(
        'h2',
        { class: 'clipped', title: name },
        fitsInPath ? h('a', { href: href(['datasets', id, 'columns', name]) }, name) : name,
      ),
      h('div', { class: 'badges' }, missing > 0 && badge(`${number(missing)} missing`, 'warn'), badge(type)),
    ),
    fitsInPath
      ? remote(call, thumbnail).element
      : h('p', { class: 'muted' }, 'A browser cannot ask for a column with this name.'),
  );
}

/** @param {Dataset} dataset */
export function columnGallery(dataset) {
  return browse(dataset.columns, {
    noun: 'columns',
    size: COLUMNS_A_PAGE,
    text: ({ name }) => name,
    render: (shown) =>
      h(
        'div',
        { class: 'tiles' },
        shown.map((column) => tile(dataset, column)),
      ),
  }).element;
}

/** @param {Summary} summary @param {string} key */
function statistic(summary, key) {
  const value = summary[key];
  if (COUNTS.includes(key)) return number(value);
  if (summary.type !== 'date' || value === null)
    return rounded(value, key === 'std' ? undefined : digitsBetween(summary.min, summary.max));
  return key === 'std'
    ? `${number(value / SECONDS_A_DAY)} days`
    : rounded(value).replace(/T(\d+:\d+).*/, ' $1');
}

/** @param {Summary} summary */
function details(summary) {
  const levels = levelBars(summary);
  return [
    facts(
      STATISTICS.filter(([key]) => key in summary).map(([key, label]) => [label, statistic(summary, key)]),
    ),
    !summary.count
      ? empty('This column has no values')
      : summary.histogram && histogram(summary.name, summary.histogram),
    levels.length > 0 && [
      h(
        'h3',
        {},
        levels.length < summary.distinct ? `The ${number(levels.length)} commonest values` : 'Rows by value',
      ),
      rankedBars('values', levels),
    ],
  ];
}

/** @param {Dataset} dataset @param {string} name */
export function columnDetail({ id, columns }, name) {
  const bins = choice('bins', 'Bins', ['10', '20', '50', '100'], '20');
  const hasBins = columns.some((column) => column.name === name && ['number', 'date'].includes(column.type));
  return panel({
    title: name,
    controls: hasBins && bins.element,
    call: () => get(['datasets', id, 'columns', name], { bins: bins.control.value }),
    render: details,
  });
}
