// Preparing a table: its gaps, filters, steps, splits, and reading its file again.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { shops } from './tables.js';

consoleTest(
  'a table is filtered, transformed, split and trained on',
  { refusals: [422] },
  async ({ page, api, open, button, link, field, heading, shows }) => {
    await api('datasets?name=shops', shops());
    await open('datasets/shops/gaps');
    assert.match(await page.locator('.bars li').first().textContent(), /^staff18 rows · 6%$/);

    await link('Filter and transform').click();
    for (const [row, [column, test, value]] of [
      ['region', 'is one of', 'north, south'],
      ['staff', 'is not missing'],
      ['adverts', 'is above', 'many'],
    ].entries()) {
      await field('Column').nth(row).selectOption(column);
      await field('Test').nth(row).selectOption({ label: test });
      if (value) await field('Value').nth(row).fill(value);
      await button('Add condition').click();
    }
    await field('Step to add').selectOption('OneHotEncoder');
    await button('Make dataset').click();
    await page.locator('[data-field="filter[2].value"] .field-error').waitFor();
    await field('Value').nth(2).fill('.5e1');
    await page.reload();
    await button('Make dataset').click();
    await heading('shops-prepared@1');
    const { rows } = await api('datasets/shops/rows?limit=300');
    const kept = rows.filter(
      ([adverts, , region, , staff]) => adverts > 5 && /north|south/.test(region) && staff !== null,
    );
    const made = await api('datasets/shops-prepared');
    assert.equal(made.rows, kept.length);
    assert.ok(made.columns.some(({ name }) => name === 'region_north'));

    await link('Split').click();
    await field('test_size').fill('100%');
    await button('Split').click();
    await page.locator('[data-field=test_size] .field-error').waitFor();
    await field('test_size').fill('20%');
    await button('Split').click();
    await shows(`shops-prepared-test@1 (${Math.ceil(kept.length / 5)} rows)`);
    await link('Train on these').click();
    await field('Target').selectOption('sales');
    await field('Name').fill('halves');
    await field('Estimator').selectOption('Ridge');
    await button('Train').click();
    await heading('halves@1');
    assert.equal((await api('models/halves')).split.test_dataset, 'shops-prepared-test@1');
  },
);

consoleTest(
  'a file is read again with other types, and the options it had',
  {},
  async ({ page, api, open, button, link, field, heading, drop, curlOf, shows }) => {
    const file = { 'sites.csv': 'Sites\nzip,size,kind\n1001,-99,a\n1002,5,b\n1003,7,a\n' };
    const columnsOf = async (id) =>
      (await api(`datasets/${id}`)).columns.map(({ type, missing }) => [type, missing]);
    await open('datasets');
    await page.getByText('Name and options').click();
    await field('na').fill('-99');
    await drop(file);
    await heading('sites@1');
    assert.match(await curlOf('The upload'), /na=-99[^]*@\.\/sites\.csv/);
    await link('read the file again').click();
    await field('zip').selectOption('category');
    await button('Read again').click();
    await heading('sites@2');
    assert.deepEqual(await columnsOf('sites@2'), [
      ['category', 0],
      ['number', 1],
      ['category', 0],
    ]);

    await page.reload();
    await link('Read again').click();
    await shows('Drop sites.csv here');
    await field('size').selectOption('category');
    await drop(file);
    await heading('sites@3');
    assert.deepEqual(await columnsOf('sites@3'), [
      ['category', 0],
      ['category', 1],
      ['category', 0],
    ]);
  },
);
