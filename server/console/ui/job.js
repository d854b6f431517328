// Following a job.
import { get, isPassing, post, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { shortened } from '../lib/format.js';
import { setting } from '../lib/route.js';
import { action } from './actions.js';
import { badge } from './layout.js';
/** @import { Job } from '../lib/types.js' */

const TONES = { queued: '', running: 'accent', succeeded: 'good', failed: 'bad', cancelled: '' };
const POLL_SECONDS = 0.5;
const RETRY_MS = 1000;

/** @param {Job} job */
export function isActive({ status }) {
  return status === 'queued' || status === 'running';
}

/** A job's status and the machines that it ran on, with its progress and a Cancel button until it ends. @param {Job} job */
export function jobStatus(job) {
  const label = h('span', { role: 'status' });
  const bar = h('progress', { 'aria-label': `Progress of job ${job.id}` });
  const share = h('span', { class: 'muted share' });
  const machines = h('span', { class: 'muted' });
  const live = h(
    'span',
    { class: 'progress' },
    bar,
    share,
    action('Cancel', post(['jobs', job.id, 'cancel']), { then: update }),
  );
  /** @param {Job} latest */
  function update(latest) {
    if (label.textContent !== latest.status) fill(label, badge(latest.status, TONES[latest.status]));
    bar.value = latest.progress;
    share.textContent = `${Math.floor(100 * latest.progress)}%`;
    machines.title = latest.ran_on.join(', ');
    machines.textContent = latest.waiting ?? (machines.title && `on ${shortened(machines.title, 60)}`);
    if (!isActive(latest)) live.remove();
  }
  const element = h('div', { class: 'progress' }, label, live, machines);
  update(job);
  return { element, update };
}

/** Shows a job's progress in `box`, and gives the job once it has ended. Jobs outlive a restart, so it waits one out.
 * @param {Job} job @param {HTMLElement} box @param {AbortSignal} signal */
export async function follow(job, box, signal) {
  const status = jobStatus(job);
  const waiting = h(
    'p',
    { class: 'muted', role: 'status', hidden: true },
    'fitd is not answering. Still trying…',
  );
  fill(box, status.element, waiting);
  while (isActive(job)) {
    try {
      job = await send(get(['jobs', job.id], { wait: POLL_SECONDS }), { signal });
      waiting.hidden = true;
      status.update(job);
    } catch (error) {
      if (!isPassing(error)) throw error;
      waiting.hidden = false;
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
  return job;
}

/** The request of the job that the address names with ?job=, to run it again. @returns {Promise<Record<string, any>>} */
export async function earlierRequest() {
  const id = setting('job');
  return id ? (await send(get(['jobs', id]))).request : {};
}
