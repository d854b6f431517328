// Gives each test a daemon and a browser window of its own, and fails it on any error in the browser's console.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import playwright from 'playwright-core';

/** A daemon that has a token also accepts this one, for reading only. */
export const READ_TOKEN = '91ab07de44c3b6d8e1f29a705f0c2a7e';

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

const locate = (program) =>
  execFileSync('sh', ['-c', `command -v ${program}`])
    .toString()
    .trim();

/** Playwright drives an unpatched Firefox through WebDriver BiDi, under a name that holds only for the pinned version. */
const LAUNCHERS = {
  chromium: () =>
    playwright.chromium.launch({
      executablePath: process.env.CHROMIUM ?? locate('chromium'),
      args: BROWSER_FLAGS,
    }),
  firefox: () =>
    playwright._bidiFirefox.launch({ executablePath: process.env.FIREFOX ?? locate('firefox-esr') }),
};
const browsers = {};
after(() => Promise.all(Object.values(browsers).map(async (browser) => (await browser).close())));

function startDaemon(folder, token, address = '127.0.0.1:0') {
  const daemon = spawn(
    process.env.FITD_BINARY ?? 'build/fitd',
    [
      '--listen',
      address,
      '--data',
      join(folder, 'data'),
      ...(token ? ['--tokens', join(folder, 'tokens')] : []),
    ],
    {
      env: { PATH: process.env.PATH, ...(token && { FITD_TOKEN: token }) },
    },
  );
  let log = '';
  const listening = new Promise((resolve, reject) => {
    for (const stream of [daemon.stdout, daemon.stderr])
      stream.on('data', (text) => {
        const url = /listening on (\S+) /.exec((log += text))?.[1];
        if (url) resolve(url);
      });
    daemon.on('error', reject).on('exit', () => reject(new Error(`fitd exited: ${log}`)));
  });
  return { daemon, listening };
}

/** Chromium logs every refused request, so a test lists the statuses and network errors that it means to provoke. */
function watch(page, refusals) {
  const faults = [];
  page.on('console', (message) => {
    const isExpected = refusals.some((status) =>
      message.text().includes(typeof status === 'number' ? `status of ${status}` : status),
    );
    if (['error', 'warning'].includes(message.type()) && !isExpected)
      faults.push(`${message.text()} (${message.location().url})`);
  });
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'dialog',
    (dialog) => faults.push(`A script opened a dialog: ${dialog.message()}`) && dialog.dismiss(),
  );
  page.on(
    'request',
    (request) =>
      request
        .url()
        .replace(/^blob:/, '')
        .startsWith('http://127.0.0.1:') || faults.push(`Asked for ${request.url()}`),
  );
  return faults;
}

function helpers(page, url, token, folder) {
  /** Calls the API directly: a POST if there is a body. */
  async function api(path, body) {
    const response = await fetch(`${url}/v1/${path}`, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      ...(body !== undefined && {
        method: 'POST',
        body: typeof body === 'string' ? body : JSON.stringify(body),
      }),
    });
    const reply = await response.json();
    assert.ok(response.ok, `${path}: ${reply.error}`);
    return reply;
  }
  async function job(route, request) {
    const ended = await api(`${route}?wait=600`, request);
    assert.equal(ended.status, 'succeeded');
    return ended;
  }
  const settled = () => page.locator('body:has(h1):not(:has(.loading, [aria-busy]))').waitFor();
  const button = (name) => page.getByRole('button', { name, exact: true });
  async function open(address) {
    await page.goto('about:blank');
    await page.goto(`${url}/#/${address}`);
    await settled();
  }
  /** The series of the first chart whose description starts so, and its axes. */
  function chart(description) {
    return page.locator(`canvas[aria-label^="${description}"]`).evaluate((canvas) => {
      const { data, scales } = globalThis.Chart.getChart(canvas);
      const axis = ({ type, min, max, ticks }) => ({
        type,
        min,
        max,
        labels: ticks.map(({ label }) => label),
      });
      const series = data.datasets.map(({ label, data: points, order }) => ({ label, points, order }));
      return { series, x: axis(scales.x), y: axis(scales.y) };
    });
  }
  /** Drops files, given as {name: text}, on the page's drop zone. */
  function drop(files) {
    return page.locator('.drop').evaluate((zone, entries) => {
      const dataTransfer = new DataTransfer();
      for (const [name, text] of entries) dataTransfer.items.add(new File([text], name));
      zone.dispatchEvent(new DragEvent('drop', { dataTransfer }));
    }, Object.entries(files));
  }
  /** The command behind a curl button. */
  async function curlOf(purpose) {
    await button(`Copy as curl: ${purpose}`).click();
    const command = await page.locator('.command').textContent();
    await button('Close').click();
    return command;
  }
  /** Gives the command behind a curl button, and what a shell prints for it. */
  async function runCurl(purpose) {
    await button(`Copy as curl: ${purpose}`).click();
    await button('Copy').click();
    await page.getByText('Copied.').waitFor();
    const command = await page.evaluate(() => navigator.clipboard.readText());
    await button('Close').click();
    const output = execFileSync('sh', ['-c', command], {
      cwd: folder,
      env: { PATH: process.env.PATH, FITD_TOKEN: token },
      stdio: 'pipe',
    });
    return { command, reply: JSON.parse(output) };
  }
  return {
    page,
    url,
    folder,
    api,
    open,
    settled,
    button,
    runCurl,
    curlOf,
    chart,
    drop,
    shows: (text) => page.getByText(text).first().waitFor(),
    link: (name) => page.getByRole('link', { name, exact: true }),
    field: (name) => page.getByLabel(name, { exact: true }),
    heading: (name) => page.getByRole('heading', { name, exact: true }).first().waitFor(),
    job,
  };
}

export function consoleTest(name, { token, refusals = [], browser = 'chromium' }, body) {
  test(name, { timeout: 900_000, skip: !new RegExp(process.env.ONLY ?? '').test(name) }, async () => {
    const folder = await mkdtemp(join(tmpdir(), 'fitd-console-'));
    await writeFile(join(folder, 'tokens'), `read ${READ_TOKEN}\n`);
    let running = startDaemon(folder, token);
    let page;
    const stop = async () => running.daemon.kill() && once(running.daemon, 'exit');
    try {
      const url = await running.listening;
      const start = () => (running = startDaemon(folder, token, new URL(url).host)).listening;
      page = await (
        await (browsers[browser] ??= LAUNCHERS[browser]())
      ).newPage({
        viewport: { width: 1200, height: 800 },
        ...(browser === 'chromium' && {
          locale: 'en-GB',
          permissions: ['clipboard-read', 'clipboard-write'],
        }),
      });
      page.setDefaultTimeout(1000 * (process.env.PATIENCE ?? 60));
      const faults = watch(page, refusals);
      // A fault explains a failure better than the time-out that follows from it.
      await body({ ...helpers(page, url, token, folder), daemon: { stop, start } }).finally(() =>
        assert.deepEqual(faults, []),
      );
    } finally {
      await page?.close();
      await stop();
      await rm(folder, { recursive: true });
    }
  });
}
