// What has been typed or picked is never dropped in silence.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { csv, passengers, rowsOf } from './tables.js';

consoleTest(
  'a form outlasts another dataset, reload, Back and other tabs',
  {},
  async ({ page, api, open, settled, button, link, field, heading, shows, curlOf }) => {
    for (let version = 1; version <= 2; version++) await api('datasets?name=ship', passengers());
    await open('train');
    assert.equal(await field('Target').inputValue(), '');
    await field('Target').selectOption('survived');
    await field('Name').fill('kept');
    await field('Estimator').selectOption('LogisticRegression');
    await page.locator('summary:text-is("Parameters")').click();
    await field('C').fill('.01');
    for (const estimator of ['GaussianNB', 'LogisticRegression'])
      await field('Estimator').selectOption(estimator);
    await field('Step to add').selectOption('StandardScaler');
    await page.getByText('Held-out rows', { exact: true }).click();
    await field('test_size').fill('20%');
    await field('Dataset').selectOption('ship@1');
    await page.locator('option:first-child[value="ship@1"]').waitFor({ state: 'attached' });
    await page.reload();
    await button('Train').click();
    await heading('kept@1');
    const { dataset, target, params, steps, split } = await api('models/kept');
    assert.deepEqual(
      [dataset, target, params.C, steps[0].step, split.test_rows],
      ['ship@1', 'survived', 0.01, 'StandardScaler', 80],
    );
    await settled();
    await page.goBack();
    assert.equal(await field('C').inputValue(), '0.01');

    await open('analyses/new/search');
    await field('Target').selectOption('fare');
    await field('Estimator').selectOption('Ridge');
    for (const [row, values] of ['.001, .01', '1'].entries()) {
      await field('Parameter').nth(row).fill('alpha');
      await field('Values to try').nth(row).fill(values);
      await button('Add parameter').click();
    }
    await link('Regression').click();
    await shows('Family');
    assert.equal(await field('Target').inputValue(), 'fare');
    await field('Name').fill('across');
    await link('Search').click();
    await shows('Values to try');
    const command = await curlOf('Run');
    for (const part of ['"grid":{"alpha":[0.001,0.01,1]}', '"estimator":"Ridge"', '"name":"across"'])
      assert.ok(command.includes(part), command);
  },
);

consoleTest(
  'retraining on a table that lacks a feature says so',
  { refusals: [422] },
  async ({ page, api, job, open, button, heading, shows }) => {
    const table = (names) =>
      csv(
        names,
        rowsOf(40, (_, noise) => names.map(noise)),
      );
    await api('datasets?name=t', table(['a', 'b', 'y']));
    await job('models', { name: 'm', dataset: 't', target: 'y', estimator: 'Ridge' });
    await api('datasets?name=t', table(['a', 'y']));
    await open('train?from=m&dataset=t@2');
    await shows('Not in this dataset: b.');
    await button('Train').click();
    await page.locator('[data-field=features] .field-error').waitFor();
    await page.getByRole('checkbox', { name: 'b', exact: true }).uncheck();
    await button('Train').click();
    await heading('m@2');
    assert.deepEqual((await api('models/m@2')).features, ['a']);
  },
);

consoleTest(
  'the advice in errors can be followed',
  { refusals: [409] },
  async ({ page, api, job, open, button, link, field, heading, shows, curlOf }) => {
    await api('datasets?name=ship', passengers());
    for (let version = 1; version <= 2; version++)
      await job('models', { name: 'm', dataset: 'ship', target: 'fare', estimator: 'Ridge' });
    await api('datasets?name=later', passengers());
    const confirm = () => page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
    await open('datasets/ship@1');
    await button('Delete').click();
    await confirm();
    await heading('Datasets');

    await open('models/m/residuals?on=train');
    await shows('in the Rows menu');
    await field('Rows').selectOption('later@1');
    await shows('Median');
    await button('Delete').click();
    await confirm();
    await shows('with “Delete all versions”, under Versions');
    await link('Versions').click();
    await button('Delete all versions').click();
    await confirm();
    await shows('No models yet');

    await open('api/predict');
    assert.match(await curlOf('POST /v1/models/{ref}/predict'), /"rows":\[\{/);
  },
);

consoleTest(
  '1.0 stays a share through a form, a reload and retraining',
  {},
  async ({ page, api, open, button, link, field, heading }) => {
    await api('datasets?sample=iris', '');
    await open('train');
    await field('Name').fill('share');
    await field('Estimator').selectOption('DecisionTreeClassifier');
    await page.locator('summary:text-is("Parameters")').click();
    await field('max_features').fill('1.0');
    await page.reload();
    await button('Train').click();
    await link('Retrain').click();
    await button('Train').click();
    await heading('share@2');
    for (const id of ['share@1', 'share@2']) assert.equal((await api(`models/${id}`)).fitted.max_features, 4);
  },
);

consoleTest(
  'a model is judged on a dataset, or on its unseen rows alone',
  {},
  async ({ page, api, job, open, field, shows }) => {
    const counted = async () =>
      (await page.locator('.heatmap td').allTextContents()).reduce((sum, text) => sum + Number(text), 0);
    await api('datasets?name=ship', passengers());
    await job('models', { name: 'm', dataset: 'ship', target: 'survived', estimator: 'LogisticRegression' });
    await open('models/m?on=ship@1');
    assert.equal(await counted(), 400);
    await field('Of them').selectOption('true');
    await shows('On the unseen rows of ship@1');
    await page.locator('.heatmap').waitFor();
    assert.equal(await counted(), 100);
  },
);
