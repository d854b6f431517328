// What the console knows of metrics.

/** Those for which lower is better. */
const LOSSES =
  /^(r?msl?e|mae|mape|max_error|median_ae|log_loss|brier|pinball|negative_likelihood_ratio|\w+_deviance)$/;

/** The one that stands for a model in lists. @param {string} task */
export function headlineMetric(task) {
  return task === 'regression' ? 'r2' : 'accuracy';
}

/** Orders a metric's values with the best first and the undefined last.
 * @param {string} metric @returns {(a: number | null, b: number | null) => number} */
export function bestFirst(metric) {
  const sign = LOSSES.test(metric) ? 1 : -1;
  return (a, b) => (a === null || b === null ? Number(a === null) - Number(b === null) : sign * (a - b));
}
