// Submitting a form, and showing the daemon's refusal beside the field that it names.
import { ApiError, post, send } from '../lib/api.js';
import { fill, h, uniqueId } from '../lib/dom.js';
import { leaving } from '../lib/route.js';
import { withCurl } from '../ui/actions.js';
import { follow } from '../ui/job.js';
import { failure, inConsoleWords, toast, wasAborted } from '../ui/states.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Job } from '../lib/types.js' */

/** The field with this path, or else the nearest that holds it. @param {HTMLElement} root @param {string} path */
function fieldAt(root, path) {
  const pathOf = (/** @type {Element} */ field) => field.getAttribute('data-field') ?? '';
  return [...root.querySelectorAll('[data-field]')]
    .filter((field) => path.startsWith(pathOf(field)) && /^($|[.[])/.test(path.slice(pathOf(field).length)))
    .sort((a, b) => pathOf(b).length - pathOf(a).length)[0];
}

/** Says whether there was a field to put it beside. @param {HTMLElement} root @param {unknown} error */
export function placeError(root, error) {
  const field = error instanceof ApiError && error.field && fieldAt(root, error.field);
  if (!field) return false;
  const message = h(
    'p',
    { class: 'field-error', role: 'alert', id: uniqueId() },
    inConsoleWords(error.message),
  );
  field.insertBefore(message, field.querySelector(':scope > .help'));
  for (const details of root.querySelectorAll('details')) details.open ||= details.contains(field);
  const control = field.querySelector(':scope > :is(input, select)');
  if (control instanceof HTMLElement) {
    control.ariaInvalid = 'true';
    control.setAttribute('aria-errormessage', message.id);
    control.focus({ preventScroll: true });
  }
  message.scrollIntoView({ block: 'center' });
  return true;
}

/** @param {HTMLElement} root */
function clearErrors(root) {
  for (const message of root.querySelectorAll('[data-field] > .field-error')) message.remove();
  for (const control of root.querySelectorAll('[aria-invalid]')) control.ariaInvalid = null;
}

/** `submit` sends the call, and may show its progress in the box that it is given. `onEdit` follows every change.
 * @param {{verb: string, call: () => Call, submit: (call: Call, box: HTMLElement) => Promise<unknown>,
 *   onEdit?: (box: HTMLElement) => void}} parts
 * @param {Child[]} content */
export function form({ verb, call, submit, onEdit }, ...content) {
  const button = h('button', { class: 'primary' }, verb);
  const box = h('div', { class: 'outcome' });
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled) return;
    button.ariaDisabled = 'true';
    const left = leaving();
    clearErrors(element);
    fill(box);
    try {
      await submit(call(), box);
    } catch (error) {
      if (wasAborted(error)) fill(box);
      else if (left.aborted) toast(error, verb, left);
      else fill(box, !placeError(element, error) && failure(error));
    }
    button.ariaDisabled = null;
  }
  const edited = () => onEdit?.(box);
  const element = h(
    'form',
    { class: 'stack', novalidate: true, onsubmit, oninput: edited, onchange: edited },
    ...content,
    h('div', { class: 'submit' }, withCurl(button, call), box),
  );
  return element;
}

/** A form that starts a job and stays until it ends, since a failed job may name a field too.
 * @param {{verb: string, route: string, request: () => object, onEdit: () => void, then: (job: Job) => void}} parts
 * @param {Child[]} content */
export function jobForm({ verb, route, request, onEdit, then }, ...content) {
  /** @param {Call} call @param {HTMLElement} box */
  async function submit(call, box) {
    const left = leaving();
    const job = await follow(await send(call), box, left);
    if (job.status === 'failed') throw new ApiError(job.error ?? 'The job failed.', job.field);
    if (job.status === 'succeeded' && !left.aborted) then(job);
  }
  return form({ verb, call: () => post([route], { json: request() }), submit, onEdit }, ...content);
}
