// Size must not reach the page: what is counted here is elements and requests, not time.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { csv, rowsOf } from './tables.js';

const SIZE = 1000;
const MOST_ELEMENTS = 2500;
const MOST_REQUESTS = 15;

consoleTest(
  'a thousand columns and a thousand models make small pages',
  {},
  async ({ page, api, job, open, field, link }) => {
    const names = Array.from({ length: SIZE }, (_, index) => `column ${index}`);
    await api(
      'datasets?name=wide',
      csv(
        names,
        rowsOf(50, (_, noise) => names.map(noise)),
      ),
    );
    await api('datasets?sample=wave', '');
    await job('models', { name: 'wide', dataset: 'wide', target: names.at(-1), estimator: 'Ridge' });
    for (let done = 0; done < SIZE; done += 20)
      await Promise.all(
        Array.from({ length: 20 }, () =>
          job('models', { name: 'many', dataset: 'wave', target: 'y', estimator: 'Ridge' }),
        ),
      );

    let requests = 0;
    page.on('request', (request) => (requests += request.url().includes('/v1/')));
    for (const address of [
      'datasets/wide',
      'datasets/wide/rows',
      'datasets/wide/correlations',
      'datasets/wide/gaps',
      'datasets/wide/read',
      'train?dataset=wide',
      'models/wide',
      'models/wide/features',
      'models/wide/boundary',
      'models/wide/predict',
      'models/many/versions',
      'jobs',
      'models',
    ]) {
      requests = 0;
      await open(address);
      const elements = await page.locator('main *').count();
      assert.ok(
        elements <= MOST_ELEMENTS && requests <= MOST_REQUESTS,
        `${address}: ${elements} elements, ${requests} requests`,
      );
    }
    await field('Filter models').fill('wide');
    await link('wide@1').first().click();
    await page.getByText('999 features').waitFor();
  },
);
