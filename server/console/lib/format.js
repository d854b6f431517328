// Values as people read them.

const NOTHING = '–';
const ALL_DIGITS = 13;
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat('en', { maximumSignificantDigits: 4 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const TITLES = new Map([
  ['r2', 'R²'],
  ['adj_r2', 'Adjusted R²'],
  ['pseudo_r2', 'Pseudo R²'],
  ['r2_change', 'R² change'],
  ['f_p_value', 'p of F'],
  ['mse', 'MSE'],
  ['rmse', 'RMSE'],
  ['mae', 'MAE'],
  ['mcc', 'MCC'],
  ['roc_auc', 'ROC AUC'],
  ['aic', 'AIC'],
  ['bic', 'BIC'],
  ['cross_validation', 'Cross-validation'],
  ['n', 'Rows'],
  ['cv', 'Folds'],
  ['n_iter', 'Most candidates'],
  ['positive', 'Positive class'],
  ['x', 'Predictor (x)'],
  ['y', 'Outcome (y)'],
]);

/** About four digits. @param {number | null | undefined} value */
export function number(value) {
  if (value == null || Number.isNaN(value)) return NOTHING;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) return value.toExponential(2);
  return (size >= 1000 ? whole : brief).format(value || 0);
}

/** With three decimals where that suits, so that a column of them lines up. @param {number | null | undefined} value */
export function score(value) {
  return value != null && (value === 0 || (Math.abs(value) >= 0.01 && Math.abs(value) < 100))
    ? value.toFixed(3)
    : number(value);
}

/** A standard deviation, with the decimals that score() gives its mean.
 * @param {number | null | undefined} value @param {number | null | undefined} mean */
export function deviation(value, mean) {
  return value != null && score(mean) === mean?.toFixed(3) ? value.toFixed(3) : score(value);
}

/** @param {number | null | undefined} value */
export function pValue(value) {
  return value == null ? NOTHING : value < 0.001 ? '< 0.001' : value.toFixed(3);
}

/** Only none reads as 0%, and only all as 100%. @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return '< 0.1%';
  if (share >= 0.9995 && share < 1) return '> 99.9%';
  return `${Number((100 * share).toFixed(1))}%`;
}

/** With every digit. @param {unknown} value */
export function exact(value) {
  return value == null ? NOTHING : typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** A table's value, to `digits` significant digits. Only five figures or more are grouped, so a year reads as one.
 * @param {unknown} value @param {number} [digits] */
export function rounded(value, digits = 4) {
  if (typeof value !== 'number') return exact(value);
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return Number(value.toPrecision(digits)).toExponential();
  return (value || 0).toLocaleString('en', {
    maximumSignificantDigits: Math.max(digits, Math.floor(Math.log10(size)) + 1),
    useGrouping: size >= 10_000,
  });
}

/** The significant digits that tell apart values from `low` to `high`, such as one city's latitudes.
 * @param {unknown} low @param {unknown} high */
export function digitsBetween(low, high) {
  if (typeof low !== 'number' || typeof high !== 'number') return 4;
  if (low === high) return ALL_DIGITS;
  const shared = Math.log10(Math.max(Math.abs(low), Math.abs(high)) / Math.abs(high - low));
  return Math.min(Math.max(Math.ceil(shared) + 2, 4), ALL_DIGITS);
}

/** A tick or a threshold, whole but for the noise of arithmetic. @param {number} value */
export function precise(value) {
  return rounded(value, ALL_DIGITS);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${whole.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  return moments.format(new Date(timestamp));
}

/** One of a table's dates, which is in UTC unless it has an offset, in milliseconds. @param {string} date */
export function timeOf(date) {
  return Date.parse(date.replace(/T[\d:.]+$/, '$&Z'));
}

/** @param {number} time In milliseconds. */
function day(time) {
  return new Date(time).toJSON()?.slice(0, 10) ?? NOTHING;
}

/** A day, with its time unless that is midnight. @param {number} time In milliseconds. */
export function instant(time) {
  const text = new Date(Math.round(time / 1000) * 1000).toJSON() ?? NOTHING;
  return text.replace(/T(.*)\.000Z/, ' $1').replace(/( 00:00)?:00$/, '');
}

/** For an axis of these times: days, unless they span so few that its ticks would all read alike. @param {number[]} times */
export function dateFormat(times) {
  const MS_A_WEEK = 7 * 86_400_000;
  return times[times.length - 1] - times[0] < MS_A_WEEK ? instant : day;
}

/** @param {number} seconds */
export function duration(seconds) {
  return seconds < 1 ? `${Number((1000 * seconds).toPrecision(2))} ms` : `${seconds.toFixed(1)} s`;
}

/** One of the API's keys as a heading. @param {string} key */
export function title(key) {
  return TITLES.get(key) ?? key.charAt(0).toUpperCase() + key.slice(1).replaceAll('_', ' ');
}

/** @param {string} text @param {number} most */
export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : text;
}

/** @param {Record<string, unknown>} params */
export function assignments(params) {
  return Object.entries(params)
    .map(([name, value]) => `${name}=${value === null ? 'null' : exact(value)}`)
    .join(', ');
}

/** The settings that have a value. @param {Record<string, unknown>} [params] */
export function given(params = {}) {
  return Object.fromEntries(Object.entries(params).filter(([, value]) => value != null));
}

/** A model's threshold, and the rule that chose it. @param {import('./types.js').ModelSummary} model */
export function thresholdRule({ threshold }) {
  if (!threshold) return 'None';
  return threshold.rule
    ? `${number(threshold.value)}, for ${assignments(given(threshold.rule))}`
    : exact(threshold.value);
}

/** Steps in order, with their parameters and columns. @param {import('./types.js').Step[]} steps */
export function stepChain(steps) {
  return steps
    .map(({ step, params, columns }) => {
      const settings = assignments(given(params ?? {}));
      return `${step}${settings && `(${settings})`}${columns ? ` on ${columns.join(', ')}` : ''}`;
    })
    .join(' → ');
}
