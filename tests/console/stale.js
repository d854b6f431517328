// What is on the page keeps up with the daemon and with the user.
import assert from 'node:assert/strict';
import { consoleTest, READ_TOKEN } from './harness.js';
import { csv, rowsOf } from './tables.js';

const token = '5f0c2a7e91ab07de44c3b6d8e1f29a70';
const WAVE = { name: 'wave', dataset: 'wave', target: 'y', estimator: 'Ridge' };

consoleTest(
  'a scope error goes with a better token, and a prediction with its inputs',
  { token, refusals: [401, 403] },
  async ({ page, url, api, job, button, link, field }) => {
    async function enter(text) {
      await field('Token').fill(text);
      await field('Token').press('Enter');
    }
    await api('datasets?sample=wave', '');
    await job('models', WAVE);
    await page.goto(`${url}/#/train?from=wave`);
    await enter(READ_TOKEN);
    await button('Train').click();
    await button('Enter a token').click();
    await enter(token);
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await button('Train').click();

    await link('Predict').click();
    await button('Predict').click();
    await page.locator('.answer').waitFor();
    await field('x').fill('2');
    assert.equal(await page.locator('.answer').count(), 0);
  },
);

consoleTest(
  'a job list that starts empty outlasts a failed poll',
  { refusals: [502] },
  async ({ page, api, job, open, link, shows }) => {
    await open('jobs');
    await page.route('**/v1/jobs?*', (route) => route.fulfill({ status: 502 }));
    await shows('The server answered 502.');
    await api('datasets?sample=wave', '');
    await job('models', WAVE);
    await page.unrouteAll();
    await link('Training #1').waitFor();
    await page.getByRole('alert').waitFor({ state: 'detached' });
  },
);

consoleTest(
  'the training form waits out a restart',
  { refusals: [503, 'net::ERR_'] },
  async ({ page, api, open, button, field, shows, daemon }) => {
    await api(
      'datasets?name=noise',
      csv(
        ['x', 'y'],
        rowsOf(20_000, (_, noise) => [noise(), noise()]),
      ),
    );
    await open('train');
    await field('Estimator').selectOption('SGDRegressor');
    await page.locator('summary:text-is("Parameters")').click();
    await field('max_iter').fill('1e9');
    await field('tol').fill('None');
    await button('Train').click();
    await page.getByRole('progressbar').waitFor();
    await daemon.stop();
    await shows('fitd is not answering');
    await daemon.start();
    await api('jobs/1/cancel', '');
    await shows('cancelled');
    assert.equal(await button('Train').getAttribute('aria-disabled'), null);
  },
);
