// Making new datasets from one: by filtering and transforming it, or by splitting it.
import { fieldGrid, parameterField, readAll } from '../../forms/fields.js';
import { filterField } from '../../forms/filter.js';
import { form } from '../../forms/form.js';
import { splitParameters } from '../../forms/split.js';
import { stepsField } from '../../forms/steps.js';
import { get, post, send } from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { counted } from '../../lib/format.js';
import { inputsOf } from '../../lib/openapi.js';
import { draft, go, href, leaving } from '../../lib/route.js';
import { card, linkButton, linkTo } from '../../ui/layout.js';
import { warnings } from '../../ui/states.js';
/** @import { Dataset } from '../../lib/types.js' */

const LONGEST_STEM = 54;

/** @param {Dataset} dataset */
export async function transformForm({ id, name, columns }) {
  const saved = draft('transform');
  const initial = saved.read() ?? { name: `${name.slice(0, LONGEST_STEM)}-prepared` };
  const filter = filterField(columns, initial.filter);
  const steps = stepsField(
    (await send(get(['steps']))).items,
    columns.map((column) => column.name),
    initial.steps,
  );
  const naming = parameterField(
    { name: 'name', type: ['string'], description: `${id} itself stays as it is.` },
    { label: 'Name', initial: initial.name },
  );
  const request = () => readAll([naming, filter, steps]);
  const left = leaving();
  return form(
    {
      verb: 'Make dataset',
      call: () => post(['datasets', id, 'transform'], { json: request() }),
      onEdit: () => saved.write(request()),
      async submit(call) {
        const made = await send(call);
        if (!left.aborted) go(['datasets', made.id]);
      },
    },
    card({ title: 'Filter', note: 'A row is kept if it meets every condition.' }, filter.element),
    card(
      {
        title: 'Transform',
        note: 'A step learns from every kept row, and takes every column of its type, a future target included, unless you choose columns. To prepare rows for a model, add the steps when you train it.',
      },
      steps.element,
    ),
    card({ title: 'New dataset' }, fieldGrid([naming])),
  );
}

/** @param {{train: Dataset, test: Dataset}} reply */
function halves({ train, test }) {
  const sized = (/** @type {Dataset} */ { id, rows }) => [
    linkTo('datasets', id),
    ` (${counted(rows, 'row')})`,
  ];
  return [
    h(
      'div',
      { class: 'toolbar spread', role: 'status' },
      h('span', {}, 'Made ', sized(train), ' and ', sized(test)),
      linkButton('Train on these', href(['train'], { dataset: train.id, test_dataset: test.id })),
    ),
    warnings(train.warnings),
  ];
}

/** @param {Dataset} dataset */
export async function splitForm(dataset) {
  const saved = draft('split');
  const initial = saved.read() ?? {};
  const fields = splitParameters((await inputsOf('/v1/datasets/{ref}/split')).body, dataset)
    .filter(({ name }) => name !== 'test_dataset') // only training can use one
    .map((parameter) => parameterField(parameter, { initial: initial[parameter.name] }));
  return form(
    {
      verb: 'Split',
      call: () => post(['datasets', dataset.id, 'split'], { json: readAll(fields) }),
      onEdit: () => saved.write(readAll(fields)),
      submit: async (call, box) => fill(box, halves(await send(call))),
    },
    card(
      {
        title: 'Split',
        note: 'Makes one dataset to train on and one to test on. A blank field takes its default.',
      },
      fieldGrid(fields),
    ),
  );
}
