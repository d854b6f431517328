// An axis for one of a model's inputs.
import { dateFormat, exact, timeOf } from '../lib/format.js';
/** @import { Value } from '../lib/types.js' */

/** @typedef {{name: string, type: string, values: Value[]}} GridAxis */

/** Puts numbers, dates and levels alike on a line. @param {GridAxis} axis */
export function ruler({ name, type, values }) {
  const levels = type === 'category' ? values.map(exact) : undefined;
  const positions = new Map(levels?.map((level, index) => [level, index]));
  /** @param {Value} value */
  const place = (value) =>
    value === null
      ? NaN
      : levels
        ? (positions.get(exact(value)) ?? NaN)
        : type === 'date'
          ? timeOf(String(value))
          : Number(value);
  const places = values.map(place);
  const label = type === 'date' ? dateFormat(places) : undefined;
  const margin = (places[1] - places[0]) / 2 || 0.5;
  return {
    place,
    places,
    axis: { title: name, levels, label, min: places[0] - margin, max: places[places.length - 1] + margin },
  };
}
