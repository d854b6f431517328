// What stands in for content that is loading, absent or refused.
import { ApiError } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { counted } from '../lib/format.js';
import { askForToken } from './dialogs.js';
import { page } from './layout.js';
/** @import { Child } from '../lib/dom.js' */
/** @import { Warning } from '../lib/types.js' */

const MOST_OPEN_WARNINGS = 3;

export function loading() {
  return h('div', { class: 'loading', role: 'status' }, 'Loading…');
}

/** @param {string} heading @param {string} [advice] @param {Child} [action] */
export function empty(heading, advice, action) {
  return h('div', { class: 'empty' }, h('strong', {}, heading), advice && h('p', {}, advice), action);
}

export function notFound() {
  return page(
    { title: 'Not found' },
    empty('The console has no such page', '', h('a', { href: '#/' }, 'Go to the start')),
  );
}

/** @param {unknown} error */
export function wasAborted(error) {
  return error instanceof DOMException && error.name === 'AbortError';
}

/** Anything but a refusal is a bug, and also goes to the browser's console. @param {unknown} error */
function messageOf(error) {
  if (!(error instanceof ApiError) && !wasAborted(error)) reportError(error);
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error @param {() => unknown} [retry] */
export function failure(error, retry) {
  const needsToken = error instanceof ApiError && [401, 403].includes(error.status);
  const changeToken = async () => (await askForToken(false)) && retry?.();
  return h(
    'div',
    { class: 'notice error', role: 'alert' },
    h('p', {}, messageOf(error)),
    needsToken
      ? h('button', { type: 'button', onclick: changeToken }, 'Enter a token')
      : retry && h('button', { type: 'button', onclick: retry }, 'Try again'),
  );
}

/** @param {Warning[] | undefined} list */
export function warnings(list) {
  if (!list?.length) return null;
  return h(
    'details',
    { class: 'notice warning', open: list.length <= MOST_OPEN_WARNINGS },
    h('summary', {}, counted(list.length, 'warning')),
    h(
      'ul',
      {},
      list.map(({ message }) => h('li', {}, message)),
    ),
  );
}
