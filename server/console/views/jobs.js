// Jobs, of which analyses are some: their lists, and one job's progress or result.
import { get, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { moment, shortened, title } from '../lib/format.js';
import { go, href, leaving, refresh } from '../lib/route.js';
import { onTokenChange } from '../lib/token.js';
import { curlButton } from '../ui/actions.js';
import { follow, isActive, jobStatus } from '../ui/job.js';
import { card, linkButton, linkTo, page } from '../ui/layout.js';
import { requestCard } from '../ui/request.js';
import { empty, failure, otherWarnings, warnings, wasAborted } from '../ui/states.js';
import { loadRemainder, pagedTable } from '../ui/table.js';
import { comparison } from './analyses/compare.js';
import { mediation, moderation, regression } from './analyses/inference.js';
import { crossValidation, learningCurve, search } from './analyses/validation.js';
import { promoteAction } from './models/promotion.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Job, Model } from '../lib/types.js' */

const [BUSY_POLL_MS, IDLE_POLL_MS] = [700, 3000];

/** @type {Record<string, ((result: any) => Child) | undefined>} */
const RESULTS = {
  training: (/** @type {Model} */ { id }) =>
    empty(`It made ${id}`, '', linkButton('Open the model', href(['models', id]), 'primary')),
  cross_validation: crossValidation,
  learning_curve: learningCurve,
  search,
  regression,
  mediation,
  moderation,
  compare: comparison,
};

/** A table that keeps up with the daemon. Statuses change in place, so a focused Cancel button keeps the focus.
 * @param {string} section @param {Call} call @param {Job[]} jobs @param {() => void} onGrowth */
function liveTable(section, call, jobs, onGrowth) {
  /** @type {Map<string, ReturnType<typeof jobStatus>>} */
  const statuses = new Map();
  /** @param {Job} job */
  function statusOf(job) {
    const status = jobStatus(job);
    statuses.set(job.id, status);
    return status.element;
  }
  const list = pagedTable(
    section,
    [
      {
        title: 'Job',
        cell: ({ id, kind }) => h('a', { href: href([section, id]) }, `${title(kind)} #${id}`),
      },
      { title: 'Status', cell: statusOf },
      { title: 'Name', cell: ({ name }) => name ?? '–' },
      { title: 'Dataset', cell: ({ dataset }) => linkTo('datasets', dataset) },
      { title: 'Target', cell: ({ target }) => shortened(target ?? '–', 30) },
      { title: 'Submitted', numeric: true, cell: (job) => moment(job.created_at) },
    ],
    jobs,
    ({ id, kind, status, name, dataset, target }) =>
      [id, title(kind), status, name, dataset, target].join(' '),
  );
  const signal = leaving();
  const trouble = h('div');
  async function poll() {
    const known = new Map(list.items().map((job) => [job.id, job]));
    const limit = Math.min(list.items().findLastIndex(isActive) + 100, 1000);
    /** @type {{items: Job[]}} */
    const { items } = await send({ ...call, query: { limit } }, { signal });
    for (const job of items) statuses.get(job.id)?.update(job);
    for (const job of items) Object.assign(known.get(job.id) ?? {}, job);
    const added = items.filter(({ id }) => Number(id) > Number(list.items()[0]?.id ?? 0));
    if (!added.length) return;
    list.update([...added, ...list.items()]);
    onGrowth();
  }
  async function keepPolling() {
    while (!signal.aborted) {
      await new Promise((resume) =>
        setTimeout(resume, list.items().some(isActive) ? BUSY_POLL_MS : IDLE_POLL_MS),
      );
      await poll().then(
        () => fill(trouble),
        (error) => wasAborted(error) || fill(trouble, failure(error)),
      );
      // Polling on would ask for a token again each time that the user declines.
      if (trouble.querySelector('button'))
        await new Promise((resume) => onTokenChange(() => resume(null), { once: true }));
    }
  }
  keepPolling();
  return { list, trouble };
}

/** @param {string} section @param {HTMLElement} whenEmpty */
async function listing(section, whenEmpty) {
  const call = get([section]);
  const { items, next } = await send(call);
  const { list, trouble } = liveTable(section, call, items, () => whenEmpty.replaceWith(listed));
  const listed = card(
    { title: 'Newest first', tools: curlButton(`List ${section}`, () => call) },
    list.element,
  );
  loadRemainder(list, call, next);
  return [trouble, items.length ? listed : whenEmpty];
}

export async function jobList() {
  return page(
    { title: 'Jobs' },
    await listing(
      'jobs',
      empty('No jobs yet', 'Training and analyses run as jobs, and show their progress here.'),
    ),
  );
}

export async function analysisList() {
  return page(
    { title: 'Analyses', actions: linkButton('New analysis', href(['analyses', 'new']), 'primary') },
    await listing(
      'analyses',
      empty(
        'No analyses yet',
        'Cross-validate, search for parameters, draw a learning curve, or test a regression.',
      ),
    ),
  );
}

/** What came of "promote": "if_better".
 * @param {{promoted: boolean, reason: string, comparison: import('./analyses/compare.js').Comparison | null}} promotion
 * @param {Model} model */
function verdictCards({ promoted, reason, comparison: compared }, model) {
  return [
    card(
      { title: `${model.id} was ${promoted ? '' : 'not '}promoted` },
      h('p', {}, reason),
      !promoted &&
        h('div', {}, promoteAction(model, { label: 'Promote anyway', then: () => go(['models', model.id]) })),
    ),
    compared && [warnings(otherWarnings(compared.warnings, model.warnings)), comparison(compared)],
  ];
}

/** @param {Job} job */
function outcomeOf({ status, kind, result, error }) {
  if (status === 'succeeded')
    return [
      warnings(result.warnings),
      result.promotion && verdictCards(result.promotion, result.model ?? result),
      RESULTS[kind]?.(result),
    ];
  return status === 'failed'
    ? h('div', { class: 'notice error', role: 'alert' }, h('p', {}, error))
    : empty('This job was cancelled');
}

/** @param {Job} job */
function formOf({ kind }) {
  return kind === 'training' ? ['train'] : ['analyses', 'new', kind];
}

/** @param {string} id */
export async function jobPage(id) {
  const call = get(['jobs', id]);
  /** @type {Job} */
  const job = await send(call);
  const status = h('div');
  const body = h(
    'div',
    { class: 'stack' },
    empty('The result will appear here', 'The job goes on if you leave this page.'),
  );
  follow(job, status, leaving())
    .then((ended) => fill(body, outcomeOf(ended)))
    .catch((error) => fill(body, failure(error, refresh)));
  return page(
    {
      title: `${title(job.kind)} #${job.id}`,
      badge: status,
      summary: [
        job.target && [h('strong', {}, job.target), ' in '],
        linkTo('datasets', job.dataset),
        ` · ${moment(job.created_at)}`,
      ],
      actions: [
        job.request && linkButton('Run again', href(formOf(job), { job: id })),
        curlButton('This job', () => call),
      ],
    },
    body,
    job.request && requestCard(job.request),
  );
}
