// Sending files: every one has an outcome that the user gets to see.
import assert from 'node:assert/strict';
import { readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { consoleTest } from './harness.js';
import { passengers } from './tables.js';

const [GOOD, RAGGED] = ['a,b\n1,2\n3,4\n', 'a,b\n1,2\n3,4\n"5,6\n'];

/** Holds back the next upload until the function that it gives is called. */
async function holdUpload(page) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route('**/v1/datasets?name=*', (route) => released.then(() => route.continue()), { times: 1 });
  return release;
}

consoleTest(
  'every dropped file is stored under a name of its own, or its refusal is shown',
  { refusals: [400, 422] },
  async ({ page, api, open, link, heading, drop, shows }) => {
    await api('datasets?sample=wave', '');
    await open('datasets');
    let release = await holdUpload(page);
    await drop({ '销售2024.csv': GOOD, 'ragged.csv': RAGGED });
    await page.getByRole('progressbar').waitFor();
    await drop({ '库存2024.csv': GOOD });
    release();
    await page.getByText('Stored as').nth(1).waitFor();
    await page.locator('.files li', { hasText: 'ragged.csv' }).getByRole('alert').waitFor();
    assert.deepEqual(
      (await api('datasets')).items.map(({ version }) => version),
      [1, 1, 1],
    );
    assert.equal(await page.locator('tbody tr').count(), 3);

    release = await holdUpload(page);
    await drop({ 'late.csv': RAGGED });
    await link('Jobs').click();
    await heading('Jobs');
    release();
    await shows('Sending late.csv failed');
  },
);

for (const browser of ['chromium', 'firefox'])
  consoleTest(
    `a file that was edited on disk is asked for again in ${browser}`,
    { browser, refusals: [400, 422, 'ERR_UPLOAD_FILE_CHANGED'] },
    async ({ page, folder, open, button, heading, shows }) => {
      const file = join(folder, 'edited.csv');
      await writeFile(file, RAGGED);
      await utimes(file, 1e9, 1e9);
      await open('datasets');
      await page.locator('[type=file]').setInputFiles(file);
      await page.getByRole('alert').waitFor();
      await writeFile(file, GOOD);
      await button('Upload').click();
      await shows('edited.csv has changed or moved');
      await page.locator('[type=file]').setInputFiles(file);
      await heading('edited@1');
    },
  );

consoleTest(
  'a scored file keeps its columns, shows its warnings and takes options',
  { refusals: [400, 422] },
  async ({ page, api, job, open, button, field, shows }) => {
    await api('datasets?name=ship', passengers());
    await job('models', {
      name: 'ship',
      dataset: 'ship',
      target: 'survived',
      estimator: 'LogisticRegression',
    });
    await open('models/ship/predict');
    const buffer = Buffer.from('ref,deck,sex,fare\nZoë,1,female,20\n\n007,3,robot,30\n', 'latin1');
    await page.locator('[type=file]').setInputFiles({ name: 'new.csv', mimeType: 'text/csv', buffer });
    await shows('encoding=');
    await page.locator('details:has([data-field=encoding])').evaluate((details) => (details.open = true));
    await field('encoding').fill('windows-1252');
    await button('Score').click();
    await shows('2 rows scored.');
    await page.locator('.notice.warning', { hasText: 'robot' }).waitFor();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button('Download predictions').click(),
    ]);
    assert.equal(download.suggestedFilename(), 'new-predictions.csv');
    assert.match(
      await readFile(await download.path(), 'utf8'),
      /^ref,deck,sex,fare,prediction,.*\s+Zoë,1,female,20,1,.*\s+007,3,robot,30,/,
    );
  },
);
