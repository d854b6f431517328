// Adding a file's rows to a dataset.
import { readAll } from '../../forms/fields.js';
import { fileForm } from '../../forms/files.js';
import { foldedOptions, optionFields } from '../../forms/upload.js';
import { post } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted } from '../../lib/format.js';
import { draft, go } from '../../lib/route.js';
import { card, linkTo } from '../../ui/layout.js';
import { warnings } from '../../ui/states.js';
/** @import { Dataset } from '../../lib/types.js' */

/** @param {Dataset} made */
function outcome(made) {
  return [
    h('span', {}, 'Stored as ', linkTo('datasets', made.id), `, with ${counted(made.rows, 'row')} in all`),
    warnings(made.warnings),
  ];
}

/** It appends to the bare name, so that each of several files keeps the rows of those before it.
 * @param {Dataset} dataset */
export async function appendForm({ name }) {
  const saved = draft('append');
  const fields = await optionFields('/v1/datasets/{ref}/append', [], saved.read());
  return card(
    { title: 'Append rows', note: `Makes a new version: the rows of the newest ${name}, then the file's.` },
    fileForm(
      {
        verb: 'Append',
        invitation: 'Drop more rows here, or choose a file',
        detail: 'It needs the same columns, in any order',
        call: (file) => post(['datasets', name, 'append'], { file, query: readAll(fields) }),
        show: outcome,
        then: ({ id }) => go(['datasets', id]),
        onEdit: () => saved.write(readAll(fields)),
      },
      foldedOptions('Options', fields),
    ),
  );
}
