// Moving points apart where many share a value, so that none hides another.

/** How far a point may move, as a share of the usual gap between values. Under a half, so its own value stays nearest. */
const REACH = 0.3;
/** Irrational steps, one for each axis, which spread successive rows evenly and the same on every drawing. */
const STEPS = { x: 0.7548776662, y: 0.569840291 };

/** @param {number[]} places @param {'x' | 'y'} direction @param {{min: number, max: number, levels?: string[]}} axis
 * @returns {number[]} `places` itself, if too few of them repeat to matter. */
export function jitter(places, direction, { min, max, levels }) {
  const distinct = [...new Set(places.filter(Number.isFinite))].sort((a, b) => a - b);
  if (!levels && 2 * distinct.length >= places.length) return places;
  const gaps = distinct
    .slice(1)
    .map((value, index) => value - distinct[index])
    .sort((a, b) => a - b);
  const reach = REACH * (levels ? 1 : (gaps[Math.floor(gaps.length / 2)] ?? 0));
  return places.map((place, row) => {
    const shift = reach * (2 * ((row * STEPS[direction]) % 1) - 1);
    return place + shift < min || place + shift > max ? place - shift : place + shift;
  });
}
