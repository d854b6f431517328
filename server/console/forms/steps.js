// The list of preprocessing steps, drawn from /v1/steps.
import { fill, h } from '../lib/dom.js';
import { select } from '../ui/panel.js';
import { columnsField } from './columns.js';
import { announceChange, objectField } from './fields.js';
/** @import { Component, Step } from '../lib/types.js' */

/** @param {Component} kind @param {string[]} columns @param {Step} initial
 * @param {{raise: () => void, remove: () => void}} moves */
function stepEditor(kind, columns, initial, { raise, remove }) {
  const params = objectField('params', kind.params, initial.params);
  // An earlier step may have made columns that the dataset lacks.
  const offered = [...new Set([...columns, ...(initial.columns ?? [])])];
  const chosen = columnsField('columns', 'Columns', offered, {
    unset: 'All of its type',
    initial: initial.columns,
  });
  const element = h(
    'li',
    { 'data-field': '' },
    h(
      'div',
      { class: 'toolbar spread' },
      h('div', {}, h('strong', {}, kind.name), h('p', { class: 'help' }, kind.summary)),
      h(
        'div',
        { class: 'actions' },
        h(
          'button',
          { type: 'button', class: 'quiet raise', 'aria-label': `Move ${kind.name} up`, onclick: raise },
          'Move up',
        ),
        h(
          'button',
          { type: 'button', class: 'quiet', 'aria-label': `Remove ${kind.name}`, onclick: remove },
          'Remove',
        ),
      ),
    ),
    h(
      'details',
      { open: kind.params.some(({ required }) => required) },
      h('summary', {}, 'Columns and parameters'),
      h('div', { class: 'stack' }, chosen.element, params.element),
    ),
  );
  const parts = [element, ...element.querySelectorAll('[data-field]')].map((part) => ({
    part,
    path: part.getAttribute('data-field'),
  }));
  return {
    element,
    kind,
    read: () => ({ step: kind.name, params: params.read(), columns: chosen.read() }),
    /** @param {number} index */
    number(index) {
      for (const { part, path } of parts)
        part.setAttribute('data-field', `steps[${index}]${path && '.'}${path}`);
    },
  };
}

/** @param {Component[]} kinds @param {string[]} columns @param {Step[] | null} [initial] */
export function stepsField(kinds, columns, initial) {
  /** @type {ReturnType<typeof stepEditor>[]} */
  const editors = [];
  const list = h('ol', { class: 'steps' });
  const menu = select([['', 'Add a step…'], ...kinds.map(({ name }) => name)]);
  menu.ariaLabel = 'Step to add';
  function draw() {
    editors.forEach((editor, index) => editor.number(index));
    fill(
      list,
      editors.map(({ element }) => element),
    );
  }
  /** @param {Step} step */
  function add(step) {
    const kind = kinds.find(({ name }) => name === step.step);
    if (!kind) return;
    /** @param {boolean} isKept */
    function move(isKept) {
      const index = editors.indexOf(editor);
      editors.splice(index, 1);
      if (isKept) editors.splice(Math.max(index - 1, 0), 0, editor);
      draw();
      (isKept ? editor.element.querySelector('summary') : menu)?.focus();
      announceChange(list);
    }
    const editor = stepEditor(kind, columns, step, { raise: () => move(true), remove: () => move(false) });
    editors.push(editor);
    draw();
    return editor;
  }
  initial?.forEach(add);
  // Picking a step adds it, so that none is left waiting in the menu. Arrow keys pick each one that they pass, so from the
  // keyboard it is added on Enter, or on leaving the menu.
  let isBrowsing = false;
  function addPicked() {
    isBrowsing = false;
    if (!add({ step: menu.value })) return;
    menu.value = '';
    announceChange(list);
  }
  menu.addEventListener('keydown', (event) => {
    isBrowsing = true;
    if (event.key !== 'Enter' || !menu.value) return;
    event.preventDefault(); // or it would submit the form
    addPicked();
  });
  menu.addEventListener('keyup', () => (isBrowsing = false));
  menu.addEventListener('change', () => isBrowsing || addPicked());
  menu.addEventListener('blur', addPicked);
  const adder = h('div', { class: 'toolbar' }, menu);
  return {
    name: 'steps',
    element: h('div', { class: 'stack', 'data-field': 'steps' }, list, adder),
    read: () => (editors.length ? editors.map(({ read }) => read()) : undefined),
    kinds: () => editors.map(({ kind }) => kind),
  };
}
