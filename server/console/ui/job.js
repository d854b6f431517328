// Following a job.
import { get, post, send } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { action } from './actions.js';
import { badge } from './layout.js';
/** @import { Job } from '../lib/types.js' */

const TONES = { queued: '', running: 'accent', succeeded: 'good', failed: 'bad', cancelled: '' };
const POLL_SECONDS = 0.5;

/** @param {Job} job */
export function isActive({ status }) {
  return status === 'queued' || status === 'running';
}

/** A job's status, with its progress and a Cancel button until it ends. @param {Job} job */
export function jobStatus(job) {
  const label = h('span', { role: 'status' });
  const bar = h('progress', { 'aria-label': `Progress of job ${job.id}` });
  const share = h('span', { class: 'muted share' });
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
    if (!isActive(latest)) live.remove();
  }
  const element = h('div', { class: 'progress' }, label, live);
  update(job);
  return { element, update };
}

/** Shows a job's progress in `box`, and gives the job once it has ended.
 * @param {Job} job @param {HTMLElement} box @param {AbortSignal} signal */
export async function follow(job, box, signal) {
  const status = jobStatus(job);
  fill(box, status.element);
  while (isActive(job)) {
    job = await send(get(['jobs', job.id], { wait: POLL_SECONDS }), { signal });
    status.update(job);
  }
  return job;
}
