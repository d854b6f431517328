// Generates types from the daemon's OpenAPI document, then compiles and runs routes.ts and the manual's example.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { ask, url } from './daemon.js';

const MODULES = resolve('tests/clients/node_modules');

test('a generated client compiles under --strict, and works', async (t) => {
  const folder = await mkdtemp(join(tmpdir(), 'fitd-client-'));
  t.after(() => rm(folder, { recursive: true }));
  const write = (name, text) => writeFile(join(folder, name), text.replaceAll('http://localhost:8080', url));
  const run = (program, ...args) =>
    promisify(execFile)(program, args, { cwd: folder }).catch(({ stdout, stderr }) =>
      assert.fail(stdout + stderr),
    );

  const document = await ask('/openapi.json');
  assert.ok(document.paths['/v1/models/{ref}/predict'].post.responses[200].headers['X-Fitd-Model']);
  await symlink(MODULES, join(folder, 'node_modules'));
  await write('package.json', '{"type": "module"}');
  await write('openapi.json', JSON.stringify(document));
  await write('routes.ts', await readFile('tests/clients/routes.ts', 'utf8'));
  await write('manual.ts', /```ts\n(.*?)```/s.exec(await readFile('docs/interchange.md', 'utf8'))[1]);
  await run(`${MODULES}/.bin/openapi-typescript`, 'openapi.json', '-o', 'fitd.d.ts');
  await run(
    `${MODULES}/.bin/tsc`,
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    'routes.ts',
    'manual.ts',
  );

  await run(process.execPath, 'routes.js');
  await ask('/v1/datasets?name=iris', await readFile('core/data/samples/iris.csv'));
  assert.match((await run(process.execPath, 'manual.js')).stdout, /^(1|0\.9\d*)\n\[ 'setosa' \] \[ ?\s*0\.9/);
});
