// The results of a regression, a mediation and a moderation.
import { h, svg } from '../../lib/dom.js';
import {
  digitsBetween,
  exact,
  number,
  pValue,
  percent,
  rounded,
  score,
  shortened,
  title,
} from '../../lib/format.js';
import { card, facts } from '../../ui/layout.js';
import { pagedTable } from '../../ui/table.js';
/** @import { Label, Value } from '../../lib/types.js' */
/** @import { TableColumn } from '../../ui/table.js' */

/**
 * @typedef {{name: string, odds_ratio?: number | null} & Record<'coef' | 'std_error' | 'statistic' | 'p_value' | 'ci_low' | 'ci_high', number | null>} Term
 * @typedef {{n: number, confidence: number, coding: string, reference: Record<string, Label>, family?: string, positive?: Label}} Inference
 * @typedef {Inference & Record<'a' | 'b' | 'c' | 'c_prime', Term> & Record<'x' | 'mediator' | 'y', string> & Record<string, any>} Mediation
 */

const DUMMY_CODING = 'Dummy coding: each level is compared with its reference';
const EFFECT_CODING =
  'Effect coding: each level is compared with the mean of the levels. Left without a term';
const FIT_FIGURES = ['n', 'r2', 'adj_r2', 'pseudo_r2', 'r2_change', 'f', 'f_p_value', 'aic', 'bic'];

/** @param {{ci_low: number | null, ci_high: number | null}} range */
function interval({ ci_low, ci_high }) {
  return ci_low === null ? '–' : `${score(ci_low)} to ${score(ci_high)}`;
}

/** @param {Term} term @param {Inference} result */
function isSignificant({ p_value }, { confidence }) {
  return p_value !== null && p_value < 1 - confidence;
}

/** @param {Term[]} terms @param {Inference} result @param {string} [heading] */
function termTable(terms, result, heading = 'Term') {
  const isLogit = result.family === 'binomial';
  /** @type {TableColumn<Term>[]} */
  const columns = [
    { title: heading, wraps: true, cell: ({ name }) => name },
    { title: 'Coefficient', numeric: true, cell: ({ coef }) => score(coef) },
    { title: 'Std. error', numeric: true, cell: (term) => score(term.std_error) },
    { title: isLogit ? 'z' : 't', numeric: true, cell: ({ statistic }) => score(statistic) },
    {
      title: 'p',
      numeric: true,
      cell: (term) => h(isSignificant(term, result) ? 'strong' : 'span', {}, pValue(term.p_value)),
    },
    { title: `${percent(result.confidence)} interval`, numeric: true, cell: interval },
  ];
  if (isLogit) columns.push({ title: 'Odds ratio', numeric: true, cell: (term) => score(term.odds_ratio) });
  return pagedTable('terms', columns, terms, ({ name }) => name).element;
}

/** @param {Inference} result */
function referenceNote({ coding, reference, positive }) {
  const levels = Object.entries(reference).map(([column, level]) => `${column} = ${exact(level)}`);
  return [
    positive != null && `Models the odds of class ${exact(positive)}. `,
    levels.length > 0 && `${coding === 'effect' ? EFFECT_CODING : DUMMY_CODING}: ${levels.join(', ')}.`,
  ]
    .filter(Boolean)
    .join('');
}

/** @param {Inference & Record<string, any>} result */
export function regression(result) {
  return card(
    {
      title: result.family === 'binomial' ? 'Logistic regression' : 'Least squares',
      note: referenceNote(result),
    },
    facts(
      FIT_FIGURES.filter((key) => result[key] != null).map((key) => [
        title(key),
        (key === 'f_p_value' ? pValue : number)(result[key]),
      ]),
    ),
    termTable(result.terms, result),
  );
}

/** @param {Inference & Record<string, any> & {simple_slopes: (Term & {at: Value})[]}} result */
export function moderation(result) {
  const digits = digitsBetween(result.simple_slopes[0]?.at, result.simple_slopes.at(-1)?.at);
  const slopes = result.simple_slopes.map((slope) => ({ ...slope, name: rounded(slope.at, digits) }));
  const note = `The slope of ${result.y} on ${result.x}. The test that it differs gives p ${pValue(result.interaction.p_value).replace(/^\d/, '= $&')}.`;
  return [
    card({ title: 'Simple slopes', note }, termTable(slopes, result, `At ${result.moderator}`)),
    regression(result),
  ];
}

/** @param {Mediation} result */
function pathDiagram(result) {
  /** @param {string} name @param {number} x @param {number} y */
  const variable = (name, x, y) =>
    svg(
      'g',
      { class: 'node leaf', transform: `translate(${x} ${y})` },
      svg('title', {}, name),
      svg('rect', { width: 170, height: 44, rx: 8 }),
      svg('text', { x: 85, y: 27, class: 'heading', 'text-anchor': 'middle' }, shortened(name, 22)),
    );
  /** @param {Term} term @param {string} d */
  const arrow = (term, d) =>
    svg('path', {
      d,
      class: isSignificant(term, result) ? 'arrow' : 'arrow unsure',
      'marker-end': 'url(#arrowhead)',
    });
  /** @param {string} name @param {Term} term @param {number} x @param {number} y @param {string} anchor */
  const label = (name, term, x, y, anchor) =>
    svg('text', { x, y, class: 'heading', 'text-anchor': anchor }, `${name} = ${score(term.coef)}`);
  return h(
    'div',
    { class: 'scroll' },
    svg(
      'svg',
      {
        class: 'diagram paths',
        viewBox: '-1 -1 602 222',
        role: 'img',
        'aria-label': 'Path diagram. The table below has its figures.',
      },
      svg(
        'marker',
        {
          id: 'arrowhead',
          viewBox: '0 0 10 10',
          refX: 9,
          refY: 5,
          markerWidth: 7,
          markerHeight: 7,
          orient: 'auto',
        },
        svg('polygon', { points: '0,0 10,5 0,10' }),
      ),
      arrow(result.a, 'M110 160 L250 48'),
      arrow(result.b, 'M350 44 L490 156'),
      arrow(result.c_prime, 'M170 182 H426'),
      variable(result.x, 0, 160),
      variable(result.mediator, 215, 0),
      variable(result.y, 430, 160),
      label('a', result.a, 168, 98, 'end'),
      label('b', result.b, 432, 98, 'start'),
      label('c′', result.c_prime, 300, 172, 'middle'),
      svg('text', { x: 300, y: 204, 'text-anchor': 'middle' }, `total c = ${score(result.c.coef)}`),
    ),
  );
}

/** @param {Mediation} result */
export function mediation(result) {
  const { x, mediator, y, proportion_mediated: proportion } = result;
  const paths = [
    { ...result.a, name: `a: ${x} → ${mediator}` },
    { ...result.b, name: `b: ${mediator} → ${y}` },
    { ...result.c_prime, name: `c′: ${x} → ${y}, direct` },
    { ...result.c, name: `c: ${x} → ${y}, total` },
  ];
  return card(
    { title: 'Paths', note: `A dashed path's interval includes zero. ${referenceNote(result)}` },
    facts([
      ['Indirect effect, a × b', score(result.indirect)],
      [`${percent(result.confidence)} bootstrap interval`, interval(result.bootstrap)],
      ['Sobel p', pValue(result.sobel.p_value)],
      ['Share mediated', proportion === null ? '–' : percent(proportion)],
      ['Rows', number(result.n)],
    ]),
    pathDiagram(result),
    termTable(paths, result, 'Path'),
  );
}
