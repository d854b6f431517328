// Every view, from its own address: light, dark and narrow. SCREENSHOTS names a folder to keep pictures in.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { consoleTest } from './harness.js';
import { shops } from './tables.js';

const LOOKS = [
  ['light', 'light', 1200],
  ['dark', 'dark', 1200],
  ['narrow', 'light', 375],
];

const MODELS = [
  { name: 'tumour', dataset: 'breast_cancer', target: 'benign', effort: 'quick' },
  { name: 'tumour', dataset: 'breast_cancer', target: 'benign', estimator: 'SVC' },
  { name: 'tumour', dataset: 'breast_cancer', target: 'benign', estimator: 'SVC', params: { C: 100 } },
  { name: 'flowers', dataset: 'iris', target: 'species', estimator: 'RandomForestClassifier' },
  { name: 'sales', dataset: 'shops', target: 'sales', estimator: 'Ridge' },
  {
    name: 'boosted',
    dataset: 'shops',
    target: 'sales',
    estimator: 'HistGradientBoostingRegressor',
    split: { test_size: 0 },
  },
  { name: 'blend', dataset: 'breast_cancer', target: 'benign', threshold: { min_recall: 0.95 } },
];

const IRIS = { dataset: 'iris', target: 'species', estimator: 'SVC' };
const ANALYSES = [
  { kind: 'cross_validation', ...IRIS },
  {
    kind: 'search',
    ...IRIS,
    name: 'searched',
    grid: { C: [0.01, 0.1, 1, 10, 100], kernel: ['rbf', 'linear'] },
  },
  { kind: 'learning_curve', ...IRIS, shuffle: true },
  { kind: 'regression', dataset: 'shops', target: 'sales', exclude: ['opened'] },
  {
    kind: 'regression',
    dataset: 'breast_cancer',
    target: 'benign',
    family: 'binomial',
    features: ['mean radius', 'mean texture'],
  },
  { kind: 'mediation', dataset: 'shops', x: 'adverts', mediator: 'visits', y: 'sales' },
  { kind: 'moderation', dataset: 'shops', x: 'adverts', moderator: 'region', y: 'sales' },
  { kind: 'compare', models: ['tumour@2', 'tumour@3'], dataset: 'breast_cancer' },
];
const analysis = (index) => `analyses/${MODELS.length + 1 + index}`;

/** Each with text that it must show. */
const EMPTY_VIEWS = [
  ['', 'Start with a table'],
  ['models', 'No models yet'],
  ['train', 'There is no data yet'],
  ['analyses', 'No analyses yet'],
];
const VIEWS = [
  ['datasets', 'breast_cancer@1'],
  ['datasets/shops', '18 missing'],
  ['datasets/shops/rows', '2020-01-04'],
  ['datasets/shops/columns/sales', 'Upper quartile'],
  ['datasets/shops/columns/region', 'north'],
  ['datasets/shops/columns/opened', 'Median'],
  ['datasets/shops/gaps', '18 rows · 6%'],
  ['datasets/shops/transform', 'Add condition'],
  ['datasets/shops/split', 'test_size'],
  ['datasets/shops/append', 'Append rows'],
  ['datasets/shops/read', 'Automatic (date)'],
  ['datasets/iris/correlations', '0.96'],
  ['datasets/breast_cancer/correlations', 'worst area'],
  ['train?dataset=shops', 'Preprocessing'],
  ['train?from=tumour@1', 'StandardScaler'],
  ['models', 'tumour@3'],
  ['models/tumour', 'How it was chosen'],
  ['models/tumour/curves', 'probability is at least'],
  ['models/tumour@2/curves?on=train', 'score is at least'],
  ['models/tumour/calibration', 'Brier score'],
  ['models/tumour/features', 'Intercept'],
  ['models/tumour/boundary', 'Decision boundary'],
  ['models/tumour/boundary?y=(none)', 'Decision boundary'],
  ['models/tumour/versions', 'C=100'],
  ['models/flowers', 'versicolor'],
  ['models/flowers/curves', 'against the rest'],
  ['models/flowers/features', 'Importances'],
  ['models/flowers/boundary?x=petal_length&y=petal_width', 'Decision boundary'],
  ['models/flowers/tree?index=2', 'One of 100 trees'],
  ['models/sales', 'RMSE'],
  ['models/sales?on=shops@1', 'On shops@1'],
  ['models/sales/residuals', 'Median'],
  ['models/sales/boundary?x=visits', 'Fitted values'],
  ['models/sales/boundary?x=opened&y=region', 'The colour deepens'],
  ['models/sales/predict', 'Try a row'],
  ['models/boosted', 'No rows were held out'],
  ['models/boosted/tree', 'visits ≤'],
  ['models/blend', 'weighted mean'],
  ['models/blend/curves', 'Save as a version'],
  ['models/blend/effects', 'of class 1'],
  ['models/sales/effects?x=region', 'On the prediction'],
  ['models/tumour@2/versions', 'Shadow with tumour@2'],
  ['models/sales/drift', 'Over time'],
  ['models/sales/live', 'With an outcome'],
  ['jobs', 'Training #1'],
  ['jobs/1', 'It made tumour@1'],
  ['analyses', 'Mediation'],
  ['analyses/new', 'Folds'],
  ['analyses/new/search', 'Values to try'],
  ['analyses/new/learning_curve', 'Train sizes'],
  ['analyses/new/regression', 'Family'],
  ['analyses/new/mediation', 'Mediator'],
  ['analyses/new/moderation', 'Moderator'],
  ['analyses/new/compare', 'Second model'],
  ...[
    'Balanced accuracy',
    'Leaderboard',
    'Training rows',
    'Adjusted R²',
    'Odds ratio',
    'Sobel',
    'Simple slopes',
    '95% interval',
  ].map((text, index) => [analysis(index), text]),
  ['api/train_model', 'The column to predict.'],
];

/** As on a phone that is set to large text. */
async function fitsLargeText(page, address) {
  await page.setViewportSize({ width: 375, height: 800 });
  await page.evaluate(() => (document.documentElement.style.fontSize = '150%'));
  await page
    .waitForFunction(() => document.documentElement.scrollWidth <= innerWidth)
    .catch(() => assert.fail(`${address} is too wide with large text`));
  await page.evaluate(() => (document.documentElement.style.fontSize = ''));
}

async function inspect({ page, open }, views, prefix = '') {
  for (const [address, expected] of views) {
    await open(address);
    assert.deepEqual(await page.getByRole('alert').allTextContents(), [], address);
    const text = await page.locator('main').textContent();
    assert.ok(text.includes(expected), `${address} shows "${expected}"`);
    if (!address.startsWith('api')) assert.doesNotMatch(text, /undefined(?! )|NaN|\[object/, address);
    await fitsLargeText(page, address);
    for (const [look, colorScheme, width] of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      await page
        .waitForFunction(() => document.documentElement.scrollWidth <= innerWidth)
        .catch(() => assert.fail(`${address} is too wide when ${look}`));
      const folder = process.env.SCREENSHOTS;
      if (!folder) continue;
      // Charts resize on the frame after the window does.
      await page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
      );
      await page.screenshot({
        path: join(folder, look, `${prefix}${address.replace(/\W+/g, '-')}.png`),
        fullPage: true,
      });
    }
  }
}

consoleTest('every view opens from its address and fits the window', {}, async (tools) => {
  await inspect(tools, EMPTY_VIEWS, 'empty-');
  for (const name of ['iris', 'breast_cancer']) await tools.api(`datasets?sample=${name}`, '');
  await tools.api('datasets?name=shops', shops());
  for (const request of MODELS) await tools.job('models', request);
  for (const request of ANALYSES) await tools.job('analyses', request);
  await tools.api('models/sales/predict?id=opened', { dataset: 'shops' });
  await tools.api('models/sales/outcomes?id=opened', shops());
  await inspect(tools, VIEWS);
});
