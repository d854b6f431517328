// A model in service: promotion, history, shadows, comparison, drift and live performance.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { csv, rowsOf } from './tables.js';

const rows = rowsOf(400, (index, noise) => [
  `c${index}`,
  (index % 2) + 0.7 * noise(),
  noise(),
  index % 2 ? 'yes' : 'no',
]);
const CUSTOMERS = csv(['id', 'signal', 'noise', 'leaves'], rows);
const churn = (...features) => ({
  name: 'churn',
  dataset: 'customers',
  target: 'leaves',
  estimator: 'LogisticRegression',
  features,
});

consoleTest(
  'a refused promotion gives its reason, is overruled, and is rolled back',
  { refusals: [409] },
  async ({ page, api, job, open, button, shows }) => {
    await api('datasets?name=customers', CUSTOMERS);
    for (const features of [['signal'], ['noise'], ['signal', 'noise']])
      await job('models', churn(...features));
    await open('models/churn@2');
    await button('Promote').click();
    const refusal = await page.getByRole('dialog').innerText();
    assert.match(refusal, /its feature 1 is "signal", and the new version's is "noise"/);
    assert.doesNotMatch(refusal, /force/);
    await button('Cancel').click();
    await page.locator('.page-head [aria-disabled]').waitFor({ state: 'detached' });
    assert.equal((await api('models/churn')).id, 'churn@1');
    await button('Promote').click();
    await button('Promote anyway').click();
    await page.locator('.title .badge').waitFor();
    assert.equal((await api('models/churn')).id, 'churn@2');

    await open('models/churn@2/versions');
    await shows('forced');
    await button('Roll back to churn@1').click();
    await button('Roll back').click();
    await shows('Restored by a rollback');
    assert.equal((await api('models/churn')).id, 'churn@1');

    await open('models/churn@3');
    await button('Promote').click();
    assert.match(await page.locator('.toast').innerText(), /churn@3 is promoted[^]*noise/);
  },
);

consoleTest(
  'a version that is no better is held back, with the comparison',
  {},
  async ({ api, job, open, button, field, heading, shows }) => {
    await api('datasets?name=customers', CUSTOMERS);
    await job('models', churn('signal'));
    await open('train?from=churn');
    await field('Promote').selectOption('if_better');
    await button('Train').click();
    await heading('churn@2 was not promoted');
    await shows('Neither is clearly better');
    await button('Promote anyway').click();
    await heading('churn@2');
    assert.equal((await api('models/churn')).id, 'churn@2');
  },
);

consoleTest(
  'a shadow collects live results, and is compared on a dataset and on them',
  {},
  async ({ page, api, job, open, settled, button, link, field, heading, shows, drop, chart, curlOf }) => {
    await api('datasets?name=customers', CUSTOMERS);
    await job('models', churn('noise'));
    await job('models', churn('noise', 'signal'));
    await open('models/churn@2/versions');
    await button('Shadow with churn@2').click();
    await button('Stop').waitFor();
    await link('Compare with churn@1').click();
    await button('Run').click();
    await heading('churn@2 is better');
    const { difference } = await api('jobs/3/result');
    assert.deepEqual(
      (await chart('Difference in')).series[0].points.map(({ x }) => x),
      [difference.ci_low, difference.ci_high],
    );
    assert.ok(difference.ci_low > 0);
    await shows('churn@2 is better →');

    await open('models/churn/predict');
    await page.getByText('Options', { exact: true }).click();
    await field('id').fill('id');
    await drop({ 'customers.csv': CUSTOMERS });
    assert.doesNotMatch(await curlOf('Download predictions'), /id=/);
    await api('models/churn/predict?id=id', CUSTOMERS); // the console names a version, and only the bare name is shadowed
    while ((await api('models/churn@2/metrics?on=live')).recorded < rows.length)
      await page.waitForTimeout(100);
    await open('models/churn@2/live');
    await shows('No outcomes yet');
    await field('id').fill('id');
    await drop({ 'outcomes.csv': `${CUSTOMERS}"stranger",0,0,"no"\n` });
    await shows('400 outcomes matched');
    await shows('never predicted, such as stranger');
    const { periods } = await api('models/churn@2/metrics?on=live&by=day');
    assert.deepEqual(
      (await chart('Accuracy by day')).series[0].points,
      periods.map(({ start, test }) => ({ x: Date.parse(start), y: test.accuracy })),
    );

    await open('analyses/3');
    await link('Run again').click();
    await field('Rows').selectOption('live');
    await button('Run').click();
    await shows('On the same 400 rows');
    await open('models/churn/versions');
    await button('Stop').click();
    await shows('None. To start one');
    await settled();
    assert.deepEqual((await api('models/churn/shadow')).shadows, []);
  },
);

consoleTest(
  'live performance breaks its line at a day with no outcomes',
  {},
  async ({ page, api, job, open, chart }) => {
    await api('datasets?name=customers', CUSTOMERS);
    await job('models', churn('signal'));
    const test = { accuracy: 0.9 };
    const periods = ['2026-03-01', '2026-03-02', '2026-03-05'].map((start) => ({ start, rows: 10, test }));
    await page.route('**/metrics?on=live*', (route) =>
      route.fulfill({ json: { rows: 30, recorded: 30, dropped: 0, test, periods } }),
    );
    await open('models/churn/live');
    const { series, x, y } = await chart('Accuracy by day');
    assert.deepEqual(
      series[0].points.map((point) => point.y),
      [0.9, 0.9, NaN, 0.9],
    );
    assert.deepEqual([x.labels[0], y.min, y.max], ['2026-03-01', 0, 1]);
  },
);

consoleTest('a job says which machines ran it', {}, async ({ api, job, open, shows }) => {
  await api('datasets?name=customers', CUSTOMERS);
  const {
    ran_on: [machine],
  } = await job('models', churn('signal'));
  for (const address of ['jobs', 'jobs/1']) {
    await open(address);
    await shows(`on ${machine}`);
  }
});

consoleTest(
  'drift is found in live traffic and in a dataset, with the bins that moved',
  {},
  async ({ page, api, job, open, settled, button, field, shows, heading, chart }) => {
    await api('datasets?name=customers', CUSTOMERS);
    await job('models', churn('signal', 'noise'));
    await open('models/churn/drift');
    await shows('predicted no rows in that time');
    const shifted = csv(
      ['signal', 'noise'],
      rows.map(([, signal, noise], index) => [signal, index % 4 ? noise + 100 : null]),
    );
    await api('models/churn/predict', shifted);
    await page.reload();
    await shows(/In 400 rows, 1 input .*drifted/);
    await heading('noise');
    const bins = await page.locator('.drift-detail tbody tr').allTextContents();
    assert.match(bins.at(-2), /^Above .*0%75%$/);
    assert.equal(bins.at(-1), 'Missing0%25%');
    await button('signal').click();
    await heading('signal');
    await settled();
    const [day] = (await api('models/churn/drift?by=day')).periods;
    assert.deepEqual((await chart('Drift by day')).series[0].points, [
      { x: Date.parse(day.start), y: day.features[0].distance },
    ]);
    assert.match(await page.getByRole('row', { name: day.start }).innerText(), /400\s+noise/);

    await field('Rows').selectOption('customers@1');
    await shows('In 400 rows, no drift was found');
  },
);

consoleTest(
  'drift by day has gaps where there was no traffic, and rings only what drifted',
  {},
  async ({ page, api, job, open, chart }) => {
    await api('datasets?name=customers', CUSTOMERS);
    await job('models', churn('signal'));
    const day = (start, count, distance, drifted) => ({
      start,
      rows: count,
      drifted: drifted ? ['signal'] : [],
      features: [{ name: 'signal', distance, drifted }],
      prediction: { distance: 0.01, drifted: false },
    });
    const periods = [
      day('2026-03-01', 900, 0.02, false),
      day('2026-03-02', 3, 1.5, false),
      day('2026-03-05', 900, 0.6, true),
    ];
    await page.clock.setFixedTime('2026-03-08T09:00:00Z');
    await page.route('**/drift?by=day', (route) => route.fulfill({ json: { periods } }));
    await open('models/churn/drift');
    const { series, x, y } = await chart('Drift by day');
    const [input, prediction, ringed, threshold] = series.map(({ points }) => points.map((point) => point.y));
    assert.deepEqual(input, [0.02, 1.5, NaN, 0.6]);
    assert.deepEqual(prediction, [0.01, 0.01, NaN, 0.01]);
    assert.deepEqual([ringed, threshold], [[0.6], [0.2, 0.2]]);
    assert.deepEqual([x.labels[0], x.max, y.min], ['2026-03-01', Date.parse('2026-03-08T12:00:00Z'), 0]);
  },
);
