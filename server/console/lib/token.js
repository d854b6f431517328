// The bearer token. It lasts as long as the browser's tab.

const KEY = 'fitd-token';
const changes = new EventTarget();

export function currentToken() {
  return sessionStorage.getItem(KEY);
}

/** @param {string | null} token */
export function setToken(token) {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
  changes.dispatchEvent(new Event('change'));
}

/** @param {() => unknown} listener */
export function onTokenChange(listener) {
  changes.addEventListener('change', listener);
}
