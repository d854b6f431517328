import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { shops } from './tables.js';

const token = '5f0c2a7e91ab07de44c3b6d8e1f29a70';

consoleTest(
  'a token is asked for, used, kept out of commands, and forgotten',
  { token, refusals: [401] },
  async ({ page, url, button, field, heading, runCurl }) => {
    async function enter(text) {
      await field('Token').fill(text);
      await field('Token').press('Enter');
    }
    await page.goto(url);
    await button('Cancel').click();
    await button('Enter a token').click();
    await enter('mistaken');
    await page.getByText('That token was not accepted.').waitFor();
    await enter(token);
    await heading('Start with a table');

    const { command, reply } = await runCurl('Load iris');
    assert.ok(!command.includes(token));
    assert.equal(reply.id, 'iris@1');
    await page.reload();
    await page.locator('[type=file]').setInputFiles({
      name: 'shops.csv',
      mimeType: 'application/vnd.ms-excel',
      buffer: Buffer.from(shops()),
    });
    await heading('shops@1');
    assert.ok(!page.url().includes(token));

    await button('Forget token').click();
    await heading('This daemon needs a token');
    assert.equal(await page.getByText('shops@1').count(), 0);
  },
);
