// Names and values from a file stay text: in the page, in URLs and in a shell.
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { consoleTest } from './harness.js';
import { csv, rowsOf } from './tables.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const FEATURES = [MARKUP, '__proto__', 'constructor', 'a/b?c#d 100%', `it's "$HOME" \\ \`pwd\``, 'x,y', '..'];
const CLASSES = ['<b>no</b>', '<script>alert(2)</script>'];
const TABLE = csv(
  [...FEATURES, '<i>outcome</i>'],
  rowsOf(120, (index, noise) => [
    (index % 2) + 0.8 * noise(),
    ...FEATURES.slice(1).map(noise),
    CLASSES[index % 2],
  ]),
);

consoleTest(
  'awkward names go through upload, training, ROC and prediction as text',
  {},
  async ({ page, folder, api, open, settled, button, link, field, heading, runCurl }) => {
    async function visit(name, expected) {
      await link(name).click();
      await page.locator(`.tabs [aria-current]:text-is("${name}")`).waitFor();
      await settled();
      assert.ok((await page.locator('main').textContent()).includes(expected), `${name} shows ${expected}`);
      assert.equal(await page.locator('main :is(img, script, b, i)').count(), 0);
    }
    const file = join(folder, "o'dd $names.csv");
    await writeFile(file, TABLE);
    await open('');
    await page.locator('[type=file]').setInputFiles(file);
    await heading('o-dd-names@1');
    for (const name of FEATURES.slice(0, -1)) {
      await link(name).click();
      assert.equal((await runCurl(name)).reply.name, name);
      await page.goBack();
    }
    for (const tab of ['Preview', 'Gaps', 'Correlations', 'Filter and transform', 'Read again', 'Columns'])
      await visit(tab, MARKUP);

    await link('Train a model').click();
    await field('Target').selectOption('<i>outcome</i>');
    await field('Name').fill('odd');
    await field('Estimator').selectOption('RandomForestClassifier');
    await button('Train').click();
    await page.getByRole('img', { name: /^ROC curve/ }).waitFor();
    await visit('Curves', CLASSES[1]);
    for (const tab of ['Features', 'Effects', 'Boundary', 'Tree', 'Predict']) await visit(tab, MARKUP);

    await field(MARKUP).fill('1.5');
    await field('__proto__').fill('0.25');
    await button('Predict').click();
    assert.equal(await page.locator('.answer dd').innerText(), CLASSES[1]);
    const { command, reply } = await runCurl('Predict');
    assert.ok(command.includes('"__proto__":0.25'));
    assert.deepEqual(reply.predictions, [CLASSES[1]]);

    assert.ok((await page.locator('.answer').textContent()).includes(`${MARKUP} = 1.5`));

    await page.locator('[type=file]').setInputFiles(file);
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button('Download predictions').click(),
    ]);
    assert.equal(
      (await readFile(await download.path(), 'utf8')).trim().split('\n').length,
      1 + (await api('datasets/o-dd-names')).rows,
    );
    await visit('Drift', MARKUP);
  },
);
