// Charts and results say what is so, and what they leave out.
import assert from 'node:assert/strict';
import { consoleTest } from './harness.js';
import { csv, passengers, rowsOf, shops } from './tables.js';

consoleTest(
  'no dot hides another class, and a tried row starts at a possible value',
  {},
  async ({ api, job, open, link, field, chart, shows }) => {
    await api('datasets?name=ship', passengers());
    await job('models', {
      name: 'ship',
      dataset: 'ship',
      target: 'survived',
      estimator: 'LogisticRegression',
    });
    await open('models/ship/boundary');
    const { series, x } = await chart('Predictions over');
    const dots = series.flatMap(({ points }) => points);
    assert.equal(new Set(dots.map((dot) => `${dot.x} ${dot.y}`)).size, 100);
    for (const dot of dots) assert.ok(dot.x >= x.min && dot.x <= x.max && Math.round(dot.x) === dot.truth.x);
    await shows('moved a little apart');
    await link('Predict').click();
    assert.equal(await field('deck').inputValue(), '2');
  },
);

consoleTest(
  'latitudes, years and samples of rows are told as they are',
  {},
  async ({ page, api, job, open, link, field, chart, shows }) => {
    const rows = rowsOf(4400, (index, noise) => [
      (40.71 + (index % 51) / 1e4).toFixed(4),
      2000 + (index % 25),
      noise(),
    ]);
    await api('datasets?name=city', csv(['latitude', 'year', 'price'], rows));
    await job('models', { name: 'city', dataset: 'city', target: 'price', estimator: 'Ridge' });
    await open('datasets/city');
    assert.deepEqual((await page.locator('.caption span').allTextContents()).slice(0, 4), [
      '40.71',
      '40.715',
      '2000',
      '2024',
    ]);
    await link('year').click();
    await shows('Upper quartile');
    assert.ok((await chart('Histogram of year')).x.labels.includes('2010'));
    await open('models/city');
    await shows('The dots are 1,000 of the 1,100 rows.');
    await link('Residuals').click();
    await shows('1,000 of the 1,100 rows. The figures');
    await link('Predict').click();
    assert.match(await field('latitude').inputValue(), /^40\.712\d+$/);
    await shows('2000 to 2024');
  },
);

consoleTest(
  'a validation curve has a fitting scale, and marks the best',
  {},
  async ({ api, job, open, chart, shows }) => {
    await api('datasets?name=shops', shops());
    const search = (estimator, grid) =>
      job('analyses', {
        kind: 'search',
        dataset: 'shops',
        target: 'sales',
        features: ['visits'],
        estimator,
        grid,
      });
    const { id, result } = await search('Lasso', { alpha: [0.001, 0.01, 0.1, 1, 10, 1000] });
    await open(`analyses/${id}`);
    const { series, x, y } = await chart('R² against alpha');
    assert.equal(x.type, 'logarithmic');
    assert.deepEqual(series.find(({ label }) => label === 'Best').points, [
      { x: result.best.params.alpha, y: result.best.score },
    ]);
    assert.ok(y.min > 0.5);
    await shows(/Off the scale: .* at 1000\./);
    await open(`analyses/${(await search('Ridge', { alpha: [1000, 0, 0.001, 1] })).id}`);
    assert.deepEqual((await chart('R² against alpha')).x.labels, ['0', '0.001', '1', '1000']);
  },
);

consoleTest(
  'a tree is in real units, with whole splits and explained corrections',
  {},
  async ({ page, api, job, open, shows }) => {
    const towns = Array.from({ length: 12 }, (_, index) => `A town with a long name ${index}`);
    const rows = rowsOf(240, (index) => [
      new Date(Date.UTC(2024, 0, 1 + index)).toISOString().slice(0, 10),
      towns[index % 12],
      100 * (index >= 100) + 10 * (index % 2),
    ]);
    await api('datasets?name=days', csv(['day', 'town', 'y'], rows));
    const request = { dataset: 'days', target: 'y', split: { test_size: 0 } };
    await job('models', {
      ...request,
      name: 'scaled',
      estimator: 'DecisionTreeRegressor',
      steps: [{ step: 'StandardScaler', columns: ['day'] }],
    });
    await job('models', { ...request, name: 'boosted', estimator: 'HistGradientBoostingRegressor' });
    await open('models/scaled/tree');
    await page.locator('.heading', { hasText: 'day ≤ 2024-04-09 12:00' }).waitFor();
    const { nodes } = await api('models/scaled/tree');
    const split = nodes.find(({ feature }) => feature === 'town');
    const listed = await page.locator('.splits').textContent();
    for (const town of split.left_levels ?? split.right_levels) assert.ok(listed.includes(town));
    await open('models/boosted/tree');
    await shows('corrections');
  },
);

consoleTest(
  'results show what was run, and an analysis runs again',
  {},
  async ({ page, api, job, open, button, link, heading, shows }) => {
    await api('datasets?name=shops', shops());
    const data = { dataset: 'shops', target: 'sales' };
    for (const degree of [5, 1])
      await job('models', {
        ...data,
        name: 'curve',
        features: ['visits'],
        estimator: 'Ridge',
        steps: [{ step: 'PolynomialFeatures', params: { degree } }],
      });
    await open('models/curve/versions');
    for (const degree of [5, 1]) await shows(`degree=${degree}`);

    for (const request of [
      {
        kind: 'search',
        ...data,
        estimator: 'Ridge',
        cv: 3,
        grid: { alpha: [0.1, 1], fit_intercept: [true, false] },
      },
      {
        kind: 'regression',
        ...data,
        features: ['visits', 'region'],
        coding: 'effect',
        reference: { region: 'north' },
      },
    ]) {
      const { id } = await job('analyses', request);
      await open(`analyses/${id}`);
      assert.match(await page.locator('.listing').textContent(), /Folds3|Codingeffect/);
      await link('Run again').click();
      await button('Run').click();
      await heading(new RegExp(`#${Number(id) + 1}$`));
      assert.deepEqual((await api(`jobs/${Number(id) + 1}`)).request, (await api(`jobs/${id}`)).request);
    }
    await shows('Effect coding');
  },
);
