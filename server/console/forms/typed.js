// Values as people type them.
import { isCompound, readJson, withPoint } from '../lib/json.js';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** Python's spellings too, since parameters are copied from scikit-learn. */
const WORDS = new Map([
  ['True', true],
  ['False', false],
  ['None', null],
]);

/** JSON if it is JSON, and otherwise the text itself. @param {string} text @returns {unknown} */
export function parseJson(text) {
  try {
    return readJson(text);
  } catch {
    return text;
  }
}

/** JSON, or what JSON would be but for its spelling, such as ".01".
 * @param {string} text @param {boolean} [isShare] Whether "20%" means 0.2. @returns {unknown} */
export function parseValue(text, isShare = false) {
  const signed = text.replace('−', '-');
  const percentage = signed.replace(/\s*%$/, 'e-2');
  if (NUMBER.test(signed) && Number.isFinite(Number(signed)))
    return signed.includes('.') ? withPoint(Number(signed)) : Number(signed);
  if (isShare && NUMBER.test(percentage)) return withPoint(Number(percentage));
  return WORDS.has(text) ? WORDS.get(text) : parseJson(text);
}

/** Reads "1, .5", "gini, entropy" or a JSON list. @param {string} text @param {boolean} [areShares] */
export function parseList(text, areShares) {
  const list = [text, `[${text}]`].map(parseJson).find(Array.isArray);
  const items = text
    .replace(/^[[(](.*)[\])]$/, '$1')
    .split(',')
    .map((item) => item.trim());
  return list ?? items.filter(Boolean).map((item) => parseValue(item, areShares));
}

/** What does not fit the parameter is sent as it is, for the daemon to explain.
 * @param {string} text @param {import('../lib/types.js').Parameter} parameter */
export function parseParameter(text, { name, type, choices, suggestions }) {
  if (text === '') return undefined;
  const takes = (/** @type {string[]} */ ...names) => names.some((wanted) => type.includes(wanted));
  if (text === 'null' && takes('null')) return null;
  if (suggestions?.includes(text)) return text;
  if (takes('string') && !takes('number', 'integer', 'boolean', 'array', 'object')) return text;
  const isShare = takes('number') && (!takes('string') || Boolean(choices?.length));
  const value = parseValue(text, isShare);
  const isLone =
    value === null || isCompound(value) || (takes('number', 'integer', 'string') && !text.includes(','));
  return takes('array') && !isLone ? parseList(text, name.endsWith('_sizes')) : value;
}
