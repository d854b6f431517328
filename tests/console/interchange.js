// Other libraries' models, and ONNX.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { consoleTest } from './harness.js';
import { csv, rowsOf } from './tables.js';

for (const file of ['lightgbm-words.txt', 'xgboost-words.json'])
  consoleTest(
    `${file} is imported, and every tab works or says what it needs`,
    { refusals: [409] },
    async ({ page, api, open, settled, button, link, field, heading, shows, chart }) => {
      await open('models');
      await page.getByText('Import a model').click();
      await page.locator('[type=file]').setInputFiles(`tests/fixtures/boosters/${file}`);
      const [name] = file.split('.');
      await heading(`${name}@1`);
      await shows('trained elsewhere');
      for (const tab of await page.locator('.tabs a').allTextContents()) {
        await page.locator(`.tabs a:text-is("${tab}")`).click();
        await page.locator(`.tabs [aria-current]:text-is("${tab}")`).waitFor();
        await settled();
        if (tab === 'Predict') await Promise.all([button('Predict').click(), shows('Together they take')]);
        if (tab === 'Curves') await shows('This needs rows');
        assert.doesNotMatch(await page.locator('main').innerText(), /undefined|NaN|\bnull\b|\?\w+=/, tab);
      }
      const { features } = await api(`models/${name}`);
      const rows = rowsOf(40, (index, noise) => [noise(), 'Köln', noise(), 10, index % 2]);
      await api('datasets?name=later', csv([...features, 'fate'], rows));
      await link('Curves').click();
      await field('Rows').selectOption('later@1');
      assert.ok((await chart('ROC curve')).series[0].points.length > 2);
      await link('Models').click();
      await heading('Stored');
    },
  );

consoleTest('a model is exported as ONNX', {}, async ({ page, url, api, job, open, button }) => {
  await api('datasets?sample=wave', '');
  await job('models', { name: 'wave', dataset: 'wave', target: 'y', estimator: 'Ridge' });
  await open('models/wave');
  const [download] = await Promise.all([page.waitForEvent('download'), button('Export ONNX').click()]);
  assert.equal(download.suggestedFilename(), 'wave@1.onnx');
  const exported = await fetch(`${url}/v1/models/wave/export?format=onnx`);
  assert.deepEqual(await readFile(await download.path()), Buffer.from(await exported.arrayBuffer()));
});
