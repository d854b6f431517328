// More of the API through the generated types. Each @ts-expect-error shows that a type is not just `any`.
import assert from 'node:assert/strict';
import createClient from 'openapi-fetch';
import type { paths } from './fitd.js';

const fitd = createClient<paths>({ baseUrl: 'http://localhost:8080' });

const rows = Array.from({ length: 40 }, (_, x) => ({ x, shop: x % 2 ? 'a' : 'b', y: 2 * x + (x % 2) }));
const uploaded = await fitd.POST('/v1/datasets', { params: { query: { name: 'line' } }, body: rows });
assert.equal(uploaded.data?.columns[1].type, 'category');

const trained = await fitd.POST('/v1/models', {
  params: { query: { wait: 60 } },
  body: {
    name: 'line',
    dataset: 'line',
    target: 'y',
    estimator: 'Ridge',
    params: { alpha: 1e-9 },
    steps: [{ step: 'StandardScaler', params: { with_mean: false } }, { step: 'OneHotEncoder' }],
    split: { test_size: 0.2 },
  },
});
const r2: number | null | undefined = trained.data?.result?.metrics.test?.r2;
assert.ok(r2 && r2 > 0.999);
assert.equal(trained.data?.result?.params.alpha, 1e-9);

const line = { path: { ref: 'line' } };
const predicted = await fitd.POST('/v1/models/{ref}/predict', {
  params: line,
  body: { rows: [{ x: 3, shop: 'a' }] },
});
assert.equal(Math.round(Number(predicted.data?.predictions[0])), 7);
assert.equal(predicted.response.headers.get('X-Fitd-Model'), 'line@1');

const validated = await fitd.POST('/v1/analyses', {
  params: { query: { wait: 60 } },
  body: { kind: 'cross_validation', dataset: 'line', target: 'y', estimator: 'Ridge', params: { alpha: 2 } },
});
assert.equal(validated.data?.status, 'succeeded');

const listed = await fitd.GET('/v1/datasets/{ref}/rows', { params: { ...line, query: { limit: 2 } } });
assert.equal(listed.data?.rows.length, 2);

const missing = await fitd.GET('/v1/models/{ref}', { params: { path: { ref: 'nothing' } } });
assert.equal(missing.error?.code, 'not_found');

export async function mistakes() {
  // @ts-expect-error A training needs a target.
  await fitd.POST('/v1/models', { body: { dataset: 'line' } });
  // @ts-expect-error There is no such estimator.
  await fitd.POST('/v1/models', { body: { dataset: 'line', target: 'y', estimator: 'Rigid' } });
  // @ts-expect-error Rows are a list.
  await fitd.POST('/v1/models/{ref}/predict', { params: line, body: { rows: 3 } });
  // @ts-expect-error The reply has no such member.
  return predicted.data?.chances;
}
