// Exports every estimator and every step as ONNX, and compares ONNX Runtime's outputs with the daemon's.
import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { test } from 'node:test';
import ort from 'onnxruntime-node';
import { ask, send } from './daemon.js';

const TOLERANCE = 1e-8;

let state = 1;
const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const pick = (list) => list[Math.floor(random() * list.length)];
const WORDS = ['Good', 'bad', 'très', 'ÉTÉ', 'a', 'x_1', 'not', 'हिन्दी', '42', 'slow,', '(fast)', "it's"];

function makeRow() {
  const [size, colour, shop] = [
    random() * 5,
    pick(['red', 'green', 'Köln', null]),
    Math.floor(random() * 40),
  ];
  const note = Array.from({ length: 4 + random() * 8 }, () => pick(WORDS)).join(' ');
  const day = new Date(Math.round(random() * 4e9 - 1e9) * 1000);
  const signal =
    size + 2 * (colour === 'red') + (shop % 3) + note.includes('Good') + day.getUTCDay() / 3 + random();
  return {
    size: random() < 0.1 ? null : size,
    change: random() < 0.2 ? 0 : random() * 4 - 2,
    count: pick([0, 1, 2, 3, 7]),
    colour,
    shop: `shop ${shop}`,
    kind: pick(['p', 'q']),
    day: random() < 0.05 ? null : day.toISOString(),
    note,
    price: signal + 0.5,
    sold: signal > 5.5,
    grade: signal > 7 ? 'top' : signal > 5.5 ? 'high' : signal > 4 ? 'mid' : 'low',
    stars: Math.min(Math.floor(signal / 3), 2),
  };
}

await ask('/v1/datasets?name=shop', { rows: Array.from({ length: 300 }, makeRow) });

/** New rows, among them gaps where training had none, unseen levels and values out of range. */
const ROWS = [
  ...Array.from({ length: 60 }, makeRow),
  ...[
    { size: null, change: null, count: null, colour: null, shop: null, kind: null, day: null, note: null },
    { colour: 'never seen', shop: 'never seen', kind: 'never seen', count: 5, note: 'nothing known' },
    { shop: 'never seen', size: 40, change: -30, count: 1.5, note: 'not 好 bad\tGOOD' },
    { kind: null, size: 1e-9, change: 1e-9, day: '2000-02-29T23:59:59Z' },
    { size: 1, day: '2100-03-01T00:00:00Z' },
    { size: 0, day: '1904-12-31T12:00:00Z' },
  ].map((awkward) => ({ ...makeRow(), ...awkward })),
];

function tensorOf({ name, type, width = 1 }, rows) {
  const cells = rows.map((row) => row[name]);
  if (type === 'category')
    return new ort.Tensor(
      'string',
      cells.map((cell) => String(cell ?? '')),
      [rows.length, 1],
    );
  const numbers = cells.flatMap((cell) => {
    if (type === 'sparse') return Array.from({ length: width }, (_, j) => cell[j + 1] ?? 0);
    return cell === null ? NaN : type === 'date' ? Date.parse(cell) / 1000 : cell;
  });
  return new ort.Tensor('float64', numbers, [rows.length, width]);
}

async function runOnnx(id, rows) {
  const { inputs } = await ask(`/v1/models/${id}/schema`);
  const file = await (await send(`/v1/models/${id}/export?format=onnx`)).arrayBuffer();
  const session = await ort.InferenceSession.create(file, { intraOpNumThreads: 1, logSeverityLevel: 4 });
  return session.run(Object.fromEntries(inputs.map((input) => [input.name, tensorOf(input, rows)])));
}

function assertClose(tensor, expected) {
  assert.deepEqual(tensor.dims, [expected.length, ...(expected[0].length ? [expected[0].length] : [])]);
  expected.flat().forEach((value, i) => {
    const where = `row ${Math.floor(i / (expected[0].length ?? 1))}: ${tensor.data[i]} is not ${value}`;
    assert.ok(Math.abs(tensor.data[i] - value) <= TOLERANCE * Math.max(1, Math.abs(value)), where);
  });
}

/** Where two classes tie, the last bit of rounding picks the label. */
function isTie(scores) {
  const [first, second] = scores.length ? [...scores].sort((a, b) => b - a) : [scores, 0];
  return first !== second && Math.abs(first - second) < 1e-12;
}

async function assertAgrees(id, rows = ROWS) {
  const [theirs, ours] = [await runOnnx(id, rows), await ask(`/v1/models/${id}/predict`, { rows })];
  if (!ours.classes) return assertClose(theirs.predict, ours.predictions);
  const scores = ours.probabilities ?? ours.scores;
  assertClose(ours.probabilities ? theirs.predict_proba : theirs.decision_function, scores);
  const labels = Array.from(theirs.predict.data, (label) =>
    theirs.predict.type === 'bool' ? Boolean(label) : label,
  );
  const decided = (list) => list.filter((_, i) => !isTie(scores[i])).map(String);
  assert.deepEqual(decided(labels), decided(ours.predictions));
}

const FEATURES = ['size', 'change', 'count', 'colour', 'shop', 'kind'];

async function train(request) {
  const job = await ask('/v1/models?wait=600', {
    dataset: 'shop',
    target: 'price',
    features: FEATURES,
    ...request,
  });
  assert.equal(job.status, 'succeeded', JSON.stringify(job.error));
  return job.result.id;
}

const check = (request) => test(JSON.stringify(request), async () => assertAgrees(await train(request)));

const scaled = [{ step: 'StandardScaler' }];
const VARIANTS = {
  SVC: [
    { probability: true },
    { kernel: 'poly', break_ties: true },
    { kernel: 'linear' },
    { kernel: 'sigmoid' },
  ],
  SGDClassifier: [{ loss: 'log_loss' }, { loss: 'modified_huber' }],
  MLPClassifier: [{ activation: 'tanh', max_iter: 20 }],
  MLPRegressor: [{ activation: 'logistic', hidden_layer_sizes: [5, 4], max_iter: 20 }],
  BernoulliNB: [{ binarize: 0.5 }, { binarize: 1.5 }],
  BaggingClassifier: [{ max_features: 0.5 }, { estimator: { estimator: 'LinearSVC' } }],
  AdaBoostClassifier: [{ estimator: { estimator: 'LogisticRegression' }, n_estimators: 5 }],
  AdaBoostRegressor: [{ estimator: { estimator: 'Ridge' }, n_estimators: 5 }],
  HistGradientBoostingRegressor: [{ loss: 'poisson' }],
  CalibratedClassifierCV: [
    { method: 'isotonic' },
    { method: 'temperature' },
    { method: 'temperature', estimator: { estimator: 'GaussianNB' } },
  ],
  VotingClassifier: [{ voting: 'soft' }, { voting: 'hard' }],
  StackingClassifier: [{ passthrough: true }],
  KNeighborsClassifier: [
    { weights: 'distance', p: 1 },
    { weights: 'distance', metric: 'cosine' },
  ],
  KNeighborsRegressor: [{ weights: 'distance', p: 3 }, { metric: 'chebyshev' }],
};
const NEEDS = {
  MultinomialNB: { features: ['size', 'count', 'colour', 'shop'], steps: [] },
  CategoricalNB: { features: ['count', 'colour', 'shop', 'kind'], steps: [] },
};
for (const { name, task } of (await ask('/v1/estimators')).items)
  for (const target of task === 'regression' ? ['price'] : ['sold', 'grade'])
    for (const params of [{}, ...(VARIANTS[name] ?? [])])
      check({ estimator: name, params, target, steps: scaled, ...NEEDS[name] });

const dates = { features: ['day', 'size'] };
const texts = { features: ['note', 'size'] };
const EVERY_DATE_PART = [
  'year',
  'quarter',
  'month',
  'day',
  'dayofyear',
  'weekday',
  'hour',
  'minute',
  'second',
];
const STEP_CASES = {
  SimpleImputer: [
    {},
    { params: { add_indicator: true, missing_values: 7 }, columns: ['size', 'count'] },
    { params: { strategy: 'constant', fill_value: 'pink' }, columns: ['colour', 'kind'] },
  ],
  MinMaxScaler: [{}, { params: { clip: true, feature_range: [-1, 2] } }],
  PowerTransformer: [{}, { params: { standardize: false } }],
  Log1p: [{ columns: ['size', 'count'] }],
  PolynomialFeatures: [{ params: { degree: 3, include_bias: true } }],
  Cut: [
    { columns: ['size'], params: { bins: [0, 1, 2.5, 4], include_lowest: true } },
    { columns: ['change'], params: { bins: [null, 0, null], into: 'sign' } },
  ],
  OneHotEncoder: [
    {},
    { columns: ['count', 'shop'], params: { drop: 'first', handle_unknown: 'ignore' } },
    { params: { max_categories: 3, handle_unknown: 'infrequent_if_exist' } },
  ],
  OrdinalEncoder: [{}, { params: { handle_unknown: 'use_encoded_value', unknown_value: -1 } }],
  TargetEncoder: [{}, { columns: ['count'] }, { params: { pairs: 3, counts: true, keep_columns: true } }],
  DateParts: [{ ...dates, params: { parts: EVERY_DATE_PART, drop: true } }],
  TfidfVectorizer: [
    texts,
    { ...texts, params: { ngram_range: [1, 2], sublinear_tf: true } },
    { ...texts, params: { ngram_range: [2, 3], norm: 'l1', token_pattern: '\\w+', lowercase: false } },
    { ...texts, params: { binary: true, norm: null, token_pattern: '\\S+', stop_words: ['not'] } },
    { ...texts, params: { vocabulary: ['good', 'not bad', 'bad'] } },
  ],
  CategoryCodes: [{ columns: ['count'] }],
  QuantileTransformer: [{}, { params: { output_distribution: 'normal', n_quantiles: 20 } }],
  PCA: [{ params: { n_components: 2 } }, { params: { whiten: true } }],
  SelectKBest: [{ params: { k: 2 } }],
};
for (const { name } of (await ask('/v1/steps')).items) {
  for (const { features = FEATURES, ...step } of STEP_CASES[name] ?? [{}]) {
    const steps = [{ step: name, ...step }];
    check({ steps, features, estimator: 'Ridge' });
    check({
      steps,
      features,
      estimator: 'RandomForestClassifier',
      params: { n_estimators: 5 },
      target: 'stars',
    });
  }
}

for (const target of ['price', 'sold', 'grade']) {
  check({ target });
  check({ target, features: [...FEATURES, 'day', 'note'] });
}
for (const target_transform of ['log', 'log1p', 'yeo-johnson'])
  check({ estimator: 'Ridge', steps: scaled, target_transform });
for (const positive of [true, false])
  check({ estimator: 'LogisticRegression', target: 'sold', positive, threshold: 0.2 });
check({ estimator: 'SVC', target: 'sold', params: { gamma: 1e-16 }, ...dates });
check({ estimator: 'SVR', params: { gamma: 1 }, ...dates });
check({
  estimator: 'Ridge',
  features: ['price', 'size'],
  target: 'change',
  steps: [{ step: 'PowerTransformer', columns: ['price'], params: { method: 'box-cox' } }],
});
check({ estimator: 'LogisticRegression', target: 'grade', weights: 'stars' }); // the lowest grade has almost no weight

check({
  ...texts,
  estimator: 'Ridge',
  steps: [{ step: 'TfidfVectorizer' }, { step: 'SelectKBest', params: { k: 4 } }],
});

test('a lone row with no words', async () =>
  assertAgrees(await train({ estimator: 'Ridge', ...texts, steps: [{ step: 'TfidfVectorizer' }] }), [
    { note: '', size: 1 },
  ]));

test('a sparse column is an input as wide as it is', async () => {
  const { columns } = await ask('/v1/datasets?name=words', await readFile('tests/fixtures/words.libsvm'));
  const [{ name }, target] = [true, false].map((sparse) =>
    columns.find(({ type }) => (type === 'sparse') === sparse),
  );
  for (const estimator of ['LogisticRegression', 'BernoulliNB', 'SVC', 'DecisionTreeClassifier']) {
    const id = await train({ dataset: 'words', target: target.name, features: [name], estimator });
    await assertAgrees(
      id,
      [{ 1: 2 }, {}, { 2: 1, 5: 3, 11: 1 }].map((cell) => ({ [name]: cell })),
    );
  }
});

test('a row that the daemon refuses fails the run', async () => {
  const strict = await train({
    estimator: 'Ridge',
    features: ['kind'],
    steps: [{ step: 'OneHotEncoder', params: { handle_unknown: 'error' } }],
  });
  await assertAgrees(strict, [{ kind: 'p' }, { kind: 'q' }]);
  await assert.rejects(runOnnx(strict, [{ kind: 'r' }]), /a level is unknown/);
  const logged = await train({ estimator: 'Ridge', features: ['size'], steps: [{ step: 'Log1p' }] });
  await assert.rejects(runOnnx(logged, [{ size: -1 }]), /too low to have a logarithm/);
});

const BOOSTERS = 'tests/fixtures/boosters/';
for (const name of (await readdir(BOOSTERS)).filter((file) => !file.endsWith('.expected'))) {
  test(`${name}, imported`, async () => {
    const { id, features } = await ask('/v1/models/import', await readFile(BOOSTERS + name));
    const { rows } = JSON.parse(await readFile(`${BOOSTERS}${name}.expected`, 'utf8'));
    await assertAgrees(
      id,
      rows.map((row) => Object.fromEntries(features.map((feature, j) => [feature, row[j]]))),
    );
  });
}
