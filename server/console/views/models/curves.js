// ROC and precision-recall curves.
import { SERIES_COLOURS, faded, guide, line, marker, plot, points } from '../../charts/chart.js';
import { h } from '../../lib/dom.js';
import { exact, score, shortened } from '../../lib/format.js';
/** @import { Point } from '../../charts/chart.js' */
/** @import { Label } from '../../lib/types.js' */

/**
 * @typedef {(number | null)[]} Numbers
 * @typedef {{positive: Label, positives: number, negatives: number, undefined?: Record<string, string>}} Curve
 * @typedef {{auc: number | null, curves: (Curve & {auc: number | null, fpr: Numbers, tpr: Numbers, thresholds: Numbers})[]}} Roc
 * @typedef {{average_precision: number | null, curves: (Curve & {average_precision: number | null, precision: Numbers, recall: Numbers})[]}} PrecisionRecall
 */

/** @param {string} title */
export function share(title) {
  return { title, min: 0, max: 1 };
}

/** @param {string} name @param {number | null} area @param {Curve[]} curves */
function areaCaption(name, area, curves) {
  const scope =
    curves.length === 1
      ? `for class ${shortened(exact(curves[0].positive), 40)}`
      : 'averaged over the classes';
  return h(
    'p',
    { class: 'caption centred' },
    h(
      'span',
      {},
      `${name} `,
      h('strong', {}, score(area)),
      ` ${scope}. `,
      curves.length > SERIES_COLOURS && `The first ${SERIES_COLOURS} are drawn. `,
      area === null && Object.values(curves.find((curve) => curve.undefined)?.undefined ?? {})[0],
    ),
  );
}

/** `marked` may be changed later, and the chart then updated. @param {Roc} roc @param {Point[]} [marked] */
export function rocChart({ auc, curves }, marked = []) {
  const drawn = plot(`ROC curve, with an area of ${score(auc)}`, {
    x: share('False positive rate'),
    y: share('True positive rate'),
    series: (palette) => [
      ...curves
        .slice(0, SERIES_COLOURS)
        .map((curve, index) =>
          line(
            `${shortened(exact(curve.positive), 24)} (${score(curve.auc)})`,
            points(curve.fpr, curve.tpr),
            palette.series(index),
            curves.length === 1 ? { fill: 'origin', backgroundColor: faded(palette.series(0), 0.08) } : {},
          ),
        ),
      guide([0, 1], [0, 1], palette),
      marker('', marked, palette.series(1), palette),
    ],
  });
  return [drawn, areaCaption('AUC', auc, curves)];
}

/** @param {PrecisionRecall} reply @param {Point[]} [marked] */
export function precisionRecallChart({ average_precision: area, curves }, marked = []) {
  const prevalence = curves[0].positives / (curves[0].positives + curves[0].negatives);
  const drawn = plot(`Precision-recall curve, with an average precision of ${score(area)}`, {
    x: share('Recall'),
    y: share('Precision'),
    series: (palette) => [
      ...curves
        .slice(0, SERIES_COLOURS)
        .map((curve, index) =>
          line(
            `${shortened(exact(curve.positive), 24)} (${score(curve.average_precision)})`,
            points(curve.recall, curve.precision),
            palette.series(index),
            { stepped: 'before' },
          ),
        ),
      ...(curves.length === 1 ? [guide([0, 1], [prevalence, prevalence], palette)] : []),
      marker('', marked, palette.series(1), palette),
    ],
  });
  return [drawn, areaCaption('Average precision', area, curves)];
}
