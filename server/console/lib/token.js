// The bearer token. It lasts as long as the browser's tab.
import { forgetAll, recall, remember } from './storage.js';

const changes = new EventTarget();

/** @returns {string | null} */
export function currentToken() {
  return recall('token');
}

/** Giving up the token also forgets what was typed under it. @param {string | null} token */
export function setToken(token) {
  if (token) remember('token', token);
  else forgetAll();
  changes.dispatchEvent(new Event('change'));
}

/** @param {() => unknown} listener @param {AddEventListenerOptions} [options] */
export function onTokenChange(listener, options) {
  changes.addEventListener('change', listener, options);
}
