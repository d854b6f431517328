// Two models on the same rows: the form, and the result.
import { guide, line, marker, plot, points } from '../../charts/chart.js';
import { fieldGrid, menuField, parameterField, readAll } from '../../forms/fields.js';
import { jobForm } from '../../forms/form.js';
import { get, send } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, number, percent, score, title } from '../../lib/format.js';
import { bestFirst } from '../../lib/metrics.js';
import { parametersOf } from '../../lib/openapi.js';
import { draft, go, setting } from '../../lib/route.js';
import { badge, card, facts, linkTo } from '../../ui/layout.js';
import { table } from '../../ui/table.js';
/** @import { Schema } from '../../lib/openapi.js' */
/** @import { Warning } from '../../lib/types.js' */

/**
 * @typedef {object} Comparison
 * @property {string} scoring
 * @property {number} rows
 * @property {number} rows_left_out
 * @property {number} confidence
 * @property {{id: string, score: number | null}[]} models
 * @property {Record<'mean' | 'ci_low' | 'ci_high', number | null>} difference
 * @property {string | null} better
 * @property {Warning[]} warnings
 */

const LIVE = 'live';
/** The keys that the three menus stand for. */
const CHOSEN = ['kind', 'models', 'dataset', 'on'];

/** @param {string} section @param {(string | null | undefined)[]} wanted Offered even if the list is too long to hold them. */
async function idsOf(section, ...wanted) {
  /** @type {{items: {id: string}[]}} */
  const { items } = await send(get([section], { limit: 1000 }));
  return [...new Set([...items.map(({ id }) => id), ...wanted.filter((id) => typeof id === 'string')])];
}

/** ?first= and ?second= choose the models. @param {Schema} schema @param {Record<string, any>} starting */
export async function compareForm(schema, starting) {
  const linked = [setting('first'), setting('second')];
  const saved = draft(`comparison from ${setting('job')} ${linked}`);
  const initial = saved.read() ?? { models: linked, ...starting };
  const [models, datasets] = await Promise.all([
    idsOf('models', ...initial.models),
    idsOf('datasets', initial.dataset),
  ]);
  const sides = ['First model', 'Second model'].map((label, side) =>
    menuField(`models[${side}]`, label, [['', 'Choose one…'], ...models], { initial: initial.models[side] }),
  );
  const rows = menuField('dataset', 'Rows', [['', 'Choose…'], [LIVE, 'Live outcomes'], ...datasets], {
    help: 'Rows that either model learnt from are left out.',
    initial: initial.on ?? initial.dataset,
  });
  const options = parametersOf(schema)
    .filter(({ name }) => !CHOSEN.includes(name))
    .map((parameter) =>
      parameterField(parameter, { label: title(parameter.name), initial: initial[parameter.name] }),
    );
  const choices = () => ({
    ...(rows.read() === LIVE ? { on: LIVE } : { dataset: rows.read() }),
    ...readAll(options),
  });
  return jobForm(
    {
      verb: 'Run',
      route: 'analyses',
      request: () => ({ kind: 'compare', models: sides.flatMap(({ read }) => read() ?? []), ...choices() }),
      onEdit: () => saved.write({ models: sides.map(({ read }) => read()), ...choices() }),
      then: ({ id }) => go(['analyses', id]),
    },
    card(
      { title: 'Models' },
      h('div', { class: 'stack', 'data-field': 'models' }, fieldGrid([...sides, rows])),
    ),
    card({ title: 'Options' }, fieldGrid(options)),
  );
}

/** The axis is centred on no difference. @param {Comparison} result */
function intervalChart({ scoring, difference: { mean, ci_low: low, ci_high: high }, models }) {
  if (low === null || high === null) return null;
  const reach = 1.15 * Math.max(Math.abs(low), Math.abs(high)) || 1;
  const [left, right] = bestFirst(scoring)(0, 1) < 0 ? models : [...models].reverse();
  return h(
    'div',
    { class: 'low' },
    plot(`Difference in ${title(scoring)}, with its interval`, {
      x: { title: `${title(scoring)}: first less second`, min: -reach, max: reach },
      y: { title: '', levels: [''] },
      series: (palette) => [
        line('Interval', points([low, high], [0, 0]), palette.series(0), { borderWidth: 4 }),
        marker('', points([mean], [0]), palette.series(0), palette),
        guide([0, 0], [-0.5, 0.5], palette),
      ],
    }),
    h(
      'p',
      { class: 'caption' },
      h('span', {}, `← ${left.id} is better`),
      h('span', {}, `${right.id} is better →`),
    ),
  );
}

/** @param {Comparison} result */
export function comparison(result) {
  const { scoring, rows, rows_left_out: leftOut, confidence, models, difference, better } = result;
  const hasInterval = difference.ci_low !== null && difference.ci_high !== null;
  const undecided = hasInterval ? 'Neither is clearly better' : 'These rows cannot tell which is better';
  return card(
    {
      title: better ? `${better} is better` : undecided,
      note: `On the same ${counted(rows, 'row')}.${leftOut ? ` Left out: ${number(leftOut)} that one of them learnt from.` : ''}`,
    },
    table(
      [
        {
          title: 'Model',
          cell: ({ id }) => [linkTo('models', id), id === better && badge('better', 'good')],
        },
        { title: title(scoring), numeric: true, cell: (model) => score(model.score) },
      ],
      models,
    ),
    facts([
      ['Difference', score(difference.mean)],
      [
        `${percent(confidence)} interval`,
        hasInterval ? `${score(difference.ci_low)} to ${score(difference.ci_high)}` : 'None',
      ],
    ]),
    intervalChart(result),
  );
}
