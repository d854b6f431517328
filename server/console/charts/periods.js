// The parts of a curve by day or by week.
import { instant, timeOf } from '../lib/format.js';
/** @import { Axis, Point } from './chart.js' */

export const MS_A_DAY = 86_400_000;

/** A point for each period, and a break in the line where periods are absent.
 * @template {{start: string}} P
 * @param {P[]} periods @param {number} step A period's length. @param {(period: P) => number | null | undefined} valueOf
 * @returns {Point[]} */
export function periodPoints(periods, step, valueOf) {
  return periods.flatMap((period, index) => {
    const x = timeOf(period.start);
    const point = { x, y: valueOf(period) ?? NaN };
    return index > 0 && x - timeOf(periods[index - 1].start) > step
      ? [{ x: x - step, y: NaN }, point]
      : [point];
  });
}

/** @param {string} title @param {number} first @param {number} last The starts of the outer periods. @param {number} step
 * @returns {Axis} */
export function periodAxis(title, first, last, step) {
  return {
    title,
    min: first - step / 2,
    max: last + step / 2,
    label: instant,
    ticks: Array.from({ length: Math.round((last - first) / step) + 1 }, (_, index) => first + index * step),
  };
}
