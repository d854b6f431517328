import { counted, dateFormat, digitsBetween, precise, rounded, timeOf } from '../lib/format.js';
import { chart, faded } from './chart.js';
/** @import { Histogram } from '../lib/types.js' */

/** A `small` one has no axes. @param {string} name @param {Histogram} histogram @param {boolean} [small] */
export function histogram(name, { edges, counts }, small = false) {
  const places = edges.map((edge) => (typeof edge === 'string' ? timeOf(edge) : edge));
  const data = counts.map((y, bin) => ({ x: (places[bin] + places[bin + 1]) / 2, y }));
  const callback = (/** @type {string | number} */ place) =>
    (typeof edges[0] === 'string' ? dateFormat(places) : precise)(Number(place));
  const edge = (/** @type {number} */ index) => rounded(edges[index], digitsBetween(edges[0], edges.at(-1)));
  const element = chart(`Histogram of ${name}`, (palette) => ({
    type: 'bar',
    data: {
      // Chart.js takes points for bars, though its types say otherwise.
      datasets: [
        {
          data: /** @type {any[]} */ (data),
          backgroundColor: faded(palette.series(0), 0.8),
          barPercentage: 0.92,
          categoryPercentage: 1,
          borderRadius: 2,
        },
      ],
    },
    options: {
      interaction: { mode: 'index', intersect: false },
      scales: {
        x: {
          type: 'linear',
          display: !small,
          offset: false,
          min: places[0],
          max: places.at(-1),
          grid: { display: false, offset: false },
          title: { display: true, text: name },
          ticks: { maxRotation: 0, maxTicksLimit: 8, includeBounds: false, callback },
        },
        y: {
          display: !small,
          grid: { drawBorder: false },
          title: { display: true, text: 'Rows' },
          ticks: { precision: 0 },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: {
            title: ([{ dataIndex }]) => `${edge(dataIndex)} to ${edge(dataIndex + 1)}`,
            label: ({ parsed }) => counted(parsed.y, 'row'),
          },
        },
      },
    },
  }));
  element.classList.toggle('small', small);
  return element;
}
