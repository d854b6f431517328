// Sending a file: dropped or chosen, with progress, and with the route's options to mend a refusal.
import { ApiError, post, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { loadOpenApi, parameterSchema, parametersOf } from '../lib/openapi.js';
import { go, leaving } from '../lib/route.js';
import { fieldGrid, parameterField, readAll } from './fields.js';
import { form } from './form.js';
/** @import { Call } from '../lib/api.js' */

/** A name that the API accepts, made from a file's. @param {File} file */
function nameFor(file) {
  const stem = file.name
    .replace(/(@\d+)?(\.\w+)?(\.gz)?$/, '')
    .normalize('NFD')
    .replace(/\p{M}/gu, '');
  return stem
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[._-]+|-+$/g, '')
    .slice(0, 63);
}

/** @param {string} invitation @param {string} detail @param {() => void} onFile */
export function dropZone(invitation, detail, onFile) {
  /** @type {File | undefined} */
  let file;
  const caption = h('span', { class: 'muted' }, detail);
  /** @param {FileList | null | undefined} files */
  function take(files) {
    element.classList.remove('over');
    if (!files?.length) return;
    file = files[0];
    caption.textContent = file.name;
    input.value = ''; // so that the same file, once mended, can be chosen again
    onFile();
  }
  const input = h('input', { type: 'file', class: 'unseen', onchange: () => take(input.files) });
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
    caption,
  );
  return { element, file: () => file };
}

/** Sends a call's file, with a progress bar and a Cancel button in `box`. @param {Call} call @param {HTMLElement} box */
export async function sendFile(call, box) {
  if (!call.file?.size) throw new ApiError('Choose a file that is not empty.');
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

/** Opens what the upload made.
 * @param {{path: string[], verb: string, invitation: string, detail: string, example: string}} parts
 * `example` is the file that the curl command names until one is chosen. */
export async function uploadForm({ path, verb, invitation, detail, example }) {
  const operation = (await loadOpenApi()).paths[`/v1/${path.join('/')}`].post;
  const fields = parametersOf(parameterSchema(operation, 'query'))
    .filter(({ name }) => name !== 'sample')
    .map((parameter) =>
      parameterField(
        parameter.name === 'name' ? { ...parameter, description: "By default, the file's name." } : parameter,
      ),
    );
  const zone = dropZone(invitation, detail, () => element.requestSubmit());
  function call() {
    const file = zone.file() ?? new File([], example);
    return post(path, { file, query: { name: nameFor(file), ...readAll(fields) } });
  }
  /** @param {Call} upload @param {HTMLElement} box */
  async function submit(upload, box) {
    const left = leaving();
    const { id } = await sendFile(upload, box);
    if (!left.aborted) go([path[0], id]);
  }
  const element = form(
    { verb, call, submit },
    zone.element,
    h('details', {}, h('summary', {}, 'Name and options'), fieldGrid(fields)),
  );
  return element;
}
