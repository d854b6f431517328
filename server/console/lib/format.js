// Values as people read them.

const NOTHING = '–';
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

/** @param {number} share */
export function percent(share) {
  return `${Number((100 * share).toFixed(1))}%`;
}

/** With every digit. @param {unknown} value */
export function exact(value) {
  return value == null ? NOTHING : typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** A number rounded, or anything else as it is. @param {unknown} value */
export function rounded(value) {
  return typeof value === 'number' ? number(value) : exact(value);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${whole.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  return moments.format(new Date(timestamp));
}

/** One of a table's dates, which have no zone, in milliseconds. @param {string} date */
export function timeOf(date) {
  return Date.parse(date.replace(/T[\d:.]+$/, '$&Z'));
}

/** @param {number} time In milliseconds. */
export function day(time) {
  return new Date(time).toJSON()?.slice(0, 10) ?? NOTHING;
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
