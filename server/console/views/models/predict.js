// Trying a model: on one row typed into a form, or on a file.
import { bars } from '../../charts/bars.js';
import { fieldGrid, labelled, suggest } from '../../forms/fields.js';
import { form } from '../../forms/form.js';
import { parseJson } from '../../forms/typed.js';
import { post, send } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { digitsBetween, exact, number, percent, rounded } from '../../lib/format.js';
import { draft } from '../../lib/route.js';
import { card, facts } from '../../ui/layout.js';
import { choice } from '../../ui/panel.js';
import { warnings } from '../../ui/states.js';
import { browse } from '../../ui/table.js';
import { reasons } from './reasons.js';
import { scoringForm } from './score.js';
/** @import { Input, Label, Model, ModelSchema, Warning } from '../../lib/types.js' */

/** @typedef {{predictions: Label[], classes?: Label[], probabilities?: number[][], scores?: (number | number[])[], threshold?: number, interval?: number, lower?: number[], upper?: number[], explanations?: import('./reasons.js').Explanations, warnings: Warning[]}} Prediction */

const INPUTS_A_PAGE = 36;
const MOST_SUGGESTIONS = 500;
const MOST_CLASSES = 8;
/** Enough for a latitude, since the target's range is not known here. */
const PREDICTION_DIGITS = 7;
const LEVELS = [0.5, 0.8, 0.9, 0.95, 0.99];
/** The held-out rows that a 90% interval needs. */
const ROWS_FOR_INTERVAL = 9;

/** A typical number is a mean, which is rounded where the column seems to hold whole numbers or whole days.
 * @param {Input} input */
function startingText({ type, typical, min, max }) {
  if (type === 'sparse') return '{}';
  if (type === 'date' && typical && !`${min}${max}`.includes('T')) return String(typical).slice(0, 10);
  if (typeof typical !== 'number') return String(typical ?? '');
  if (Number.isInteger(min) && Number.isInteger(max)) return String(Math.round(typical));
  return rounded(typical, digitsBetween(min, max)).replaceAll(',', '');
}

/** @param {Input} input @param {string} text */
function valueOf({ type }, text) {
  return text.trim() === '' ? null : type === 'number' || type === 'sparse' ? parseJson(text) : text;
}

/** @param {Input} input */
function hint({ type, text, levels, min, max }) {
  if (text) return 'Free text';
  if (levels) return `One of ${number(levels.length)} levels`;
  if (type === 'sparse') return 'As in {"3": 0.5}';
  return min != null && [min, max].map((end) => rounded(end, digitsBetween(min, max))).join(' to ');
}

/** @param {Input} input @param {Map<string, string>} texts What has been changed, on any page. */
function inputField(input, texts) {
  const { name, levels } = input;
  const control = h('input', {
    value: texts.get(name) ?? startingText(input),
    placeholder: 'Missing',
    autocomplete: 'off',
    oninput: () => texts.set(name, control.value),
  });
  const element = labelled(name, name, control, hint(input));
  if (levels) element.append(suggest(control, () => levels.slice(0, MOST_SUGGESTIONS)));
  return { name, element, read: () => control.value };
}

/** @param {Prediction} reply @returns {[string, string][]} */
function bounds({ interval, lower: [low] = [], upper: [high] = [] }) {
  if (!interval) return [];
  const ends = [low, high].map((end) => rounded(end, digitsBetween(low, high)));
  return [[`${percent(interval)} interval`, ends.join(' to ')]];
}

/** @param {Prediction} reply @param {Model} model @param {Record<string, unknown>} row */
function answer(reply, { target, positive }, row) {
  const {
    predictions: [predicted],
    classes = [],
    probabilities,
    scores,
    threshold,
    explanations,
  } = reply;
  const weights = probabilities?.[0] ?? scores?.[0];
  const ranked =
    Array.isArray(weights) &&
    classes
      .map((label, index) => ({
        label: exact(label),
        value: weights[index],
        text: (probabilities ? percent : number)(weights[index]),
      }))
      .sort((a, b) => b.value - a.value)
      .slice(0, MOST_CLASSES);
  return h(
    'div',
    { class: 'stack answer', role: 'status' },
    facts([
      [
        `Predicted ${target ?? 'value'}`,
        classes?.length ? exact(predicted) : rounded(predicted, PREDICTION_DIGITS),
      ],
      ...bounds(reply),
    ]),
    ranked
      ? bars(ranked, probabilities && [0, 1])
      : typeof weights === 'number' && h('p', { class: 'muted' }, `Score: ${number(weights)}`),
    threshold != null &&
      h(
        'p',
        { class: 'muted' },
        `Class ${exact(positive)} needs a ${probabilities ? 'probability' : 'score'} of at least ${number(threshold)}.`,
      ),
    warnings(reply.warnings),
    explanations && reasons(explanations, row, positive ?? predicted),
  );
}

/** What to ask for beside the prediction. @param {Model} model */
function extras({ task, split }) {
  const interval = choice(
    'interval',
    'Interval',
    [
      ['none', 'None'],
      ...LEVELS.map((level) => /** @type {[string, string]} */ ([String(level), percent(level)])),
    ],
    task === 'regression' && split.test_rows >= ROWS_FOR_INTERVAL ? '0.9' : 'none',
  );
  const explain = choice('explain', 'Reasons', [
    ['true', 'Shown'],
    ['false', 'Hidden'],
  ]);
  return {
    element: h('div', { class: 'toolbar' }, task === 'regression' && interval.element, explain.element),
    query: () => ({
      interval: interval.control.value === 'none' ? null : interval.control.value,
      explain: explain.control.value === 'true' || null,
    }),
  };
}

/** @param {Model} model @param {Input[]} inputs */
function rowForm(model, inputs) {
  const saved = draft('row');
  /** @type {Map<string, string>} */
  const texts = new Map(saved.read()?.texts);
  const fields = browse(inputs, {
    noun: 'inputs',
    size: INPUTS_A_PAGE,
    text: ({ name }) => name,
    render: (shown) => fieldGrid(shown.map((input) => inputField(input, texts))),
  });
  // Object.fromEntries, unlike assignment, makes a key of "__proto__" as of any other name.
  const row = () =>
    Object.fromEntries(
      inputs.map((input) => [input.name, valueOf(input, texts.get(input.name) ?? startingText(input))]),
    );
  const more = extras(model);
  const current = () =>
    post(['models', model.id, 'predict'], { json: { rows: [row()] }, query: more.query() });
  let asked = '';
  const isCurrent = () => asked === JSON.stringify(current());
  return form(
    {
      verb: 'Predict',
      call: current,
      async submit(call, box) {
        asked = JSON.stringify(call);
        const reply = await send(call);
        if (isCurrent()) fill(box, answer(reply, model, row()));
      },
      onEdit(box) {
        saved.write({ texts: [...texts] });
        if (!isCurrent()) fill(box);
      },
    },
    fields.element,
    more.element,
  );
}

/** @param {Model} model @param {ModelSchema} schema */
export async function predictions(model, { inputs }) {
  return [
    card(
      { title: 'Try a row', note: 'Each input starts at a typical value. A blank one is missing.' },
      rowForm(model, inputs),
    ),
    card({ title: 'Predict for a file' }, await scoringForm(model)),
  ];
}
