// Which version a name serves: promoting, shadows, history and rollback.
import { ApiError, get, post } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { moment } from '../../lib/format.js';
import { refresh } from '../../lib/route.js';
import { action } from '../../ui/actions.js';
import { confirmed } from '../../ui/dialogs.js';
import { badge, linkTo } from '../../ui/layout.js';
import { panel } from '../../ui/panel.js';
import { announce, otherWarnings, warnings } from '../../ui/states.js';
import { loadRemainder, pagedTable, table } from '../../ui/table.js';
/** @import { ModelSummary } from '../../lib/types.js' */

/** @typedef {{model: string, at: string, owner: string | null, reason: string, forced: boolean}} Promotion */

const REASONS = new Map([
  ['training', 'Trained'],
  ['if_better', 'Trained, if better'],
  ['import', 'Imported'],
  ['revise', 'Revised'],
  ['promote', 'Promoted'],
  ['rollback', 'Restored by a rollback'],
  ['folder', 'Found in the folder'],
  ['upgrade', 'Live before the upgrade'],
]);

/** A refusal gives its reason, and can be overruled. What the promotion itself warns of is shown after it.
 * @param {ModelSummary} model @param {{label?: string, then?: () => void}} [options] */
export function promoteAction({ id, warnings: own }, { label = 'Promote', then = refresh } = {}) {
  const call = post(['models', id, 'promote']);
  return action(label, call, {
    async insist(error) {
      if (!(error instanceof ApiError) || error.code !== 'incompatible') throw error;
      const reason = error.message.replace(/ Use another name, or go ahead with [^]*?$/, '');
      const isSure = await confirmed(`${id} was not promoted`, reason, 'Promote anyway');
      return isSure ? { ...call, query: { force: true } } : null;
    },
    then(/** @type {ModelSummary} */ promoted) {
      const news = otherWarnings(promoted.warnings, own);
      then();
      if (news.length) announce(`${id} is promoted`, warnings(news));
    },
  });
}

/** @param {string} name @param {string} earlier */
function rollbackAction(name, earlier) {
  return action(`Roll back to ${earlier}`, post(['models', name, 'rollback']), {
    confirm: () =>
      confirmed(`Roll back to ${earlier}?`, `Calls to ${name} will go to it at once.`, 'Roll back'),
    then: refresh,
  });
}

/** @param {ModelSummary} model */
export function historyCard({ name }) {
  const call = get(['models', name, 'history']);
  /** @param {{items: Promotion[], next: string | null}} reply */
  function render({ items, next }) {
    const list = pagedTable(
      'promotions',
      [
        {
          title: 'Version',
          cell: ({ model, forced }) => [linkTo('models', model), forced && badge('forced', 'warn')],
        },
        {
          title: 'How',
          wraps: true,
          cell: ({ reason, owner }) => [REASONS.get(reason) ?? reason, owner && ` (${owner})`],
        },
        { title: 'When', numeric: true, cell: ({ at }) => moment(at) },
      ],
      items,
      ({ model, reason, owner }) => [model, REASONS.get(reason), owner].join(' '),
    );
    loadRemainder(list, call, next);
    const earlier = items.find(({ model }) => model !== items[0].model);
    return [list.element, earlier && h('div', {}, rollbackAction(name, earlier.model))];
  }
  return panel({
    title: 'History',
    note: `What ${name} has served, newest first.`,
    call: () => call,
    render,
  });
}

/** @param {ModelSummary} model */
export function shadowCard({ id, name, promoted }) {
  /** @param {string} shadow */
  const stop = (shadow) =>
    action('Stop', { method: 'DELETE', path: ['v1', 'models', shadow, 'shadow'] }, { then: refresh });
  /** @param {{warnings: import('../../lib/types.js').Warning[]}} reply */
  function started(reply) {
    refresh();
    if (reply.warnings.length) announce(`${id} is a shadow`, warnings(reply.warnings));
  }
  /** @param {{shadows: string[]}} reply */
  const render = ({ shadows }) => [
    shadows.length
      ? table(
          [
            { title: 'Version', cell: (shadow) => linkTo('models', shadow) },
            { title: 'Shadowing', numeric: true, cell: stop },
          ],
          shadows,
        )
      : h('p', {}, promoted ? 'None. To start one, open another version.' : 'None.'),
    !promoted &&
      !shadows.includes(id) &&
      h('div', {}, action(`Shadow with ${id}`, post(['models', id, 'shadow']), { then: started })),
  ];
  return panel({
    title: 'Shadows',
    note: `A shadow also scores the rows that are sent to ${name} with an id. It collects live results, and answers no one.`,
    call: () => get(['models', name, 'shadow']),
    render,
  });
}
