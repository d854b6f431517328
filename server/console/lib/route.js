// The address: #/section/subject/tab?settings. Being after the #, users' names stay out of proxies' logs.
import { recall, remember } from './storage.js';

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

let visit = new AbortController();
let draw = (/** @type {AbortSignal} */ _left) => {};
/** @type {{key: string, value: unknown} | null} */
let kept = null;
/** One stay at a subject, across its tabs. Its history entries hold the id, under which its drafts are stored. */
let stay = { subject: '', id: '' };

/** A path and a query as part of a URL, without the empty values.
 * @param {(string | number)[]} path @param {Query} [query] */
export function encode(path, query = {}) {
  const escape = (/** @type {string | number | boolean} */ text) =>
    encodeURIComponent(text).replaceAll('%40', '@');
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value == null || value === '' ? [] : `${key}=${escape(value)}`,
  );
  return path.map(escape).join('/') + (pairs.length ? `?${pairs.join('&')}` : '');
}

/** @param {(string | number)[]} path @param {Query} [query] */
export function href(path, query) {
  return `#/${encode(path, query)}`;
}

function splitAddress() {
  const [path, ...query] = location.hash.slice(2).split('?');
  return { path, query: new URLSearchParams(query.join('?')) };
}

export function currentPath() {
  try {
    return splitAddress().path.split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return ['malformed'];
  }
}

/** @param {string} name */
export function setting(name) {
  return splitAddress().query.get(name);
}

/** Writes a setting into the address without drawing the view again.
 * @param {string} name @param {string} value */
export function saveSetting(name, value) {
  history.replaceState(
    history.state,
    '',
    href(currentPath(), { ...Object.fromEntries(splitAddress().query), [name]: value }),
  );
}

/** Aborts when the user leaves the present view. */
export function leaving() {
  return visit.signal;
}

/** Back and reload return to a stay, another tab of the same subject continues it, and any other link starts one. */
function enterStay() {
  const subject = subjectKey();
  const id = history.state ?? (subject === stay.subject ? stay.id : `${Date.now()}-${Math.random()}`);
  stay = { subject, id };
  history.replaceState(id, '');
}

/** What has been typed into a form. It outlasts Back, reload and a change of tab.
 * @param {string} name @returns {{read: () => Record<string, any> | null, write: (values: object) => void}} */
export function draft(name) {
  const key = `draft ${stay.id} ${name}`;
  return { read: () => recall(key), write: (values) => remember(key, values) };
}

function navigate() {
  enterStay();
  visit.abort();
  visit = new AbortController();
  if (kept?.key !== subjectKey()) kept = null;
  draw(visit.signal);
}

/** Draws the view again from fresh replies. */
export function refresh() {
  kept = null;
  navigate();
}

/** @param {(string | number)[]} path @param {Query} [query] */
export function go(path, query) {
  history.pushState(null, '', href(path, query));
  refresh();
}

/** @param {typeof draw} listener Called now, and for each new address. */
export function onNavigation(listener) {
  draw = listener;
  addEventListener('hashchange', navigate);
  navigate();
}

function subjectKey() {
  return encode(currentPath().slice(0, 2));
}

/** Loads a model or dataset once for all of its tabs.
 * @template T @param {() => Promise<T>} load @returns {Promise<T>} */
export async function keptAcrossTabs(load) {
  const key = subjectKey();
  if (kept?.key !== key) kept = { key, value: await load() };
  return /** @type {T} */ (kept.value);
}
