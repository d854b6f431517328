// A card that fetches its own content, and fetches it again when one of its controls changes.
import { send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { leaving, saveSetting, setting } from '../lib/route.js';
import { curlButton } from './actions.js';
import { card } from './layout.js';
import { failure, loading, warnings } from './states.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */

/** A box that shows a call's reply. Only the latest `load` is shown.
 * @template T @param {() => Call} call @param {(reply: T) => Child} render
 * @param {(error: unknown) => boolean} [recover] Changes what `call` gives, and says so, if that may get past the error. */
export function remote(call, render, recover) {
  const element = h('div', { class: 'stack' }, loading());
  let latest = new AbortController();
  leaving().addEventListener('abort', () => latest.abort());
  async function load() {
    latest.abort();
    const { signal } = (latest = new AbortController());
    element.ariaBusy = 'true';
    try {
      const reply = await send(call(), { signal });
      fill(element, render(reply), warnings(reply.warnings));
    } catch (error) {
      if (signal.aborted) return;
      if (recover?.(error)) return load();
      fill(element, failure(error, load));
    }
    element.ariaBusy = null;
  }
  load();
  return { element, load };
}

/** @template T
 * @param {{title: string, note?: string, controls?: Child, call: () => Call, render: (reply: T) => Child,
 *   recover?: (error: unknown) => boolean}} parts */
export function panel({ title, note, controls, call, render, recover }) {
  const { element, load } = remote(call, render, recover);
  return card(
    { title, note, tools: curlButton(title, call) },
    controls && h('div', { class: 'toolbar', onchange: load }, controls),
    element,
  );
}

/** @typedef {string | [value: string, text: string]} Option */

/** @param {Option[]} options @param {(string | null | undefined)[]} wanted The first that is on offer is chosen. */
export function select(options, ...wanted) {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option));
  const element = h(
    'select',
    {},
    pairs.map(([value, text]) => h('option', { value }, text)),
  );
  element.value = wanted.find((choice) => pairs.some(([value]) => value === choice)) ?? element.value;
  return element;
}

/** @template {HTMLSelectElement | HTMLInputElement} C @param {string} name @param {string} label @param {C} control */
function keptInAddress(name, label, control) {
  control.addEventListener('change', () => saveSetting(name, control.value));
  control.name = name;
  control.ariaLabel = label;
  return { element: h('label', { class: 'inline' }, label, control), control };
}

/** A menu whose value is kept in the address.
 * @param {string} name @param {string} label @param {Option[]} options @param {string} [initial] */
export function choice(name, label, options, initial) {
  return keptInAddress(name, label, select(options, setting(name), initial));
}

/** A number that is kept in the address. @param {string} name @param {string} label @param {number} [initial] */
export function amount(name, label, initial) {
  return keptInAddress(
    name,
    label,
    h('input', {
      type: 'number',
      min: 0,
      step: 'any',
      placeholder: 'Default',
      value: setting(name) ?? initial,
    }),
  );
}
