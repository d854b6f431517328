// What the console remembers until the browser's tab closes.
import { readJson } from './json.js';

/** Daemons under different prefixes of one proxy share the browser's storage, and must not share a token. */
const PREFIX = `fitd ${location.pathname} `;

/** @param {string} key @returns {any} */
export function recall(key) {
  return readJson(sessionStorage.getItem(PREFIX + key) ?? 'null');
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
}

export function forgetAll() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
