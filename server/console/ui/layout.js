// The pieces that pages are laid out with.
import { h } from '../lib/dom.js';
import { shortened } from '../lib/format.js';
import { href } from '../lib/route.js';
/** @import { Child } from '../lib/dom.js' */

const LONGEST_UNFOLDED = 240;
const FOLDED_EXCERPT = 100;

/** @param {{title: string, badge?: Child, summary?: Child, actions?: Child}} head @param {Child[]} content */
export function page({ title, badge, summary, actions }, ...content) {
  return h(
    'div',
    { class: 'stack' },
    h(
      'div',
      { class: 'page-head' },
      h(
        'div',
        {},
        h('div', { class: 'title' }, h('h1', {}, title), badge),
        summary && h('p', { class: 'muted' }, summary),
      ),
      actions && h('div', { class: 'actions' }, actions),
    ),
    ...content,
  );
}

/** @param {{title: Child, note?: Child, tools?: Child}} head @param {Child[]} content */
export function card({ title, note, tools }, ...content) {
  return h(
    'section',
    { class: 'card' },
    h('header', {}, h('div', {}, h('h2', {}, title), note && h('p', { class: 'muted' }, note)), tools),
    ...content,
  );
}

/** Side by side where there is room. @param {Child[]} cards */
export function pair(...cards) {
  return h('div', { class: 'pair' }, ...cards);
}

/** @param {string[]} base @param {{key: string, title: string}[]} list @param {string} current
 * @param {import('../lib/route.js').Query} [query] */
export function tabs(base, list, current, query) {
  return h(
    'nav',
    { class: 'tabs', 'aria-label': 'Views' },
    list.map(({ key, title }) =>
      h(
        'a',
        { href: href(key ? [...base, key] : base, query), 'aria-current': key === current && 'page' },
        title,
      ),
    ),
  );
}

/** Labelled values: as large `figures`, or as a plain `listing`.
 * @param {[string, Child][]} entries @param {'figures' | 'listing'} [look] */
export function facts(entries, look = 'figures') {
  return h(
    'dl',
    { class: look },
    entries.map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))),
  );
}

/** @param {string} text @param {string} [tone] */
export function badge(text, tone = '') {
  return h('span', { class: `badge ${tone}` }, text);
}

/** @param {string} section @param {string | null} id */
export function linkTo(section, id) {
  return id === null ? '–' : h('a', { href: href([section, id]) }, id);
}

/** @param {string} text @param {string} address @param {string} [tone] */
export function linkButton(text, address, tone = '') {
  return h('a', { class: `button ${tone}`, href: address }, text);
}

/** A folded section whose content is made when it is first opened.
 * @param {Child} summary @param {() => Node} content @param {boolean} [open] */
export function folded(summary, content, open = false) {
  const details = h('details', { open }, h('summary', {}, summary), open && content());
  if (!open) details.addEventListener('toggle', () => details.append(content()), { once: true });
  return details;
}

/** Text that folds away if it is long, as an ensemble's parameters are. @param {string} text */
export function foldedIfLong(text) {
  return text.length > LONGEST_UNFOLDED
    ? folded(shortened(text, FOLDED_EXCERPT), () => h('p', {}, text))
    : text;
}
