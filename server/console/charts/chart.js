// Chart.js, in the page's colours. A chart lives as long as its element is in the page.
import '../chart.min.js';
import { h } from '../lib/dom.js';
import { digitsBetween, precise, rounded, shortened } from '../lib/format.js';

/**
 * @typedef {{series: (index: number) => string, ink: string, muted: string, line: string, surface: string}} Palette
 * @typedef {import('chart.js').ChartConfiguration<'scatter'> | import('chart.js').ChartConfiguration<'bar'>} Configuration
 * @typedef {import('chart.js').ChartDataset<'scatter'>} Series
 * @typedef {{x: number, y: number, truth?: {x: number, y: number}}} Point `truth` is where a point that was moved aside belongs.
 * @typedef {{title: string, min?: number, max?: number, log?: boolean, levels?: string[], ticks?: number[], label?: (value: number) => string}} Axis
 */

/** @type {typeof import('chart.js').Chart} */
const Chart = Reflect.get(globalThis, 'Chart');

/** base.css has this many colours for series. */
export const SERIES_COLOURS = 10;

const darkness = matchMedia('(prefers-color-scheme: dark)');

/** @returns {Palette} */
function readPalette() {
  const style = getComputedStyle(document.body);
  const [ink, muted, line, surface] = ['ink', 'muted', 'line', 'surface'].map((name) =>
    style.getPropertyValue(`--${name}`).trim(),
  );
  const colours = Array.from({ length: SERIES_COLOURS }, (_, index) =>
    style.getPropertyValue(`--series-${index}`).trim(),
  );
  Object.assign(Chart.defaults, {
    color: muted,
    borderColor: line,
    animation: false,
    maintainAspectRatio: false,
  });
  Chart.defaults.font.family = style.fontFamily;
  return { series: (index) => colours[index % SERIES_COLOURS], ink, muted, line, surface };
}

class ChartElement extends HTMLElement {
  /** @param {string} description @param {(palette: Palette) => Configuration} configure */
  constructor(description, configure) {
    super();
    const canvas = h('canvas', { role: 'img', 'aria-label': description });
    this.append(canvas);
    this.draw = () => {
      this.chart?.destroy();
      this.chart = new Chart(
        canvas,
        /** @type {import('chart.js').ChartConfiguration} */ (configure(readPalette())),
      );
    };
  }

  connectedCallback() {
    this.draw();
    darkness.addEventListener('change', this.draw);
  }

  disconnectedCallback() {
    this.chart?.destroy();
    darkness.removeEventListener('change', this.draw);
  }
}
customElements.define('fitd-chart', ChartElement);

/** @param {string} description @param {(palette: Palette) => Configuration} configure */
export function chart(description, configure) {
  return new ChartElement(description, configure);
}

/** @param {string} colour As #rrggbb. @param {number} opacity */
export function faded(colour, opacity) {
  return (
    colour +
    Math.round(255 * opacity)
      .toString(16)
      .padStart(2, '0')
  );
}

/** @param {Axis} axis @param {number} value @param {(value: number) => string} plain For an axis of plain numbers. */
function labelOn({ levels, label }, value, plain) {
  return levels ? (levels[Math.round(value)] ?? '') : (label ?? plain)(value);
}

/** @param {{min: number, max: number}} range */
function roundingOn({ min, max }) {
  return (/** @type {number} */ value) => rounded(value, digitsBetween(min, max));
}

/** An axis with `levels` has them at 0, 1, 2 and so on. @param {Axis} axis */
function scale(axis) {
  const { title, levels, ticks, log, label } = axis;
  /** @param {import('chart.js').Scale} built */
  function placeTicks(built) {
    if (levels) built.ticks = levels.map((_, value) => ({ value }));
    if (ticks) built.ticks = ticks.map((value) => ({ value }));
    const powers = built.ticks.filter(
      ({ value }) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9,
    );
    if (log && powers.length > 1) built.ticks = powers;
  }
  const callback = (/** @type {string | number} */ value) =>
    shortened(labelOn(axis, Number(value), precise), 20);
  return {
    type: /** @type {'linear'} */ (log ? 'logarithmic' : 'linear'),
    min: levels ? -0.5 : axis.min,
    max: levels ? levels.length - 0.5 : axis.max,
    title: { display: true, text: shortened(title, 60) },
    grid: { drawBorder: false },
    afterBuildTicks: placeTicks,
    ticks: {
      includeBounds: false,
      maxRotation: 0,
      ...(ticks ? { autoSkipPadding: 40 } : !levels && { maxTicksLimit: label ? 4 : log ? 13 : 7 }),
      callback,
    },
  };
}

/** Points and lines on two axes. Series with no label stay out of the legend and the tooltips.
 * @param {string} description
 * @param {{x: Axis, y: Axis, series: (palette: Palette) => Series[], plugin?: (palette: Palette) => import('chart.js').Plugin<'scatter'>}} parts */
export function plot(description, { x, y, series, plugin }) {
  return chart(description, (palette) => {
    const datasets = series(palette);
    const named = datasets.filter(({ label }) => label).length;
    return {
      type: 'scatter',
      data: { datasets },
      plugins: plugin ? [plugin(palette)] : [],
      options: {
        scales: { x: scale(x), y: scale(y) },
        interaction: { mode: 'nearest', intersect: false },
        plugins: {
          legend: {
            display: named > 1 && named <= 2 * SERIES_COLOURS,
            position: 'bottom',
            labels: {
              usePointStyle: true,
              boxWidth: 8,
              boxHeight: 8,
              filter: ({ text }) => Boolean(text),
              sort: (a, b) => Number(a.datasetIndex) - Number(b.datasetIndex),
            },
          },
          tooltip: {
            filter: ({ dataset }, index) => Boolean(dataset.label) && index < 5,
            callbacks: {
              label: ({ dataset, parsed, raw, chart: { scales } }) => {
                const point = /** @type {Point} */ (raw).truth ?? parsed;
                return `${dataset.label}: ${labelOn(x, point.x, roundingOn(scales.x))}, ${labelOn(y, point.y, roundingOn(scales.y))}`;
              },
            },
          },
        },
      },
    };
  });
}

/** @param {(number | null)[]} xs @param {(number | null)[]} ys @returns {Point[]} */
export function points(xs, ys) {
  return xs.map((x, index) => ({ x: x ?? NaN, y: ys[index] ?? NaN }));
}

/** @param {string} label @param {Point[]} data @param {string} colour @param {Partial<Series>} [more] @returns {Series} */
export function line(label, data, colour, more) {
  return {
    label: shortened(label, 40),
    data,
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    pointRadius: 0,
    clip: 8,
    ...more,
  };
}

/** @param {string} label @param {Point[]} data @param {string} colour @param {Partial<Series>} [more] @returns {Series} */
export function dots(label, data, colour, more) {
  return {
    label: shortened(label, 40),
    data,
    borderColor: colour,
    backgroundColor: faded(colour, 0.55),
    pointRadius: 3,
    clip: 8,
    ...more,
  };
}

/** A large dot above all else. @param {string} label @param {Point[]} data @param {string} colour @param {Palette} palette */
export function marker(label, data, colour, palette) {
  return dots(label, data, palette.surface, {
    backgroundColor: colour,
    pointRadius: 7,
    pointHoverRadius: 7,
    borderWidth: 2,
    order: -1,
  });
}

/** A dashed line to judge the others by. @param {number[]} xs @param {number[]} ys @param {Palette} palette */
export function guide(xs, ys, palette) {
  return line('', points(xs, ys), palette.muted, { borderWidth: 1, borderDash: [4, 4], order: 1 });
}

/** Redraws the charts inside an element, after their points have been changed in place. @param {Element} root */
export function updateCharts(root) {
  for (const element of root.querySelectorAll('fitd-chart'))
    if (element instanceof ChartElement && element.isConnected) element.chart?.update();
}
