// What people come to do, by clicking and typing.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { consoleTest } from './harness.js';
import { csv, rowsOf, shops } from './tables.js';

const pointsOf = ({ series }) => series.map(({ points }) => points);

consoleTest(
  'a newcomer reaches a ROC curve in three clicks, then moves its threshold',
  {},
  async ({ page, api, open, button, link, field, settled, chart }) => {
    await open('');
    await button('Load breast_cancer').click();
    await link('Train a model').click();
    await button('Train').click();
    const [curve] = pointsOf(await chart('ROC curve'));
    const [{ id }] = (await api('models')).items;
    const [{ fpr, tpr }] = (await api(`models/${id}/roc`)).curves;
    assert.deepEqual(
      curve,
      fpr.map((x, index) => ({ x, y: tpr[index] })),
    );

    await link('Curves').click();
    await field('Threshold').fill('0.95');
    await settled();
    const { matrix, per_class } = await api(`models/${id}/confusion?threshold=0.95`);
    assert.deepEqual(await page.locator('.heatmap td').allTextContents(), matrix.flat().map(String));
    assert.deepEqual(pointsOf(await chart('ROC curve')).at(-1), [
      { x: 1 - per_class[1].specificity, y: per_class[1].recall },
    ]);
    await page.reload();
    assert.equal(await field('Exact threshold').inputValue(), '0.95');
  },
);

consoleTest(
  'a refused file is mended with an option beside its error',
  { refusals: [422] },
  async ({ page, open, button, field, heading, drop }) => {
    await open('');
    await page.getByText('Name and options').click();
    await field('delimiter').fill('sideways');
    await page.getByText('Name and options').click();
    await drop({ 'Café shops (1).csv': shops() });
    await page.locator('[data-field=delimiter] .field-error').waitFor();
    await field('delimiter').fill('');
    await button('Upload').click();
    await heading('Cafe-shops-1@1');
    assert.match(await page.locator('.notice.warning').innerText(), /line|title/i);
  },
);

consoleTest(
  'versions are trained, compared, promoted, exported, imported and deleted',
  { refusals: [409, 422] },
  async ({ page, api, open, settled, button, link, field, heading }) => {
    await api('datasets?sample=wave', '');
    await open('train');
    await field('Name').fill('curve');
    await field('Estimator').selectOption('Ridge');
    await field('Step to add').selectOption('PolynomialFeatures');
    await page.getByText('Columns and parameters').click();
    await field('degree').fill('-1');
    await button('Train').click();
    await page.locator('[data-field="steps[0].params.degree"] .field-error').waitFor();
    await field('degree').fill('3');
    await button('Train').click();
    await heading('curve@1');

    await link('Retrain').click();
    await page.locator('summary:text-is("Parameters")').click();
    await field('alpha').fill('-2');
    await field('alpha').press('Enter');
    await page.locator('[data-field="params.alpha"] .field-error').waitFor();
    await page.keyboard.press('Control+a');
    await page.keyboard.type('.5\n');
    await heading('curve@2');
    const { params, steps } = await api('models/curve@2');
    assert.deepEqual([params.alpha, steps[0].params.degree], [0.5, 3]);

    await link('Versions').click();
    await page.getByText('alpha=0.5').waitFor();
    await page.getByRole('table').getByRole('button', { name: 'Promote', exact: true }).click();
    await page.locator('.title .badge').waitFor();
    assert.equal((await api('models/curve')).id, 'curve@2');
    await button('Delete').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    assert.match(await page.locator('.toast').innerText(), /promoted/);

    const [download] = await Promise.all([page.waitForEvent('download'), button('Export').first().click()]);
    const file = {
      name: download.suggestedFilename(),
      mimeType: '',
      buffer: await readFile(await download.path()),
    };
    await link('Models').click();
    await heading('Models');
    await page.locator('[type=file]').setInputFiles(file);
    await heading('curve@3');
    await settled(); // or its panels could ask for a model that is gone
    await button('Delete').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await heading('Models');
    assert.deepEqual(
      (await api('models')).items.map(({ id }) => id),
      ['curve@2', 'curve@1'],
    );
  },
);

consoleTest(
  'a search is set up in its form and drawn as a validation curve',
  {},
  async ({ api, open, button, field, chart }) => {
    await api('datasets?sample=wave', '');
    await open('analyses/new/search');
    await field('Estimator').selectOption('Ridge');
    await field('Parameter').fill('alpha');
    await field('Values to try').fill('100, 0.01, 1');
    await button('Run').click();
    const [validation] = pointsOf(await chart('R² against alpha'));
    const { candidates } = await api('jobs/1/result');
    assert.deepEqual(
      validation,
      [1, 2, 0].map((index) => ({ x: candidates[index].params.alpha, y: candidates[index].score })),
    );
  },
);

consoleTest(
  'a model outlives its dataset',
  { refusals: [404, 409] },
  async ({ page, api, job, open, button, link, heading, chart }) => {
    for (const name of ['wave', 'forge']) await api(`datasets?sample=${name}`, '');
    await job('models', { name: 'orphan', dataset: 'forge', target: 'y', estimator: 'SVC' });
    await open('datasets/forge');
    await button('Delete').click();
    await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await heading('Datasets');
    await open('models/orphan/boundary');
    assert.deepEqual(pointsOf(await chart('Predictions over')), [[], []]);
    await link('Retrain').click();
    await page.getByText('There is no dataset forge@1.').waitFor();
  },
);

consoleTest('a running job shows its progress and is cancelled', {}, async ({ page, api, open, button }) => {
  await api(
    'datasets?name=noise',
    csv(
      ['x', 'y'],
      rowsOf(20_000, (_, noise) => [noise(), noise()]),
    ),
  );
  const params = { max_iter: 1e9, tol: null };
  const { id } = await api('models', { dataset: 'noise', target: 'y', estimator: 'SGDRegressor', params });
  await open('jobs');
  await page.getByRole('progressbar').waitFor();
  await button('Cancel').click();
  await page.getByText('cancelled').waitFor();
  assert.equal((await api(`jobs/${id}`)).status, 'cancelled');
});

consoleTest(
  'a missing model, a wrong address and a silent daemon are explained',
  { refusals: [404, 502] },
  async ({ page, open, button, link, heading }) => {
    await open('models/absent');
    assert.match(await page.getByRole('alert').innerText(), /There is no model "absent"/);
    await open('%E0%A4%A');
    await heading('Not found');
    await page.route('**/v1/jobs', (route) => route.fulfill({ status: 502, body: '<html>' }), { times: 1 });
    await link('Jobs').click();
    await page.getByText('The server answered 502.').waitFor();
    await button('Try again').click();
    await page.getByText('No jobs yet').waitFor();
  },
);

consoleTest(
  'retraining starts from every setting of the model',
  {},
  async ({ api, job, open, button, heading }) => {
    await api('datasets?sample=iris', '');
    const { result: first } = await job('models', {
      name: 'again',
      dataset: 'iris',
      target: 'species',
      exclude: ['sepal_width'],
      estimator: 'SGDClassifier',
      params: { penalty: null, class_weight: { setosa: 2 }, average: true },
      steps: [{ step: 'MinMaxScaler', params: { feature_range: [-1, 1] }, columns: ['petal_width'] }],
      split: { test_size: 0.4, random_state: 7 },
    });
    await open('train?from=again');
    await button('Train').click();
    await heading('again@2');
    const second = await api('models/again@2');
    for (const key of ['features', 'params', 'steps', 'split', 'metrics'])
      assert.deepEqual(second[key], first[key]);
  },
);

consoleTest(
  'a daemon that only serves models starts at them',
  { refusals: [409] },
  async ({ page, open, heading }) => {
    await page.route('**/v1/datasets', (route) =>
      route.fulfill({ status: 409, json: { error: 'No datasets here.' } }),
    );
    await open('');
    await heading('Models');
  },
);

consoleTest(
  'a model of true and false is trained on a split by time',
  {},
  async ({ page, api, open, settled, button, link, field, heading, chart, shows }) => {
    const rows = rowsOf(200, (index, noise) => [index, (index % 2) + noise(), index % 2 ? 'TRUE' : 'FALSE']);
    await api('datasets?name=flags', csv(['2024', 'signal', 'label'], rows));
    await open('train');
    await field('Name').fill('flags');
    await field('Estimator').selectOption('LogisticRegression');
    await page.getByText('Held-out rows', { exact: true }).click();
    await field('time').fill('2024');
    await button('Train').click();
    await shows('time=2024');
    await link('Curves').click();
    await shows('counts as class true');
    await page.locator('.heatmap').waitFor();
    await link('Boundary').click();
    const { series } = await chart('Predictions over');
    assert.deepEqual(
      series.map(({ label, points }) => [label, points.length]),
      [
        ['false', 25],
        ['true', 25],
      ],
    );
    await shows('50 rows with a gap, or outside the training range');
    await settled();
    await link('Retrain').click();
    await button('Train').click();
    await heading('flags@2');
    const { positive, split } = await api('models/flags@2');
    assert.deepEqual([positive, split.time], [true, '2024']);
  },
);
