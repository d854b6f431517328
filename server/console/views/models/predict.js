// Trying a model: on one row typed into a form, or on a file.
import { bars } from '../../charts/bars.js';
import { fieldGrid, labelled, parseLoosely, suggest } from '../../forms/fields.js';
import { form } from '../../forms/form.js';
import { dropZone, sendFile } from '../../forms/upload.js';
import { post, send } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { exact, number, percent, rounded } from '../../lib/format.js';
import { card, facts } from '../../ui/layout.js';
import { warnings } from '../../ui/states.js';
import { browse } from '../../ui/table.js';
/** @import { Input, Label, Model, ModelSchema, Warning } from '../../lib/types.js' */

/** @typedef {{predictions: Label[], classes?: Label[], probabilities?: number[][], scores?: (number | number[])[], warnings: Warning[]}} Prediction */

const INPUTS_A_PAGE = 36;
const MOST_SUGGESTIONS = 500;
const MOST_CLASSES = 8;

/** @param {Input} input */
function startingText({ type, typical }) {
  if (type === 'sparse') return '{}';
  return typeof typical === 'number'
    ? String(Math.abs(typical) >= 1000 ? Math.round(typical) : Number(typical.toPrecision(4)))
    : String(typical ?? '');
}

/** @param {Input} input @param {string} text */
function valueOf({ type }, text) {
  return text.trim() === '' ? null : type === 'number' || type === 'sparse' ? parseLoosely(text) : text;
}

/** @param {Input} input @param {Map<string, string>} texts What has been typed, on any page. */
function inputField(input, texts) {
  const { name, type, levels, min, max } = input;
  const control = h('input', {
    value: texts.get(name),
    placeholder: 'Missing',
    autocomplete: 'off',
    oninput: () => texts.set(name, control.value),
  });
  const help = levels
    ? `One of ${number(levels.length)} levels`
    : type === 'sparse'
      ? 'As in {"3": 0.5}'
      : `${rounded(min)} to ${rounded(max)}`;
  const element = labelled(name, name, control, help);
  if (levels) element.append(suggest(control, levels.slice(0, MOST_SUGGESTIONS)));
  return { name, element, read: () => control.value };
}

/** @param {Prediction} reply @param {string} target */
function answer(
  { predictions: [predicted], classes = [], probabilities, scores, warnings: caveats },
  target,
) {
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
    facts([[`Predicted ${target}`, classes?.length ? exact(predicted) : rounded(predicted)]]),
    ranked
      ? bars(ranked, probabilities && [0, 1])
      : typeof weights === 'number' && h('p', { class: 'muted' }, `Score: ${number(weights)}`),
    warnings(caveats),
  );
}

/** @param {Model} model @param {Input[]} inputs */
function rowForm({ id, target }, inputs) {
  const texts = new Map(inputs.map((input) => [input.name, startingText(input)]));
  const fields = browse(inputs, {
    noun: 'inputs',
    size: INPUTS_A_PAGE,
    text: ({ name }) => name,
    render: (shown) => fieldGrid(shown.map((input) => inputField(input, texts))),
  });
  // Object.fromEntries, unlike assignment, makes a key of "__proto__" as of any other name.
  const row = () =>
    Object.fromEntries(inputs.map((input) => [input.name, valueOf(input, texts.get(input.name) ?? '')]));
  return form(
    {
      verb: 'Predict',
      call: () => post(['models', id, 'predict'], { json: { rows: [row()] } }),
      submit: async (call, box) => fill(box, answer(await send(call), target)),
    },
    fields.element,
  );
}

/** @param {Model} model */
function fileForm({ id }) {
  const zone = dropZone('Drop a table here, or choose one', 'The predictions come back as a CSV file', () =>
    element.requestSubmit(),
  );
  const call = () =>
    post(['models', id, 'predict'], {
      file: zone.file() ?? new File([], 'rows.csv'),
      accept: 'text/csv',
      saveAs: 'predictions.csv',
    });
  const element = form({ verb: 'Download predictions', call, submit: sendFile }, zone.element);
  return element;
}

/** @param {Model} model @param {ModelSchema} schema */
export function predictions(model, { inputs }) {
  return [
    card(
      { title: 'Try a row', note: 'Each input starts at a typical value. A blank one is missing.' },
      rowForm(model, inputs),
    ),
    card({ title: 'Predict for a file' }, fileForm(model)),
  ];
}
