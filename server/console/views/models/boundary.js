// A model's predictions over one or two features, under the rows themselves.
import { SERIES_COLOURS, dots, faded, line, plot, points } from '../../charts/chart.js';
import { jitter } from '../../charts/jitter.js';
import { ruler } from '../../charts/ruler.js';
import { ApiError, get } from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { counted, digitsBetween, exact, number, rounded } from '../../lib/format.js';
import { choice, panel } from '../../ui/panel.js';
import { rowsChoice } from './judged.js';
/** @import { Palette, Point } from '../../charts/chart.js' */
/** @import { GridAxis } from '../../charts/ruler.js' */
/** @import { Input, Label, Model, ModelSchema, Value } from '../../lib/types.js' */

/**
 * @typedef {object} Boundary
 * @property {GridAxis} x
 * @property {GridAxis | null} y
 * @property {Label[]} [classes]
 * @property {any[]} predictions A list for each y, if there is a y.
 * @property {any[]} [probabilities]
 * @property {{x: Value[], y?: Value[], actual: Label[]}} [points]
 */

const RESOLUTION = 120;
/** For many classes, since each point of the grid carries a probability for each. */
const COARSE_RESOLUTION = 50;
const MOST_POINTS = 1000;
/** The height of each class's strip of rows under a probability curve, in probability. */
const STRIP = 0.05;
const SPREAD_NOTE = 'Rows that share a value are moved a little apart.';

/** Paints a grid of colours under the points. @param {string[][]} colours From the bottom row up.
 * @returns {import('chart.js').Plugin<'scatter'>} */
function backdrop(colours) {
  const image = h('canvas', { width: colours[0].length, height: colours.length });
  const brush = /** @type {CanvasRenderingContext2D} */ (image.getContext('2d'));
  colours.forEach((row, y) =>
    row.forEach((colour, x) => {
      brush.fillStyle = colour;
      brush.fillRect(x, colours.length - 1 - y, 1, 1);
    }),
  );
  return {
    id: 'backdrop',
    beforeDatasetsDraw({ ctx, chartArea }) {
      ctx.imageSmoothingEnabled = false;
      ctx.drawImage(image, chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    },
  };
}

/** Rarer classes are drawn over commoner ones.
 * @param {Label[]} classes @param {Point[]} rows @param {Label[]} actual @param {Palette} palette */
function dotsByClass(classes, rows, actual, palette) {
  return classes.map((label, index) => {
    const own = rows.filter((_, row) => actual[row] === label);
    return dots(exact(label), own, palette.surface, {
      backgroundColor: faded(palette.series(index), 0.85),
      pointRadius: rows.length > 200 ? 3.5 : 4.5,
      order: own.length,
    });
  });
}

/** @param {number[]} xs @param {number[]} ys @param {number[]} movedXs @param {number[]} movedYs @returns {Point[]} */
function moved(xs, ys, movedXs, movedYs) {
  return points(movedXs, movedYs).map((point, row) => ({ ...point, truth: { x: xs[row], y: ys[row] } }));
}

/** @param {(string | false | null | undefined)[]} sentences */
function caption(...sentences) {
  return h('p', { class: 'caption centred' }, sentences.filter(Boolean).join(' '));
}

/** What the picture leaves out. @param {Boundary} reply */
function omissions({ classes = [], points: rows, x, y, probabilities }) {
  /** @param {GridAxis | null} grid @param {Value[]} [values] */
  function rowsOff(grid, values = []) {
    if (!grid) return [];
    const { place, axis } = ruler(grid);
    return values.flatMap((value, row) => (place(value) >= axis.min && place(value) <= axis.max ? [] : row));
  }
  const unplaced = new Set([...rowsOff(x, rows?.x), ...rowsOff(y, rows?.y)]).size;
  return [
    rows?.actual.length === MOST_POINTS && `At most ${number(MOST_POINTS)} of the rows are drawn.`,
    unplaced > 0 && `Not drawn: ${counted(unplaced, 'row')} with a gap, or outside the training range.`,
    classes.length > SERIES_COLOURS &&
      (y
        ? `Colours repeat after ${SERIES_COLOURS} classes.`
        : probabilities && `The first ${SERIES_COLOURS} classes are drawn.`),
  ];
}

/** @param {number[]} values */
function shading(values) {
  const [low, high] = values.reduce(
    ([least, most], value) => [Math.min(least, value), Math.max(most, value)],
    [Infinity, -Infinity],
  );
  const colour = (/** @type {number} */ value, /** @type {Palette} */ palette) =>
    faded(palette.series(0), 0.03 + 0.8 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1));
  const digits = digitsBetween(low, high);
  return { colour, caption: `The colour deepens from ${rounded(low, digits)} to ${rounded(high, digits)}.` };
}

/** @param {Boundary} reply @param {GridAxis} second */
function plane(reply, second) {
  const { x: first, classes, predictions, probabilities, points: rows } = reply;
  const [x, y] = [ruler(first), ruler(second)];
  const [xs, ys] = [rows?.x.map(x.place) ?? [], rows?.y?.map(y.place) ?? []];
  const [movedXs, movedYs] = [jitter(xs, 'x', x.axis), jitter(ys, 'y', y.axis)];
  const placed = moved(xs, ys, movedXs, movedYs);
  const actual = rows?.actual ?? [];
  const shade = classes ? null : shading([...predictions.flat(), ...actual]);
  /** @param {Palette} palette @param {number} row @param {number} column */
  function colourAt(palette, row, column) {
    if (shade) return shade.colour(predictions[row][column], palette);
    const index = classes?.indexOf(predictions[row][column]) ?? 0;
    return faded(palette.series(index), 0.08 + 0.26 * (probabilities?.[row][column][index] ?? 0.6));
  }
  return [
    plot(`Predictions over ${first.name} and ${second.name}`, {
      x: x.axis,
      y: y.axis,
      series: (palette) =>
        shade
          ? [
              dots('Row', placed, palette.ink, {
                pointRadius: 4.5,
                pointBackgroundColor: actual.map((value) => shade.colour(Number(value), palette)),
              }),
            ]
          : dotsByClass(classes ?? [], placed, actual, palette),
      plugin: (palette) =>
        backdrop(y.places.map((_, row) => x.places.map((_, column) => colourAt(palette, row, column)))),
    }),
    caption(
      shade?.caption,
      xs.length > 0 && (movedXs !== xs || movedYs !== ys) && SPREAD_NOTE,
      ...omissions(reply),
    ),
  ];
}

/** Along one feature: the prediction, or each class's probability. @param {Boundary} reply @param {string} target */
function curve(reply, target) {
  const { x: feature, classes, predictions, probabilities, points: rows } = reply;
  const x = ruler(feature);
  const look = x.axis.levels ? { showLine: false, pointRadius: 6 } : {};
  const [xs, actual] = [rows?.x.map(x.place) ?? [], rows?.actual ?? []];
  const across = jitter(xs, 'x', x.axis);
  const note = caption(xs.length > 0 && across !== xs && SPREAD_NOTE, ...omissions(reply));
  const strips = xs.length ? Math.min(classes?.length ?? 0, SERIES_COLOURS) + 0.5 : 0;
  const description = `Predictions along ${feature.name}`;
  if (classes && probabilities)
    return [
      plot(description, {
        x: x.axis,
        y: {
          title: 'Probability',
          min: -STRIP * strips,
          max: 1,
          label: (value) => (value < 0 ? '' : number(value)),
        },
        series: (palette) =>
          classes.slice(0, SERIES_COLOURS).flatMap((label, index) => [
            line(
              exact(label),
              points(
                x.places,
                probabilities.map((shares) => shares[index]),
              ),
              palette.series(index),
              look,
            ),
            dots(
              '',
              across
                .filter((_, row) => actual[row] === label)
                .map((place) => ({ x: place, y: -STRIP * (index + 1) })),
              palette.series(index),
            ),
          ]),
      }),
      note,
    ];
  const height = (/** @type {Label} */ value) => (classes ? classes.indexOf(value) : Number(value));
  const heights = actual.map(height);
  return [
    plot(description, {
      x: x.axis,
      y: { title: target, levels: classes?.map(exact) },
      series: (palette) => [
        line('Predicted', points(x.places, predictions.map(height)), palette.series(1), look),
        dots('Actual', moved(xs, heights, across, heights), palette.series(0)),
      ],
    }),
    note,
  ];
}

/** Whether the model knows the values that an input runs through. Free text has none, and XGBoost's file keeps no ranges.
 * @param {Input} input */
export function hasRange({ levels, min }) {
  return Boolean(levels?.length) || min != null;
}

/** @param {Model} model @param {ModelSchema} schema */
export function boundary(model, { inputs }) {
  const names = inputs.filter(hasRange).map(({ name }) => name);
  const target = model.target ?? 'The prediction';
  const x = choice('x', 'Across', names);
  const y = choice(
    'y',
    'Up',
    [['(none)', model.classes ? 'The prediction' : target], ...names],
    model.classes ? names[1] : undefined,
  );
  const rows = rowsChoice(model, [['none', 'None']]);
  function call() {
    const [across, up, on] = [x, y, rows].map(({ control }) => control.value);
    return get(['models', model.id, 'boundary'], {
      x: across,
      y: y.control.selectedIndex > 0 && up !== across ? up : null,
      resolution: (model.classes?.length ?? 0) > SERIES_COLOURS ? COARSE_RESOLUTION : RESOLUTION,
      ...(on !== 'none' && { ...rows.query(), points: MOST_POINTS }),
    });
  }
  /** The points need the dataset, which may be gone; the boundary does not. @param {unknown} error */
  function recover(error) {
    if (!(error instanceof ApiError) || error.status !== 409 || rows.control.value === 'none') return false;
    rows.control.value = 'none';
    return true;
  }
  const render = (/** @type {Boundary} */ reply) =>
    h('div', { class: 'tall' }, reply.y ? plane(reply, reply.y) : curve(reply, target));
  return panel({
    title: model.classes ? 'Decision boundary' : 'Fitted values',
    note:
      inputs.length > (model.classes ? 2 : 1)
        ? "The other features are held at typical values, so a point's own prediction may differ."
        : undefined,
    controls: [x.element, y.element, rows.element],
    call,
    render,
    recover,
  });
}
