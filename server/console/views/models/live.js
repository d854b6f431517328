// How a version does in service: its recorded predictions against the outcomes that were sent later.
import { guide, line, plot } from '../../charts/chart.js';
import { MS_A_DAY, periodAxis, periodPoints } from '../../charts/periods.js';
import { fieldGrid, readAll } from '../../forms/fields.js';
import { fileForm } from '../../forms/files.js';
import { foldedOptions, optionFields } from '../../forms/upload.js';
import { get, post } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, number, score, title } from '../../lib/format.js';
import { headlineMetric } from '../../lib/metrics.js';
import { draft } from '../../lib/route.js';
import { card, facts, pair } from '../../ui/layout.js';
import { choice, panel } from '../../ui/panel.js';
import { empty, warnings } from '../../ui/states.js';
import { pagedTable } from '../../ui/table.js';
/** @import { Metrics, Model, Warning } from '../../lib/types.js' */

/**
 * @typedef {{start: string, rows: number, test: Metrics | null}} Period
 * @typedef {{rows: number, recorded: number, dropped: number, test: Metrics | null, periods?: Period[]}} Live
 */

/** Metrics that run from 0 to 1, and get all of that axis, so that noise does not look like a collapse. */
const SHARES = /accuracy|precision|recall|specificity|^f1|jaccard|roc_auc/;

/** @param {Period[]} periods @param {string} metric @param {string} by @param {number | null | undefined} heldOut */
function trend(periods, metric, by, heldOut) {
  const step = (by === 'week' ? 7 : 1) * MS_A_DAY;
  const data = periodPoints(periods, step, ({ test }) => test?.[metric]);
  const x = periodAxis(`Start of the ${by} (UTC)`, data[0].x, data[data.length - 1].x, step);
  return h(
    'div',
    { class: 'stack' },
    plot(`${title(metric)} by ${by}`, {
      x,
      y: { title: title(metric), ...(SHARES.test(metric) && { min: 0, max: 1 }) },
      series: (palette) => [
        line('Live', data, palette.series(0), { pointRadius: 4 }),
        ...(heldOut == null ? [] : [guide([Number(x.min), Number(x.max)], [heldOut, heldOut], palette)]),
      ],
    }),
    h(
      'p',
      { class: 'caption centred' },
      heldOut != null && 'The dashed line is the held-out score. ',
      'A period with few outcomes swings widely.',
    ),
  );
}

/** @param {Live} reply @param {Model} model @param {string} metric @param {string} by */
function results({ rows, recorded, dropped, test, periods = [] }, { metrics }, metric, by) {
  const heldOut = metrics.test?.[metric];
  return [
    facts([
      [`Live ${title(metric).replace(/^.[a-z]/, (start) => start.toLowerCase())}`, score(test?.[metric])],
      ['Held out', score(heldOut)],
      ['Recorded', number(recorded)],
      ['With an outcome', number(rows)],
      ['Dropped', number(dropped)],
    ]),
    periods.length
      ? pair(
          trend(periods, metric, by, heldOut),
          pagedTable(
            'periods',
            [
              { title: title(by), cell: ({ start }) => start.slice(0, 10) },
              { title: 'Outcomes', numeric: true, cell: (period) => number(period.rows) },
              { title: title(metric), numeric: true, cell: (period) => score(period.test?.[metric]) },
            ],
            [...periods].reverse(),
            ({ start }) => start,
          ).element,
        )
      : empty('No outcomes yet'),
  ];
}

/** @param {{matched: number, unmatched: number, skipped: number, unmatched_ids: string[], warnings: Warning[]}} reply */
function receipt({ matched, unmatched, skipped, unmatched_ids: strays, warnings: caveats }) {
  return [
    h('p', {}, `${counted(matched, 'outcome')} matched a prediction.`),
    unmatched > 0 &&
      h(
        'p',
        { class: 'caution' },
        `Not kept: ${counted(unmatched, 'row')} whose id was never predicted, such as ${strays.join(', ')}.`,
      ),
    skipped > 0 &&
      h('p', { class: 'caution' }, `Skipped: ${counted(skipped, 'row')} with no id or no outcome.`),
    warnings(caveats),
  ];
}

/** @param {Model} model @param {() => void} onStored */
async function outcomesForm({ name }, onStored) {
  const saved = draft('outcomes');
  const fields = await optionFields('/v1/models/{name}/outcomes', [], saved.read());
  const leading = fields.filter((field) => ['id', 'target'].includes(field.name));
  return fileForm(
    {
      verb: 'Send',
      invitation: 'Drop a table of ids and outcomes here, or choose one',
      detail: 'Name its id column below first',
      call: (file) => post(['models', name, 'outcomes'], { file, query: readAll(fields) }),
      show(reply) {
        onStored();
        return receipt(reply);
      },
      onEdit: () => saved.write(readAll(fields)),
    },
    fieldGrid(leading),
    foldedOptions(
      'Options',
      fields.filter((field) => !leading.includes(field)),
    ),
  );
}

/** @param {Model} model */
export async function live(model) {
  const headline = headlineMetric(model.task);
  const keys = Object.keys(model.metrics.train ?? { [headline]: null });
  const metric = choice(
    'metric',
    'Metric',
    keys.map((key) => [key, title(key)]),
    headline,
  );
  const by = choice('by', 'By', [
    ['day', 'Day'],
    ['week', 'Week'],
  ]);
  const reload = () => by.control.dispatchEvent(new Event('change', { bubbles: true }));
  const form = await outcomesForm(model, reload);
  return [
    panel({
      title: 'Live performance',
      note: 'On the predictions that this version made with an id, and whose outcomes have been sent.',
      controls: [metric.element, by.element],
      call: () => get(['models', model.id, 'metrics'], { on: 'live', by: by.control.value }),
      render: (/** @type {Live} */ reply) => results(reply, model, metric.control.value, by.control.value),
    }),
    card(
      { title: 'Send outcomes', note: `They go to every version of ${model.name} that predicted those ids.` },
      form,
    ),
  ];
}
