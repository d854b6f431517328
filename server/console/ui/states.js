// What stands in for content that is loading, absent or refused.
import { ApiError } from '../lib/api.js';
import { byId, h } from '../lib/dom.js';
import { counted } from '../lib/format.js';
import { leaving } from '../lib/route.js';
import { currentToken, onTokenChange } from '../lib/token.js';
import { askForToken } from './dialogs.js';
import { page } from './layout.js';
/** @import { Child } from '../lib/dom.js' */
/** @import { Warning } from '../lib/types.js' */

const MOST_OPEN_WARNINGS = 3;
/** @type {[RegExp, string][]} The API's advice, where the console has a control of another name for it. */
const ADVICE = [
  [/with \?all=true/, 'with “Delete all versions”, under Versions'],
  [/Ask with (\?on=cv, )?(\?on=train or )?\?dataset=/, 'Choose others in the Rows menu'],
  [/with \?dataset=/, 'in the Rows menu'],
  [
    /Ask for the model's metrics with \?unseen=true/,
    'Choose the dataset in the Rows menu, and “Only unseen in training”,',
  ],
  [/go ahead with \?force=true on a promotion, or "promote": "force" in training/, 'set promote to “force”'],
  [/([Pp]redict) with \?id=/, '$1 with the id option'],
  [/POST \/v1\/models\/\S+\/outcomes/, 'send the outcomes, under Live'],
  [/Add [?&]unseen=true/, 'Choose “Only unseen in training”'],
  [/\?(?=(max_rows|n_repeats|features|types)=)/g, ''],
];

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

/** @param {string} message */
export function inConsoleWords(message) {
  return ADVICE.reduce((text, [advice, control]) => text.replace(advice, control), message);
}

/** Anything but a refusal is a bug, and also goes to the browser's console. @param {unknown} error */
function messageOf(error) {
  if (!(error instanceof ApiError) && !wasAborted(error)) reportError(error);
  return inConsoleWords(error instanceof Error ? error.message : String(error));
}

/** One that is for want of a token goes once another is given, wherever that was.
 * @param {unknown} error @param {() => unknown} [retry] */
export function failure(error, retry) {
  const needsToken = error instanceof ApiError && [401, 403].includes(error.status);
  const notice = h(
    'div',
    { class: 'notice error', role: 'alert' },
    h('p', {}, messageOf(error)),
    needsToken
      ? h('button', { type: 'button', onclick: () => askForToken(false) }, 'Enter a token')
      : retry && h('button', { type: 'button', onclick: retry }, 'Try again'),
  );
  function withdraw() {
    if (!notice.isConnected || !currentToken()) return;
    notice.remove();
    retry?.();
  }
  if (needsToken) onTokenChange(withdraw, { once: true });
  return notice;
}

/** A notice with no place in the page. One from a view that the user has left stays until it is dismissed.
 * @param {string} heading @param {Child} notice @param {AbortSignal} [left] Of the view that it came from. */
export function announce(heading, notice, left = leaving()) {
  const close = () => element.remove();
  const element = h(
    'div',
    { class: 'toast' },
    h(
      'div',
      { class: 'toolbar spread' },
      h('strong', {}, heading),
      h('button', { type: 'button', onclick: close }, 'Dismiss'),
    ),
    notice,
  );
  left.addEventListener('abort', close);
  byId('toasts').append(element);
  return element;
}

/** @param {unknown} error @param {string} what @param {AbortSignal} [left] */
export function toast(error, what, left) {
  return announce(`${what} failed`, failure(error), left);
}

/** Those of `list` that are not among `known`. @param {Warning[]} list @param {Warning[]} known */
export function otherWarnings(list, known) {
  return list.filter(({ message }) => !known.some((other) => other.message === message));
}

/** @param {Warning[] | undefined} list @param {Child} [remedy] */
export function warnings(list, remedy) {
  if (!list?.length) return null;
  return h(
    'details',
    { class: 'notice warning', open: list.length <= MOST_OPEN_WARNINGS },
    h('summary', {}, counted(list.length, 'warning')),
    h(
      'ul',
      {},
      list.map(({ message }) => h('li', {}, inConsoleWords(message))),
    ),
    remedy,
  );
}
