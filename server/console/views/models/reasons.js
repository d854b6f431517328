// Why one row got its prediction.
import { bars } from '../../charts/bars.js';
import { h } from '../../lib/dom.js';
import { counted, digitsBetween, exact, number, rounded, shortened } from '../../lib/format.js';
/** @import { Label } from '../../lib/types.js' */

/**
 * @typedef {'value' | 'log_odds' | 'probability' | 'score'} Scale
 * @typedef {{scale: Scale, features: string[], base: number[], contributions: number[][]}} Explanations
 */

/** The rest share one bar, so that the bars still add up. */
const MOST_REASONS = 8;

/** What contributions add up to. @param {Scale} scale @param {Label | null} label Null for each row's own predicted class. */
export function outputName(scale, label) {
  if (scale === 'value') return 'prediction';
  const owner = label === null ? 'the predicted class' : `class ${shortened(exact(label), 40)}`;
  return `${scale.replace('_', ' ')} of ${owner}`;
}

/** @param {{value: number}[]} parts */
function total(parts) {
  return parts.reduce((sum, { value }) => sum + value, 0);
}

/** @param {Explanations} explanations Of one row.
 * @param {Record<string, unknown>} row @param {Label} label The class that is explained, if there are classes. */
export function reasons({ scale, features, base: [base], contributions: [contributions] }, row, label) {
  const ranked = features
    .map((name, index) => ({
      label: row[name] === null ? `${name} is missing` : `${name} = ${exact(row[name])}`,
      value: contributions[index],
    }))
    .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const rest = ranked.slice(MOST_REASONS);
  const shown =
    rest.length > 1
      ? [...ranked.slice(0, MOST_REASONS), { label: counted(rest.length, 'other input'), value: total(rest) }]
      : ranked;
  const output = base + total(ranked);
  const [from, to] = [base, output].map((end) => rounded(end, Math.min(digitsBetween(base, output), 7)));
  return [
    h('h3', {}, 'Reasons'),
    bars(shown.map((part) => ({ ...part, text: (part.value > 0 ? '+' : '') + number(part.value) }))),
    h(
      'p',
      { class: 'help' },
      `Together they take the ${outputName(scale, label)} from ${from}, for a typical row, to ${to}. They describe the model, not causes in the world.`,
    ),
  ];
}
