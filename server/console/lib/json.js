// JSON that keeps 1.0 apart from 1. To parameters such as max_features, one is a share and the other a count.

const WHOLE_WITH_POINT = /^-?\d+\.0+$/;
/** @type {{rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean}} TypeScript lacks these two. */
const raw = /** @type {any} */ (JSON);

/** A number that JSON.stringify writes with a point. A browser that cannot do so sends text, which is refused.
 * @param {number} value */
export function withPoint(value) {
  const text = value.toFixed(1);
  return Number.isSafeInteger(value) ? (raw.rawJSON?.(text) ?? text) : value;
}

/** Whether a value is a list or an object, rather than a number from withPoint. @param {unknown} value */
export function isCompound(value) {
  return typeof value === 'object' && value !== null && !raw.isRawJSON?.(value);
}

/** JSON.parse, but 1.0 comes as withPoint gives it. @param {string} text @returns {any} */
export function readJson(text) {
  /** @param {string} _key @param {any} value @param {{source?: string}} [context] */
  const revive = (_key, value, context) =>
    WHOLE_WITH_POINT.test(context?.source ?? '') ? withPoint(value) : value;
  // Reviving is slow, and a large reply has no use for it.
  return JSON.parse(text, /\d\.0+\s*([,\]}]|$)/.test(text) ? revive : undefined);
}
