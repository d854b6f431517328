// Starts the daemon on a loopback port, with a data folder of its own, for as long as a test file runs.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';

const folder = await mkdtemp(join(tmpdir(), 'fitd-'));
const daemon = spawn(process.env.FITD_BINARY ?? 'build/fitd', ['--listen', '127.0.0.1:0', '--data', folder], {
  env: { PATH: process.env.PATH },
});
after(async () => {
  daemon.ref();
  daemon.kill();
  await once(daemon, 'exit');
  await rm(folder, { recursive: true });
});

export const url = await new Promise((resolve, reject) => {
  let log = '';
  daemon.stderr.on('data', (text) => {
    const found = /listening on (\S+) /.exec((log += text));
    if (found) resolve(found[1]);
  });
  daemon.on('error', reject).on('exit', () => reject(new Error(`fitd exited: ${log}`)));
});
// So that the file's tests can end, and the hook above then run.
for (const handle of [daemon, daemon.stdin, daemon.stdout, daemon.stderr]) handle.unref();

export async function send(path, body) {
  const isJson = body && Object.getPrototypeOf(body) === Object.prototype;
  const response = await fetch(
    url + path,
    body && { method: 'POST', body: isJson ? JSON.stringify(body) : body },
  );
  if (!response.ok) assert.fail(`${path}: ${await response.text()}`);
  return response;
}

export const ask = async (path, body) => (await send(path, body)).json();
