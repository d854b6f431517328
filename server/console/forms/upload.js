// Uploading a table or a model, with the route's options to mend a refusal.
import { post } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { nameFor } from '../lib/files.js';
import { inputsOf } from '../lib/openapi.js';
import { draft, go } from '../lib/route.js';
import { recall, remember } from '../lib/storage.js';
import { curlButton } from '../ui/actions.js';
import { linkTo } from '../ui/layout.js';
import { fieldGrid, parameterField, readAll } from './fields.js';
import { fileForm } from './files.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Field } from './fields.js' */

/** @type {Map<string, File>} A page may hold on to a file only until it is reloaded. */
const uploadedFiles = new Map();

/** How a dataset or model was uploaded, if that was from this tab. `file` is absent after a reload.
 * @param {string} section @param {string} id @returns {{call: Call, file?: File} | null} */
export function uploadOf(section, id) {
  const key = `upload ${section}/${id}`;
  const known = recall(key);
  return known && { call: { ...known.call, file: new File([], known.name) }, file: uploadedFiles.get(key) };
}

/** The curl command that made a dataset or model, if it is known. @param {string} section @param {string} id */
export function uploadCommand(section, id) {
  const call = uploadOf(section, id)?.call;
  return call && [` · from ${call.file?.name} `, curlButton('The upload', () => call)];
}

/** @param {{id: string}} made @param {Call} upload */
function noteUpload({ id }, { file, ...call }) {
  const section = String(call.path[1]);
  const key = `upload ${section}/${id}`;
  remember(key, { call, name: file?.name });
  if (file) uploadedFiles.set(key, file);
  return h('span', {}, 'Stored as ', linkTo(section, id));
}

/** A field for each of a route's options. @param {string} route @param {string[]} omitted @param {Record<string, unknown> | null} initial */
export async function optionFields(route, omitted, initial) {
  const fields = (await inputsOf(route)).query.filter(({ name }) => !omitted.includes(name));
  return fields.map((parameter) =>
    parameterField(
      parameter.name === 'name' ? { ...parameter, description: "By default, the file's name." } : parameter,
      {
        initial: initial?.[parameter.name],
      },
    ),
  );
}

/** @param {string} summary @param {Field[]} fields */
export function foldedOptions(summary, fields) {
  return h(
    'details',
    { open: Object.keys(readAll(fields)).length > 0 },
    h('summary', {}, summary),
    fieldGrid(fields),
  );
}

/** Opens what the upload made.
 * @param {{path: string[], verb: string, invitation: string, detail: string, fields: Field[], onEdit?: () => void,
 *   onStored?: (made: any) => void, file?: File}} parts
 * @param {Child[]} content */
export function uploadWith({ path, fields, onStored, ...parts }, ...content) {
  return fileForm(
    {
      ...parts,
      call: (file) => post(path, { file, query: { name: nameFor(file), ...readAll(fields) } }),
      show(made, upload) {
        onStored?.(made);
        return noteUpload(made, upload);
      },
      then: ({ id }) => go([path[0], id]),
    },
    ...content,
  );
}

/** @param {{path: string[], verb: string, invitation: string, detail: string, onStored: (made: any) => void}} parts */
export async function uploadForm(parts) {
  const saved = draft('upload');
  const fields = await optionFields(`/v1/${parts.path.join('/')}`, ['sample'], saved.read());
  return uploadWith(
    { ...parts, fields, onEdit: () => saved.write(readAll(fields)) },
    foldedOptions('Name and options', fields),
  );
}
