// How rows are held out, in training and when a dataset is split.
import { parametersOf } from '../lib/openapi.js';

const NAMING_A_COLUMN = ['stratify', 'group', 'hash', 'time'];

/** @param {import('../lib/openapi.js').Schema} schema @param {import('../lib/types.js').Dataset} dataset */
export function splitParameters(schema, { columns }) {
  const suggestions = columns.map(({ name }) => name);
  return parametersOf(schema).map((parameter) =>
    NAMING_A_COLUMN.includes(parameter.name) ? { ...parameter, suggestions } : parameter,
  );
}
