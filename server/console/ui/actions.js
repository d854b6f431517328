// Buttons that call the API, each with its curl command beside it.
import { send } from '../lib/api.js';
import { curlCommand } from '../lib/curl.js';
import { h } from '../lib/dom.js';
import { go, leaving } from '../lib/route.js';
import { confirmed, showCommand } from './dialogs.js';
import { toast } from './states.js';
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

/** `then` is skipped if the user has moved on. A call that follows a control is given as a function.
 * After a refusal, `insist` gives another call to send, or null to give up, or throws the error on.
 * @param {string} label @param {Call | (() => Call)} call
 * @param {{then?: (reply: any) => unknown, confirm?: () => Promise<boolean>,
 *   insist?: (error: unknown) => Promise<Call | null>, tone?: string}} [options] */
export function action(label, call, { then, confirm, insist, tone } = {}) {
  const current = typeof call === 'function' ? call : () => call;
  /** @type {HTMLElement | undefined} */
  let refusal;
  async function run() {
    if (button.ariaDisabled || (confirm && !(await confirm()))) return;
    const left = leaving();
    /** @param {Call} sent */
    async function attempt(sent) {
      const reply = await send(sent, { signal: new AbortController().signal });
      if (!left.aborted) then?.(reply);
    }
    refusal?.remove();
    button.ariaDisabled = 'true'; // unlike `disabled`, this keeps the focus
    try {
      await attempt(current()).catch(async (error) => {
        if (!insist || left.aborted) throw error;
        const next = await insist(error);
        if (next) await attempt(next);
      });
    } catch (error) {
      refusal = toast(error, label, left);
    }
    button.ariaDisabled = null;
  }
  const button = h('button', { type: 'button', class: tone, onclick: run }, label);
  return withCurl(button, current);
}

/** With `all`, `ref` is a name.
 * @param {'datasets' | 'models'} section @param {string} ref @param {string} consequence @param {boolean} [all] */
export function deleteAction(section, ref, consequence, all = false) {
  const question = all ? `Delete every version of ${ref}?` : `Delete ${ref}?`;
  return action(
    all ? 'Delete all versions' : 'Delete',
    { method: 'DELETE', path: ['v1', section, ref], query: { all: all || null } },
    {
      confirm: () => confirmed(question, `${consequence} This cannot be undone.`, 'Delete'),
      then: () => go([section]),
    },
  );
}
