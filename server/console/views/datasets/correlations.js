import { heatmap } from '../../charts/heatmap.js';
import { columnsField } from '../../forms/columns.js';
import { get } from '../../lib/api.js';
import { score } from '../../lib/format.js';
import { saveSetting, setting } from '../../lib/route.js';
import { panel } from '../../ui/panel.js';
import { empty } from '../../ui/states.js';
/** @import { Dataset } from '../../lib/types.js' */

/** More cannot be read at once. */
const MOST_COLUMNS = 40;
const MOST_WITH_FIGURES = 12;

/** @param {{columns: string[], matrix: (number | null)[][]}} reply */
function matrixOf({ columns, matrix }) {
  const dense = columns.length > MOST_WITH_FIGURES;
  return heatmap(
    columns,
    (row, column) => {
      const r = matrix[row][column];
      return {
        text: r === null ? '–' : dense ? '' : r.toFixed(2),
        strength: r ?? 0,
        hint: `${columns[row]} and ${columns[column]}: ${score(r)}`,
      };
    },
    { dense },
  );
}

/** @param {Dataset} dataset */
export function correlations({ id, columns }) {
  const numbers = columns.filter(({ type }) => type === 'number').map(({ name }) => name);
  if (numbers.length < 2)
    return empty('Nothing to correlate', 'Correlations need two number columns or more.');
  const isWide = numbers.length > MOST_COLUMNS;
  // The API separates names with commas, so one that holds a comma cannot be chosen.
  const nameable = numbers.filter((name) => !name.includes(','));
  const picker = columnsField('columns', 'Columns', nameable, {
    unset: isWide ? `The first ${MOST_COLUMNS} number columns` : 'Every number column',
    help: isWide ? `At most ${MOST_COLUMNS} are shown at once.` : null,
    initial: setting('columns')?.split(','),
  });
  picker.element.addEventListener('change', () => saveSetting('columns', picker.read()?.join(',') ?? ''));
  const chosen = () => (picker.read() ?? (isWide ? nameable : [])).slice(0, MOST_COLUMNS).join(',');
  return panel({
    title: 'Correlations',
    note: "Pearson's r. Teal columns rise together; orange ones move apart.",
    controls: picker.element,
    call: () => get(['datasets', id, 'correlations'], { columns: chosen() }),
    render: matrixOf,
  });
}
