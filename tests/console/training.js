// Training: effort, blends, transformed targets, the kinds of model that have no one tree or line, and appended rows.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { csv, rowsOf, shops } from './tables.js';

consoleTest(
  "effort picks one model or a blend, whose leaderboard shows its members' weights",
  {},
  async ({ page, api, open, button, link, field, heading, shows, curlOf }) => {
    await api('datasets?name=shops', shops());
    await open('train');
    await field('Target').selectOption('sales');
    await field('Name').fill('sales');
    await field('Effort').selectOption('best');
    await field('Estimator').selectOption('Ridge');
    assert.ok(await field('Effort').isHidden());
    assert.doesNotMatch(await curlOf('Train'), /effort/);
    await field('Estimator').selectOption('');
    await field('Effort').selectOption('quick');
    await field('Target transform').selectOption('log');
    await button('Train').click();
    await shows('How it was chosen');
    assert.match(await page.locator('.listing').innerText(), /Target transform\s+log/);
    const quick = await api('models/sales@1');
    assert.deepEqual([/Blend/.test(quick.estimator), quick.target_transform], [false, 'log']);
    assert.equal(await page.getByRole('columnheader', { name: 'Weight' }).count(), 0);

    await open('train');
    await field('Target').selectOption('sales');
    await field('Name').fill('sales');
    await button('Train').click();
    await heading('sales@2');
    const blend = await api('models/sales@2');
    const weights = await page
      .locator('.card:has-text("How it was chosen") td:first-child')
      .allTextContents();
    assert.deepEqual(
      weights.sort(),
      blend.leaderboard.map(({ weight }) => `${Number((100 * weight).toFixed(1))}%`).sort(),
    );
    await link('Retrain').click();
    await button('Train').click();
    await heading('sales@3');
    assert.deepEqual((await api('models/sales@3')).metrics, blend.metrics);
  },
);

consoleTest(
  'every tab works for a blend, a network, ensembles and text',
  {},
  async ({ page, api, job, open, settled, button }) => {
    const words = ['late parcel broken box', 'great service fast delivery'];
    const rows = rowsOf(120, (index, noise) => [
      `${words[index % 2]} on order number ${index} today`,
      (index % 2) + noise(),
      noise(),
      index % 2 ? 'yes' : 'no',
    ]);
    await api('datasets?name=notes', csv(['note', 'stars', 'wait', 'happy'], rows));
    const numbers = { features: ['stars', 'wait'] };
    for (const [name, request] of Object.entries({
      blend: { features: ['note', 'stars', 'wait'] },
      text: { estimator: 'LogisticRegression', features: ['note'], steps: [{ step: 'TfidfVectorizer' }] },
      network: { ...numbers, estimator: 'MLPClassifier' },
      voting: { ...numbers, estimator: 'VotingClassifier' },
      stacking: { ...numbers, estimator: 'StackingClassifier' },
    })) {
      await job('models', { name, dataset: 'notes', target: 'happy', ...request });
      await open(`models/${name}`);
      for (const tab of await page.locator('.tabs a').allTextContents()) {
        await page.locator(`.tabs a:text-is("${tab}")`).click();
        await page.locator(`.tabs [aria-current]:text-is("${tab}")`).waitFor();
        await settled();
        if (tab === 'Predict')
          await Promise.all([button('Predict').click(), page.locator('.answer').waitFor()]);
        assert.deepEqual(await page.getByRole('alert').allTextContents(), [], `${name}: ${tab}`);
        assert.doesNotMatch(
          await page.locator('main').innerText(),
          /undefined|NaN|\[object/,
          `${name}: ${tab}`,
        );
      }
    }
  },
);

consoleTest(
  'several files are appended to a dataset in turn',
  {},
  async ({ api, open, drop, shows, heading }) => {
    await api('datasets?name=visits', 'plan,minutes\nbasic,12\npro,30\n');
    await open('datasets/visits@1/append');
    await drop({ 'a.csv': 'minutes,plan\n45,team\n', 'b.csv': 'plan,minutes\npro,7\n' });
    await shows('with 4 rows in all');
    await drop({ 'c.csv': 'plan,minutes\nbasic,1\n' });
    await heading('visits@4');
    assert.deepEqual(
      (await api('datasets/visits/rows')).rows.map(([, minutes]) => minutes),
      [12, 30, 45, 7, 1],
    );
  },
);
