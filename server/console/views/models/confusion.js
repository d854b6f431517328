import { heatmap } from '../../charts/heatmap.js';
import { counted, exact, number, score, shortened } from '../../lib/format.js';
import { pagedTable } from '../../ui/table.js';
/** @import { Label } from '../../lib/types.js' */

/**
 * @typedef {{label: Label, support: number} & Record<'precision' | 'recall' | 'f1' | 'specificity', number | null>} ClassScores
 * @typedef {{labels: Label[], matrix: number[][], accuracy: number | null, per_class: ClassScores[]}} Confusion
 */

/** Past this, a list of the mistakes reads better than the matrix. */
const MOST_CLASSES = 30;

/** Each cell is shaded by its share of the row, so that rare classes show too. @param {Confusion} confusion */
export function confusionMatrix({ labels, matrix, per_class }) {
  const names = labels.map(exact);
  return heatmap(
    names,
    (row, column) => ({
      text: number(matrix[row][column]),
      strength: ((row === column ? 1 : -1) * matrix[row][column]) / (per_class[row].support || 1),
      hint: `${counted(matrix[row][column], 'row')} of ${names[row]} predicted as ${names[column]}`,
    }),
    { corner: 'Actual ↓  Predicted →', dense: labels.length > 8 },
  );
}

/** @param {Confusion} confusion */
function mistakes({ labels, matrix }) {
  const found = matrix.flatMap((counts, row) =>
    counts.flatMap((count, column) =>
      count && row !== column ? { actual: exact(labels[row]), predicted: exact(labels[column]), count } : [],
    ),
  );
  return pagedTable(
    'mistakes',
    [
      { title: 'Actual', cell: ({ actual }) => actual },
      { title: 'Mistaken for', cell: ({ predicted }) => predicted },
      { title: 'Rows', numeric: true, cell: ({ count }) => number(count) },
    ],
    found.sort((a, b) => b.count - a.count),
    ({ actual, predicted }) => `${actual} ${predicted}`,
  ).element;
}

/** @param {Confusion} confusion */
export function confusionView(confusion) {
  return [
    confusion.labels.length > MOST_CLASSES ? mistakes(confusion) : confusionMatrix(confusion),
    pagedTable(
      'classes',
      [
        { title: 'Class', cell: ({ label }) => shortened(exact(label), 30) },
        { title: 'Precision', numeric: true, cell: ({ precision }) => score(precision) },
        { title: 'Recall', numeric: true, cell: ({ recall }) => score(recall) },
        { title: 'F1', numeric: true, cell: ({ f1 }) => score(f1) },
        { title: 'Rows', numeric: true, cell: ({ support }) => number(support) },
      ],
      confusion.per_class,
      ({ label }) => exact(label),
    ).element,
  ];
}
