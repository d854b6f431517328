// Form fields. Each is marked with its path in the request, so that an error can be put beside it.
import { fill, h, uniqueId } from '../lib/dom.js';
import { exact } from '../lib/format.js';
import { select } from '../ui/panel.js';
import { parseParameter } from './typed.js';
/** @import { Child } from '../lib/dom.js' */
/** @import { Parameter } from '../lib/types.js' */
/** @import { Option } from '../ui/panel.js' */

/** @typedef {{name: string, element: HTMLElement, read: () => unknown}} Field An undefined value is left out of the request. */

/** @param {string} path @param {string} label @param {HTMLElement} control @param {Child} [help] */
export function labelled(path, label, control, help) {
  control.id = uniqueId();
  control.setAttribute('aria-describedby', `${control.id}-help`);
  return h(
    'div',
    { class: 'field', 'data-field': path },
    h('label', { for: control.id }, label),
    control,
    h('p', { class: 'help', id: `${control.id}-help` }, help),
  );
}

/** The list is filled when the input gets the focus, since it may be long or may change.
 * @param {HTMLInputElement} input @param {() => string[]} suggestions */
export function suggest(input, suggestions) {
  const list = h('datalist', { id: uniqueId() });
  input.addEventListener('focus', () =>
    fill(
      list,
      suggestions().map((value) => h('option', { value })),
    ),
  );
  input.setAttribute('list', list.id);
  return list;
}

/** The only values that a parameter takes, if they can be listed. @param {Parameter} parameter */
function optionsOf({ type, choices = [], default: fallback }) {
  const isClosed = type.every(
    (name) => name === 'null' || name === 'boolean' || (name === 'string' && choices.length),
  );
  const flags = type.includes('boolean') ? ['true', 'false'] : [];
  return isClosed
    ? [...choices, ...flags, ...(type.includes('null') && fallback != null ? ['null'] : [])]
    : null;
}

/** A field drawn from the API's description of a parameter. Left blank, it takes the default.
 * @param {Parameter} parameter @param {{prefix?: string, label?: string, initial?: unknown}} [options] @returns {Field} */
export function parameterField(parameter, { prefix = '', label = parameter.name, initial } = {}) {
  const { name, choices = [], suggestions = choices, description, required } = parameter;
  const fallback = parameter.default == null ? '' : exact(parameter.default);
  const given =
    initial === null && fallback
      ? 'null'
      : initial == null || exact(initial) === fallback
        ? ''
        : exact(initial);
  const options = optionsOf(parameter);
  const control = options
    ? select(
        [
          ['', fallback ? `${fallback} (default)` : 'Default'],
          ...options.filter((option) => option !== fallback),
        ],
        given,
      )
    : h('input', {
        value: given,
        placeholder: required ? 'Required' : fallback,
        autocomplete: 'off',
        spellcheck: 'false',
      });
  const element = labelled(prefix + name, label, control, description);
  if (control instanceof HTMLInputElement && suggestions.length)
    element.append(suggest(control, () => suggestions));
  return { name, element, read: () => parseParameter(control.value.trim(), parameter) };
}

/** @param {string} name @param {string} label @param {Option[]} options
 * @param {{help?: Child, initial?: string | null}} [more] */
export function menuField(name, label, options, { help, initial } = {}) {
  const control = select(options, initial);
  control.name = name;
  return {
    name,
    control,
    element: labelled(name, label, control, help),
    read: () => control.value || undefined,
  };
}

/** @param {Field[]} fields */
export function fieldGrid(fields) {
  return h(
    'div',
    { class: 'fields' },
    fields.map(({ element }) => element),
  );
}

/** @param {Field[]} fields @returns {Record<string, any>} */
export function readAll(fields) {
  return Object.fromEntries(
    fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined),
  );
}

/** Like readAll, but a blank field is there as undefined, to replace what a draft held. @param {Field[]} fields */
export function readDraft(fields) {
  return Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
}

/** Tells the form of a change that no control made, such as a removed row. @param {HTMLElement} element */
export function announceChange(element) {
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** One field for an object of parameters, such as `params` or `split`.
 * @param {string} name @param {Parameter[]} parameters @param {Record<string, unknown> | null} [initial] @returns {Field} */
export function objectField(name, parameters, initial) {
  const fields = parameters
    .filter(({ inert }) => !inert)
    .map((parameter) =>
      parameterField(parameter, { prefix: `${name}.`, initial: initial?.[parameter.name] }),
    );
  function read() {
    const values = readAll(fields);
    return Object.keys(values).length ? values : undefined;
  }
  return { name, element: h('div', { 'data-field': name }, fieldGrid(fields)), read };
}
