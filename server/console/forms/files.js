// A form that sends files: dropped or chosen, one after another, each with its progress and its outcome.
import { ApiError, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { leaving } from '../lib/route.js';
import { failure, toast, wasAborted } from '../ui/states.js';
import { form, placeError } from './form.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */

/** What a curl command names until a file is chosen. */
const NO_FILE = new File([], 'FILE');

/** @param {string} invitation @param {string} detail @param {(files: File[]) => void} onFiles */
function dropZone(invitation, detail, onFiles) {
  /** @param {FileList | null | undefined} chosen */
  function take(chosen) {
    const files = [...(chosen ?? [])];
    element.classList.remove('over');
    input.value = ''; // so that the same file, once mended, can be chosen again
    if (files.length) onFiles(files);
  }
  const input = h('input', {
    type: 'file',
    multiple: true,
    class: 'unseen',
    onchange: () => take(input.files),
  });
  const element = h(
    'label',
    {
      class: 'drop',
      ondragover: () => element.classList.add('over'),
      ondragleave: () => element.classList.remove('over'),
      ondrop: (/** @type {DragEvent} */ event) => take(event.dataTransfer?.files),
    },
    input,
    h('strong', {}, invitation),
    h('span', { class: 'muted' }, detail),
  );
  return element;
}

/** Sends a call's file, with a progress bar and a Cancel button in `box`. @param {Call} call @param {HTMLElement} box */
async function sendFile(call, box) {
  const stop = new AbortController();
  const bar = h('progress', { value: 0, 'aria-label': 'Upload progress' });
  const share = h('span', { class: 'muted' });
  const cancel = h('button', { type: 'button', onclick: () => stop.abort() }, 'Cancel');
  fill(box, h('div', { class: 'progress' }, bar, share, cancel));
  /** @param {number} done */
  function onProgress(done) {
    bar.value = done;
    share.textContent = done < 1 ? `${Math.floor(100 * done)}%` : 'Reading…';
    cancel.hidden = done >= 1; // what has been sent whole goes ahead
  }
  const reply = await send(call, { signal: stop.signal, onProgress });
  fill(box);
  return reply;
}

/**
 * @typedef {object} FileForm
 * @property {string} verb
 * @property {string} invitation
 * @property {string} detail
 * @property {(file: File) => Call} call
 * @property {(reply: any, call: Call) => Child} show What one file led to. It is called even if the user has left.
 * @property {(reply: any) => void} [then] Follows a file that was sent alone.
 * @property {() => void} [onEdit]
 * @property {File} [file] One that was chosen earlier.
 */

/** The button sends again the files that were refused or, if none was, the last ones.
 * @param {FileForm} parts @param {Child[]} content */
export function fileForm({ verb, invitation, detail, call, show, then, onEdit, file }, ...content) {
  const left = leaving();
  const outcomes = h('ul', { class: 'files', 'aria-live': 'polite' });
  /** @type {{file: File, box: HTMLElement, state: 'waiting' | 'sent' | 'refused'}[]} */
  let batch = [];
  let isSending = false;
  /** @param {File[]} files */
  function add(files) {
    if (!isSending) batch = [];
    for (const added of files)
      batch.push({ file: added, box: h('div', { class: 'stack' }), state: 'waiting' });
    fill(
      outcomes,
      batch.map((item) => h('li', {}, h('strong', {}, item.file.name), item.box)),
    );
  }
  /** @param {typeof batch[number]} item */
  async function sendOne(item) {
    const upload = call(item.file);
    try {
      const reply = await sendFile(upload, item.box);
      item.state = 'sent';
      fill(item.box, show(reply, upload));
      if (batch.length === 1 && !left.aborted) then?.(reply);
    } catch (error) {
      item.state = 'refused';
      if (wasAborted(error)) fill(item.box, h('span', { class: 'muted' }, 'Cancelled'));
      else if (left.aborted) toast(error, `Sending ${item.file.name}`, left);
      else fill(item.box, !(batch.length === 1 && placeError(element, error)) && failure(error));
    }
  }
  async function submit() {
    if (!batch.length) throw new ApiError('Choose a file first.');
    const unsent = batch.filter(({ state }) => state !== 'sent');
    isSending = true;
    for (const item of unsent.length ? unsent : batch) item.state = 'waiting';
    // The loop also reaches files that are dropped while it runs.
    for (const item of batch) if (item.state === 'waiting') await sendOne(item);
    isSending = false;
  }
  const zone = dropZone(invitation, detail, (files) => {
    add(files);
    element.requestSubmit();
  });
  const element = form(
    { verb, call: () => call(batch.at(-1)?.file ?? NO_FILE), submit, onEdit },
    zone,
    outcomes,
    ...content,
  );
  if (file) add([file]);
  return element;
}
