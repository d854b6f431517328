// Buttons that call the API, each with its curl command beside it.
import { send } from '../lib/api.js';
import { curlCommand } from '../lib/curl.js';
import { h } from '../lib/dom.js';
import { go, leaving } from '../lib/route.js';
import { confirmed, showCommand } from './dialogs.js';
import { failure } from './states.js';
/** @import { Call } from '../lib/api.js' */

/** @param {string} purpose @param {() => Call} call */
export function curlButton(purpose, call) {
  const label = `Copy as curl: ${purpose}`;
  return h(
    'button',
    {
      type: 'button',
      class: 'curl',
      title: label,
      'aria-label': label,
      onclick: () => showCommand(curlCommand(call())),
    },
    'curl',
  );
}

/** @param {HTMLElement} button @param {() => Call} call */
export function withCurl(button, call) {
  return h('span', { class: 'joined' }, button, curlButton(button.textContent ?? '', call));
}

/** @param {unknown} error */
function showToast(error) {
  document.querySelector('.toast')?.remove();
  const close = () => toast.remove();
  const toast = h(
    'div',
    { class: 'toast' },
    failure(error),
    h('button', { type: 'button', onclick: close }, 'Dismiss'),
  );
  leaving().addEventListener('abort', close);
  document.body.append(toast);
}

/** `then` is skipped if the user has moved on.
 * @param {string} label @param {Call} call
 * @param {{then?: (reply: any) => unknown, confirm?: () => Promise<boolean>, tone?: string}} [options] */
export function action(label, call, { then, confirm, tone } = {}) {
  async function run() {
    if (button.ariaDisabled || (confirm && !(await confirm()))) return;
    const left = leaving();
    button.ariaDisabled = 'true'; // unlike `disabled`, this keeps the focus
    try {
      const reply = await send(call, { signal: new AbortController().signal });
      if (!left.aborted) then?.(reply);
    } catch (error) {
      showToast(error);
    }
    button.ariaDisabled = null;
  }
  const button = h('button', { type: 'button', class: tone, onclick: run }, label);
  return withCurl(button, () => call);
}

/** @param {'datasets' | 'models'} section @param {string} id @param {string} consequence */
export function deleteAction(section, id, consequence) {
  return action(
    'Delete',
    { method: 'DELETE', path: ['v1', section, id] },
    {
      confirm: () => confirmed(`Delete ${id}?`, `${consequence} This cannot be undone.`, 'Delete'),
      then: () => go([section]),
    },
  );
}
