// What a job was asked to do.
import { assignments, exact, given, stepChain, title } from '../lib/format.js';
import { isCompound } from '../lib/json.js';
import { card, facts, foldedIfLong } from './layout.js';

/** @param {string} key @param {any} value */
function describe(key, value) {
  if (key === 'steps') return stepChain(value);
  if (Array.isArray(value)) return value.map(exact).join(', ');
  return isCompound(value) ? assignments(value) : exact(value);
}

/** @param {Record<string, unknown>} request */
export function requestCard(request) {
  return card(
    { title: 'Settings', note: 'Everything else was left at its default.' },
    facts(
      Object.entries(given(request))
        .filter(([key]) => key !== 'kind')
        .map(([key, value]) => [title(key), foldedIfLong(describe(key, value)) || 'None']),
      'listing',
    ),
  );
}
