// Which rows a model is judged on.
import { choice } from '../../ui/panel.js';
/** @import { Model } from '../../lib/types.js' */
/** @import { Option } from '../../ui/panel.js' */

/** @param {Model} model @returns {Option[]} */
export function rowOptions({ metrics, dataset }) {
  /** @type {Option[]} */
  const [test, train] = [
    ['test', 'Held out'],
    ['train', 'Training'],
  ];
  return !metrics.test ? [train] : dataset ? [test, train] : [test];
}

/** @param {Model} model */
export function rowsChoice(model) {
  return choice('on', 'Rows', rowOptions(model));
}
