// Thresholds, intervals, reasons and effects.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { shops } from './tables.js';

const TUMOUR = {
  name: 'tumour',
  dataset: 'breast_cancer',
  target: 'benign',
  estimator: 'LogisticRegression',
  steps: [{ step: 'StandardScaler' }],
};
const SALES = { name: 'sales', dataset: 'shops', target: 'sales', estimator: 'Ridge' };

const numbersIn = (text) => text.match(/-?[\d.]*\d(e-\d+)?/g).map(Number);
const assertNear = (shown, wanted) =>
  assert.ok(Math.abs(shown - wanted) <= 1e-3 * Math.max(Math.abs(wanted), 1), `${shown} is not ${wanted}`);

consoleTest(
  "the slider's threshold is saved as a version, and retraining keeps a threshold or its rule",
  {},
  async ({ api, job, open, button, link, field, heading, shows }) => {
    await api('datasets?sample=breast_cancer', '');
    await job('models', { ...TUMOUR, threshold: { min_recall: 0.9 } });
    await open('models/tumour/curves');
    await field('Rows').selectOption('cv');
    await field('Threshold').fill('0.2');
    await button('Save as a version').click();
    await heading('tumour@2');
    await shows('Revised from');
    const { threshold, promoted } = await api('models/tumour@2');
    assert.deepEqual([threshold.value, promoted], [0.2, false]);
    await link('Curves').click();
    assert.equal(await field('Exact threshold').inputValue(), '0.2');

    for (const [from, made] of [
      ['tumour@1', 'tumour@3'],
      ['tumour@2', 'tumour@4'],
    ]) {
      await open(`train?from=${from}`);
      await button('Train').click();
      await heading(made);
      assert.deepEqual((await api(`models/${made}`)).threshold, (await api(`models/${from}`)).threshold);
    }
  },
);

consoleTest(
  'a tried row has its interval, and reasons that add up',
  {},
  async ({ page, api, job, open, button, field, shows, runCurl }) => {
    await api('datasets?name=shops', shops());
    await job('models', SALES);
    await open('models/sales/predict');
    await field('visits').fill('100');
    await field('Interval').selectOption('0.8');
    await button('Predict').click();
    await shows('80% interval');
    const { lower, upper } = (await runCurl('Predict')).reply;
    const [low, high] = numbersIn(await page.locator('.answer dd').nth(1).innerText());
    assertNear(low, lower[0]);
    assertNear(high, upper[0]);
    assert.match(await page.locator('.answer .bars li').first().textContent(), /^visits = 100\+/);
    await field('Interval').selectOption('0.5');
    assert.equal(await page.locator('.answer').count(), 0);

    await api('datasets?sample=breast_cancer', '');
    await job('models', TUMOUR);
    await open('models/tumour/predict');
    await field('worst radius').fill('22');
    await field('mean radius').fill('20');
    await button('Predict').click();
    await shows('22 other inputs');
    const [{ 1: chance }] = (await runCurl('Predict')).reply.probabilities;
    const [, base, output] = numbersIn(await page.getByText('log odds of class 1').innerText());
    const parts = await page.locator('.answer h3 + .bars .numeric').allTextContents();
    assertNear(output, Math.log(chance / (1 - chance)));
    assertNear(
      parts.reduce((sum, part) => sum + Number(part), base),
      output,
    );
  },
);

consoleTest(
  'effects show contributions, and dependence on the input that matters most',
  {},
  async ({ page, api, job, open, field, chart }) => {
    await api('datasets?name=shops', shops());
    await job('models', SALES);
    await open('models/sales/effects');
    const { x, average } = await api('models/sales/dependence?x=visits');
    assert.deepEqual(
      (await chart('Dependence on visits')).series[0].points,
      x.map((place, index) => ({ x: place, y: average[index] })),
    );
    assert.deepEqual(
      await page.locator('.bars .clipped').allTextContents(),
      (await api('models/sales/importance?method=shap')).importances.map(({ feature }) => feature),
    );
    await field('Input').selectOption('region');
    assert.deepEqual(
      (await chart('Dependence on region')).x.labels,
      (await api('models/sales/dependence?x=region')).x,
    );

    await api('datasets?sample=iris', '');
    await job('models', {
      name: 'iris',
      dataset: 'iris',
      target: 'species',
      estimator: 'RandomForestClassifier',
    });
    await open('models/iris/effects?x=sepal_width');
    const { series, y } = await chart('Dependence on sepal_width');
    assert.deepEqual(
      [series.map(({ label }) => label), y.min, y.max],
      [['setosa', 'versicolor', 'virginica'], 0, 1],
    );
  },
);
