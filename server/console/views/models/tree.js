// One of a model's trees, drawn from left to right so that a deep one scrolls as a page does.
import { get } from '../../lib/api.js';
import { h, styled, svg } from '../../lib/dom.js';
import { counted, exact, instant, number, percent, rounded, shortened } from '../../lib/format.js';
import { SERIES_COLOURS } from '../../charts/chart.js';
import { amount, choice, panel } from '../../ui/panel.js';
/** @import { Label, Model } from '../../lib/types.js' */

/**
 * @typedef {object} TreeNode
 * @property {number} id
 * @property {number} depth
 * @property {boolean} leaf
 * @property {number} samples
 * @property {number | number[]} value
 * @property {Label} [class]
 * @property {string} [feature]
 * @property {number | null} [threshold]
 * @property {number | null} [input_threshold] Null if a step made the column.
 * @property {string[]} [left_levels]
 * @property {string[]} [right_levels]
 * @property {string} [missing]
 * @property {number} [left]
 * @property {number} [right]
 *
 * @typedef {{index: number, n_trees: number, node_count: number, criterion: string | null, classes: Label[] | null, nodes: TreeNode[]}} Tree
 */

const [WIDTH, HEIGHT, COLUMN, ROW] = [212, 48, 268, 58];
const LETTERS = 29;
/** Enough to part neighbouring values, such as latitudes, and few enough to hide the noise of arithmetic. */
const THRESHOLD_DIGITS = 8;
const VALUE_DIGITS = 6;

/** @param {number} value */
function signed(value) {
  return `${value > 0 ? '+' : ''}${number(value)}`;
}

/** What is true of the rows that go left. @param {TreeNode} node @param {Set<string>} dates */
function question(
  { feature = '', threshold, input_threshold = threshold, left_levels, right_levels },
  dates,
) {
  if (left_levels) return [feature, `in {${left_levels.join(', ')}}`];
  if (right_levels) return [feature, `not in {${right_levels.join(', ')}}`];
  if (threshold == null) return [feature, 'is present'];
  if (input_threshold == null) return [`${feature}*`, `≤ ${rounded(threshold, THRESHOLD_DIGITS)}`];
  return [
    feature,
    `≤ ${dates.has(feature) ? instant(1000 * input_threshold) : rounded(input_threshold, THRESHOLD_DIGITS)}`,
  ];
}

/** The splits that are too long for their boxes. @param {TreeNode[]} nodes @param {Set<string>} dates */
function longSplits(nodes, dates) {
  return nodes.filter((node) => !node.leaf && [...question(node, dates).join(' ')].length > LETTERS);
}

/** @param {TreeNode} node @param {Set<string>} dates @param {number} note Its number among the long splits, or 0. */
function splitHeading(node, dates, note) {
  const [feature, test] = question(node, dates);
  if (!note) return `${feature} ${test}`;
  const levels = node.left_levels ?? node.right_levels;
  const brief = `${levels ? `${node.left_levels ? 'in' : 'not in'} ${counted(levels.length, 'level')}` : test} [${note}]`;
  return `${shortened(feature, Math.max(LETTERS - 1 - brief.length, 4))} ${brief}`;
}

/** What a leaf's figure is, where it is not the model's answer. @param {Model} model @param {Tree} tree */
function leafNote({ estimator, classes, target }, { index, n_trees }) {
  if (!estimator.includes('GradientBoosting'))
    return n_trees > 1 && ' The model combines the answers of them all.';
  const total = !classes
    ? `raw prediction of ${target}`
    : classes.length > 2
      ? `score for class ${exact(classes[index % classes.length])}`
      : `log-odds of class ${exact(classes[1])}`;
  return ` Its leaves are corrections, not predictions: each is added to the earlier trees' ${total}.`;
}

/** @param {TreeNode} node @param {number} y @param {Tree} tree @param {Set<string>} dates @param {number} note */
function nodeBox(node, y, { classes, criterion }, dates, note) {
  const [feature, test] = node.leaf ? ['', ''] : question(node, dates);
  const correction = criterion === null; // only gradient boosting has none
  const purity = Array.isArray(node.value) ? Math.max(...node.value) : 0;
  const answer = Array.isArray(node.value)
    ? exact(node.class)
    : correction
      ? signed(node.value)
      : rounded(node.value, VALUE_DIGITS);
  const rows = counted(node.samples, 'row');
  const heading = node.leaf ? answer : splitHeading(node, dates, note);
  const detail = [
    rows,
    purity
      ? `${percent(purity)} ${node.leaf ? '' : answer}`
      : !node.leaf && (!correction || node.left === undefined) && answer,
  ]
    .filter(Boolean)
    .join(' · ');
  const hint = node.leaf
    ? `${answer}: ${detail}`
    : `${feature} ${test}. Missing values go to “${node.missing === 'left' ? 'yes' : 'no'}”. ${detail}`;
  const colour = Math.max(classes?.findIndex((label) => label === node.class) ?? 0, 0) % SERIES_COLOURS;
  return styled(
    svg(
      'g',
      { class: node.leaf ? 'node leaf' : 'node', transform: `translate(${node.depth * COLUMN} ${y})` },
      svg('title', {}, hint),
      svg('rect', { width: WIDTH, height: HEIGHT, rx: 8 }),
      svg('text', { x: 10, y: 20, class: 'heading' }, node.leaf ? shortened(heading, LETTERS) : heading),
      svg('text', { x: 10, y: 37 }, shortened(detail, LETTERS + 3)),
      !node.leaf && node.left === undefined && svg('text', { x: WIDTH + 8, y: 28 }, '…'),
    ),
    { tint: `var(--series-${colour})`, strength: classes ? purity ** 3 : Number(node.leaf) },
  );
}

/** @param {number} depth @param {number} from @param {number} to @param {string} answer */
function branch(depth, from, to, answer) {
  const [start, end] = [depth * COLUMN + WIDTH, (depth + 1) * COLUMN];
  return svg(
    'g',
    {},
    svg('path', { d: `M${start} ${from + HEIGHT / 2} h16 V${to + HEIGHT / 2} H${end}` }),
    svg('text', { x: end - 8, y: to + HEIGHT / 2 - 5, 'text-anchor': 'end' }, answer),
  );
}

/** @param {Tree} tree @param {Model} model @param {Set<string>} dates */
function diagram(tree, model, dates) {
  const long = longSplits(tree.nodes, dates);
  const byId = new Map(tree.nodes.map((node) => [node.id, node]));
  /** @type {SVGElement[]} */
  const parts = [];
  let rows = 0;
  /** Each end takes a row, and a split sits between its two sides. @param {TreeNode} node @returns {number} */
  function place(node) {
    const sides = [node.left, node.right].flatMap((id) => byId.get(id ?? -1) ?? []).map(place);
    const y = sides.length ? (sides[0] + sides[1]) / 2 : ROW * rows++;
    parts.push(
      ...sides.map((to, side) => branch(node.depth, y, to, side ? 'no' : 'yes')),
      nodeBox(node, y, tree, dates, long.indexOf(node) + 1),
    );
    return y;
  }
  place(tree.nodes[0]);
  const [width, height] = [
    Math.max(...tree.nodes.map(({ depth }) => depth)) * COLUMN + WIDTH + 30,
    rows * ROW,
  ];
  const extent = `${number(tree.nodes.length)} of its ${counted(tree.node_count, 'node')}`;
  return [
    h(
      'p',
      { class: 'muted' },
      tree.n_trees > 1
        ? `One of ${number(tree.n_trees)} trees, which count from 0. Showing ${extent}.`
        : `Showing ${extent}.`,
      leafNote(model, tree),
    ),
    h(
      'div',
      { class: 'scroll', tabindex: 0, role: 'group', 'aria-label': 'Tree diagram' },
      svg('svg', { class: 'diagram', width, height, viewBox: `-1 -1 ${width} ${height}` }, parts),
    ),
    tree.nodes.some((node) => node.input_threshold === null) &&
      h('p', { class: 'muted' }, '* A column that a step made, in the units that it gave it.'),
    h(
      'ol',
      { class: 'splits' },
      long.map((node) => h('li', {}, question(node, dates).join(' '))),
    ),
  ];
}

/** @param {Model} model @param {import('../../lib/types.js').ModelSchema} schema */
export function tree(model, { inputs }) {
  const { id, estimator } = model;
  const depth = choice('depth', 'Depth', ['1', '2', '3', '4', '5', '6', '8', '10'], '3');
  const index = amount('index', 'Tree', 0);
  const dates = new Set(inputs.filter(({ type }) => type === 'date').map(({ name }) => name));
  return panel({
    title: 'Tree',
    controls: [depth.element, !estimator.startsWith('DecisionTree') && index.element],
    call: () => get(['models', id, 'tree'], { index: index.control.value, max_depth: depth.control.value }),
    render: (/** @type {Tree} */ reply) => diagram(reply, model, dates),
  });
}
