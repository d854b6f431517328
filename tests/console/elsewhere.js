// The main journey behind a reverse proxy, under a path prefix, in Chromium and in Firefox.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { consoleTest } from './harness.js';
import { passengers } from './tables.js';

const token = '5f0c2a7e91ab07de44c3b6d8e1f29a70';

/** Serves the daemon under /ml/NAME/, passing Host on. `strays` gathers what was asked for elsewhere. */
async function startProxy(url) {
  const strays = [];
  const server = createServer((incoming, outgoing) => {
    const path = /^\/ml\/\w+(\/.*)/.exec(incoming.url)?.[1];
    if (!path) return strays.push(incoming.url) && outgoing.writeHead(404).end();
    const { method, headers } = incoming;
    const forwarded = request(url + path, { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    root: `http://127.0.0.1:${server.address().port}/ml`,
    strays,
    stop: () => server.close().closeAllConnections(),
  };
}

for (const browser of ['chromium', 'firefox'])
  consoleTest(
    `the main journey works under a proxy's prefix in ${browser}`,
    { browser, token, refusals: [401] },
    async ({ page, url, folder, settled, button, link, field, heading, shows, chart, curlOf }) => {
      async function visit(tabs) {
        for (const tab of tabs) {
          await link(tab).click();
          await page.locator(`.tabs [aria-current]:text-is("${tab}")`).waitFor();
          await settled();
          assert.deepEqual(await page.getByRole('alert').allTextContents(), [], tab);
        }
      }
      const { root, strays, stop } = await startProxy(url);
      const file = join(folder, 'ship.csv');
      await writeFile(file, passengers());
      await page.goto(`${root}/fitd/`);
      await field('Token').fill(token);
      await button('Continue').click();
      await page.locator('[type=file]').setInputFiles(file);
      await heading('ship@1');
      await visit([
        'Preview',
        'Gaps',
        'Correlations',
        'Filter and transform',
        'Split',
        'Read again',
        'Columns',
      ]);

      await link('Train a model').click();
      await field('Target').selectOption('survived');
      await field('Estimator').selectOption('RandomForestClassifier');
      await page.reload();
      assert.ok((await curlOf('Train')).includes(`'${root}/fitd/v1/models'`));
      await button('Train').click();
      assert.ok((await chart('ROC curve')).series[0].points.length > 2);
      await visit([
        'Overview',
        'Curves',
        'Calibration',
        'Features',
        'Effects',
        'Drift',
        'Live',
        'Boundary',
        'Tree',
        'Versions',
        'Predict',
      ]);
      await button('Predict').click();
      await page.locator('.answer').waitFor();
      await page.locator('[type=file]').setInputFiles(file);
      await shows('400 rows scored');

      await page.goto(`${root}/other/`);
      await heading('This daemon needs a token');
      assert.deepEqual(strays, []);
      stop();
    },
  );
