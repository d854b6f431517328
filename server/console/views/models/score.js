// Scoring a file. Its warnings are shown first, since a CSV file has no place for them.
import { readAll } from '../../forms/fields.js';
import { fileForm } from '../../forms/files.js';
import { foldedOptions, optionFields } from '../../forms/upload.js';
import { post } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted } from '../../lib/format.js';
import { draft } from '../../lib/route.js';
import { action } from '../../ui/actions.js';
import { warnings } from '../../ui/states.js';
/** @import { Call } from '../../lib/api.js' */
/** @import { Model, Warning } from '../../lib/types.js' */

/** The same call again, for a CSV file with the input's columns beside the predictions. @param {Call} scored */
function download(scored) {
  const saveAs = `${scored.file?.name.replace(/(\.\w+)?(\.gz)?$/, '')}-predictions.csv`;
  const call = {
    ...scored,
    // Without the id, so that the predictions are recorded only once.
    query: { ...scored.query, id: null, keep_all: !scored.query?.keep || null },
    accept: 'text/csv',
    saveAs,
  };
  return h('div', {}, action('Download predictions', call));
}

/** @param {{predictions: unknown[], warnings: Warning[]}} reply @param {Call} call */
function outcome({ predictions, warnings: caveats }, call) {
  return [
    h(
      'p',
      {},
      `${counted(predictions.filter((value) => value !== null).length, 'row')} scored${caveats.length ? '' : ', with no warnings'}.`,
    ),
    warnings(caveats),
    download(call),
  ];
}

/** @param {Model} model */
export async function scoringForm({ id }) {
  const saved = draft('scoring');
  const fields = await optionFields('/v1/models/{ref}/predict', ['keep_all'], saved.read());
  return fileForm(
    {
      verb: 'Score',
      invitation: 'Drop a table here, or choose one',
      detail: 'It comes back as a CSV file, with the predictions beside its own columns',
      call: (file) => post(['models', id, 'predict'], { file, query: readAll(fields) }),
      show: outcome,
      onEdit: () => saved.write(readAll(fields)),
    },
    foldedOptions('Options', fields),
  );
}
