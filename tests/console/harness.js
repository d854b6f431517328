// Gives each test a daemon and a browser of its own, and fails it on any error in the browser's console.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';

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

function startDaemon(folder, token) {
  const daemon = spawn(
    process.env.FITD_BINARY ?? 'build/fitd',
    ['--listen', '127.0.0.1:0', '--data', join(folder, 'data')],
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

/** Chromium logs every refused request, so a test lists the statuses that it means to provoke. */
function watch(page, url, refusals) {
  const faults = [];
  page.on('console', (message) => {
    const isExpected = refusals.some((status) => message.text().includes(`status of ${status}`));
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
        .startsWith(url) || faults.push(`Asked for ${request.url()}`),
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
    link: (name) => page.getByRole('link', { name, exact: true }),
    field: (name) => page.getByLabel(name, { exact: true }),
    heading: (name) => page.getByRole('heading', { name, exact: true }).first().waitFor(),
    job,
  };
}

export function consoleTest(name, { token, refusals = [] }, body) {
  test(name, { timeout: 900_000, skip: !name.includes(process.env.ONLY ?? '') }, async () => {
    const folder = await mkdtemp(join(tmpdir(), 'fitd-console-'));
    const { daemon, listening } = startDaemon(folder, token);
    let browser;
    try {
      const url = await listening;
      const executablePath =
        process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
      browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
      const page = await browser.newPage({
        viewport: { width: 1200, height: 800 },
        locale: 'en-GB',
        permissions: ['clipboard-read', 'clipboard-write'],
      });
      page.setDefaultTimeout(60_000);
      const faults = watch(page, url, refusals);
      // A fault explains a failure better than the time-out that follows from it.
      await body(helpers(page, url, token, folder)).finally(() => assert.deepEqual(faults, []));
    } finally {
      await browser?.close();
      if (daemon.kill()) await once(daemon, 'exit');
      await rm(folder, { recursive: true });
    }
  });
}
