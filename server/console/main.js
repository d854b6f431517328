// Draws the view that the address names.
import { ApiError } from './lib/api.js';
import { byId, fill } from './lib/dom.js';
import { currentPath, onNavigation, refresh } from './lib/route.js';
import { currentToken, onTokenChange, setToken } from './lib/token.js';
import { page } from './ui/layout.js';
import { failure, loading, notFound } from './ui/states.js';
import { analysisForm } from './views/analyses/form.js';
import { datasetPage } from './views/datasets/dataset.js';
import { datasetList } from './views/datasets/list.js';
import { analysisList, jobList, jobPage } from './views/jobs.js';
import { modelList } from './views/models/list.js';
import { modelPage } from './views/models/model.js';
import { trainingForm } from './views/models/train.js';
import { reference } from './views/reference.js';

const CURRENT_TAB = '.tabs [aria-current]';
const view = byId('view');

/** A daemon that only serves models has no datasets to start from. */
async function start() {
  try {
    return await datasetList();
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 409) throw error;
    markSection('models');
    return modelList();
  }
}

/** @param {string[]} path @returns {Promise<Node> | Node} */
function viewOf([section, subject, tab = '', detail]) {
  switch (section) {
    case undefined:
      return start();
    case 'datasets':
      return subject ? datasetPage(subject, tab, detail) : datasetList();
    case 'models':
      return subject ? modelPage(subject, tab) : modelList();
    case 'train':
      return trainingForm();
    case 'analyses':
      return subject === 'new' ? analysisForm(tab) : subject ? jobPage(subject) : analysisList();
    case 'jobs':
      return subject ? jobPage(subject) : jobList();
    case 'api':
      return reference(subject);
    default:
      return notFound();
  }
}

/** @param {string} section */
function markSection(section) {
  for (const link of byId('sections').querySelectorAll('a'))
    link.ariaCurrent = link.hash === `#/${section === 'train' ? 'models' : section}` ? 'page' : null;
}

/** A selector for what should have the focus in the next view, if a tab or a menu brought that about. */
function focusedPlace() {
  const focused = document.activeElement;
  if (focused instanceof HTMLSelectElement && focused.name) return `select[name="${focused.name}"]`;
  return focused?.closest('.tabs') ? CURRENT_TAB : null;
}

/** The old view stays until the new one is ready, so that moving about does not flicker.
 * @param {AbortSignal} left */
async function draw(left) {
  const path = currentPath();
  const focused = focusedPlace();
  const isFirst = !view.querySelector('h1');
  markSection(path[0] ?? 'datasets');
  view.ariaBusy = 'true';
  if (isFirst) fill(view, loading());
  let content;
  try {
    content = await viewOf(path);
  } catch (error) {
    content = page({ title: 'This page could not be shown' }, failure(error, refresh));
  }
  if (left.aborted) return;
  fill(view, content);
  view.ariaBusy = null;
  document.title = `${view.querySelector('h1')?.textContent} · fitd`;

  const successor = focused && view.querySelector(focused);
  if (successor instanceof HTMLElement) return successor.focus();
  if (!isFirst) view.focus({ preventScroll: true });
  scrollTo(0, 0);
  view.querySelector('[data-linked]')?.scrollIntoView();
}

const forget = byId('forget-token');
forget.hidden = !currentToken();
onTokenChange(() => (forget.hidden = !currentToken()));
forget.addEventListener('click', () => {
  setToken(null);
  fill(view);
  refresh();
});
byId('skip').addEventListener('click', () => view.focus());
// A file that misses the drop zone would otherwise replace the page.
for (const type of ['dragover', 'drop'])
  addEventListener(type, (event) => {
    if (
      event instanceof DragEvent &&
      event.dataTransfer?.types.includes('Files') &&
      !(event.target instanceof HTMLInputElement)
    )
      event.preventDefault();
  });
onNavigation(draw);
