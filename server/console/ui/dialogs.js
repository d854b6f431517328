// Modal dialogs: a confirmation, a command to copy, and the token.
import { h } from '../lib/dom.js';
import { setToken } from '../lib/token.js';
/** @import { Child } from '../lib/dom.js' */

/** Resolves to whether `accept`, the submitting button, was used.
 * @param {string} title @param {Child} body @param {HTMLButtonElement} accept @param {string} [dismissal]
 * @returns {Promise<boolean>} */
function showDialog(title, body, accept, dismissal = 'Cancel') {
  accept.value = 'accept';
  const dismiss = h('button', { type: 'button', onclick: () => dialog.close() }, dismissal);
  const form = h(
    'form',
    { method: 'dialog' },
    h('h2', {}, title),
    body,
    h('div', { class: 'actions' }, dismiss, accept),
  );
  const dialog = h('dialog', { 'aria-label': title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'accept');
    }),
  );
}

/** @param {string} question @param {string} consequence @param {string} verb */
export function confirmed(question, consequence, verb) {
  return showDialog(question, h('p', {}, consequence), h('button', { class: 'danger' }, verb));
}

/** @param {string} command */
export function showCommand(command) {
  const text = h('pre', { class: 'command', tabindex: 0 }, command);
  const outcome = h('p', { class: 'muted', role: 'status' });
  async function copy() {
    try {
      await navigator.clipboard.writeText(command);
      outcome.textContent = 'Copied.';
    } catch {
      // Pages on plain HTTP, other than localhost's, have no clipboard.
      getSelection()?.selectAllChildren(text);
      outcome.textContent = 'Press Ctrl+C or ⌘C to copy the selected command.';
    }
  }
  const button = h('button', { type: 'button', class: 'primary', autofocus: true, onclick: copy }, 'Copy');
  return showDialog('As a curl command', [text, outcome], button, 'Close');
}

/** @type {Promise<boolean> | null} */
let asking = null;

/** Requests that are refused together share one dialog. Resolves to whether a token was given.
 * @param {boolean} wasRefused */
export function askForToken(wasRefused) {
  if (asking) return asking;
  const input = h('input', {
    type: 'password',
    required: true,
    pattern: '\\s*[!-~]+\\s*',
    autocomplete: 'off',
  });
  const body = [
    h(
      'p',
      {},
      'Use the value of FITD_TOKEN, or a token from the --tokens file. It is kept until this tab closes.',
    ),
    h('label', { class: 'field' }, 'Token', input),
    wasRefused && h('p', { class: 'field-error', role: 'alert' }, 'That token was not accepted.'),
  ];
  asking = showDialog('This daemon needs a token', body, h('button', { class: 'primary' }, 'Continue')).then(
    (given) => {
      asking = null;
      if (given) setToken(input.value.trim());
      return given;
    },
  );
  return asking;
}
