// Every column's missing values, on one scale.
import { bars } from '../../charts/bars.js';
import { get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, number, percent } from '../../lib/format.js';
import { curlButton } from '../../ui/actions.js';
import { card, facts } from '../../ui/layout.js';
import { browse } from '../../ui/table.js';

const COLUMNS_A_PAGE = 50;

/** @param {import('../../lib/types.js').Dataset} dataset */
export function gaps({ id, rows, columns }) {
  const ranked = [...columns]
    .sort((a, b) => b.missing - a.missing)
    .map(({ name, missing }) => ({
      label: name,
      value: missing,
      text: missing ? `${counted(missing, 'row')} · ${percent(missing / rows)}` : 'None',
    }));
  const total = columns.reduce((sum, { missing }) => sum + missing, 0);
  return card(
    {
      title: 'Missing values',
      note: 'A full bar is a column with no values at all.',
      tools: curlButton('Missing values', () => get(['datasets', id])),
    },
    facts([
      [
        'Columns with gaps',
        `${number(columns.filter(({ missing }) => missing).length)} of ${number(columns.length)}`,
      ],
      ['Empty cells', number(total)],
      ['Share of all cells', percent(total / (rows * columns.length || 1))],
    ]),
    browse(ranked, {
      noun: 'columns',
      size: COLUMNS_A_PAGE,
      text: ({ label }) => label,
      render: (shown) => h('div', { class: 'tracked' }, bars(shown, [0, rows])),
    }).element,
  );
}
