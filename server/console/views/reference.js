// The API reference, drawn from /openapi.json.
import { h } from '../lib/dom.js';
import { jsonSchemaOf, loadOpenApi, nameOf, parameterSchema, resolve } from '../lib/openapi.js';
import { href } from '../lib/route.js';
import { curlButton } from '../ui/actions.js';
import { badge, card, folded, linkButton, page } from '../ui/layout.js';
import { browse } from '../ui/table.js';
/** @import { Call } from '../lib/api.js' */
/** @import { Child } from '../lib/dom.js' */
/** @import { Message, OpenApi, Operation, Schema } from '../lib/openapi.js' */

/** @typedef {{method: string, path: string, operation: Operation}} Route */

/** @type {[string, RegExp][]} A route is in the first that matches. */
const GROUPS = [
  ['Datasets', /^\/v1\/datasets/],
  ['Models', /^\/v1\/(models|estimators|steps|metrics)/],
  ['Analyses and jobs', /^\/v1\//],
  ['Open Inference Protocol', /^\/v2/],
  ['The daemon', /^/],
];

const TENSOR = { inputs: [{ name: 'COLUMN', datatype: 'FP64', shape: [1], data: [1.5] }] };
/** @type {Record<string, object | undefined>} Bodies for the routes whose required keys alone make no working request. */
const EXAMPLES = {
  predict: { rows: [{ COLUMN: 'VALUE' }] },
  transform_dataset: { filter: [{ column: 'COLUMN', op: '==', value: 'VALUE' }] },
  outside_metrics: { actual: [0, 1, 1], predicted: [0, 1, 0] },
  infer: TENSOR,
  infer_version: TENSOR,
};

/** @param {Schema} schema @returns {string} */
function typeOf(schema) {
  const { items, type = 'any' } = schema;
  const options = schema.oneOf ?? schema.anyOf;
  const names =
    schema.enum?.map((value) => JSON.stringify(value)) ??
    options?.map(typeOf) ??
    [type].flat().map((name) => (name === 'array' && items ? `[${typeOf(items)}]` : name));
  return nameOf(schema) ?? [...new Set(names)].join(' | ');
}

/** The objects that a value may be or may list. @param {OpenApi} api @param {Schema} schema @returns {Schema[]} */
function objectsIn(api, schema) {
  const found = resolve(api, schema);
  const inner = found.oneOf ?? found.anyOf ?? (found.items ? [found.items] : []);
  return Object.keys(found.properties ?? {}).length ? [found] : inner.flatMap((part) => objectsIn(api, part));
}

/** @param {OpenApi} api @param {Schema} object @returns {HTMLElement} */
function members(api, { properties = {}, required = [] }) {
  return h(
    'ul',
    { class: 'members' },
    Object.entries(properties).map(([name, member]) =>
      h(
        'li',
        {},
        h(
          'div',
          {},
          h('code', {}, name),
          ' ',
          h(
            'span',
            { class: 'muted' },
            typeOf(member),
            required.includes(name)
              ? ', required'
              : member.default != null && `, by default ${JSON.stringify(member.default)}`,
          ),
        ),
        h('p', {}, member.description ?? resolve(api, member).description),
        nested(api, objectsIn(api, member)),
      ),
    ),
  );
}

/** @param {OpenApi} api @param {Schema[]} objects */
function nested(api, objects) {
  return objects.map((object) =>
    folded(objects.length > 1 ? String(object.properties?.kind?.enum?.[0] ?? 'Members') : 'Members', () =>
      members(api, object),
    ),
  );
}

/** @param {OpenApi} api @param {string} heading @param {Schema | undefined} schema @param {Message} [message] */
function part(api, heading, schema, message) {
  const objects = schema ? objectsIn(api, schema) : [];
  if (!objects.length && !message) return null;
  const types = Object.keys({ ...message?.content, ...message?.['x-other-content'] }).join(', ');
  return h(
    'div',
    {},
    h('h3', {}, heading, ' ', h('span', { class: 'muted' }, types)),
    objects.length === 1 ? members(api, objects[0]) : nested(api, objects),
  );
}

/** With capitals where the user's own values go. @param {OpenApi} api @param {Route} route @returns {Call} */
function example(api, { method, path, operation: { requestBody, operationId } }) {
  const [body] = objectsIn(api, jsonSchemaOf(requestBody) ?? {});
  const json =
    EXAMPLES[operationId] ??
    (body &&
      Object.fromEntries(
        (body.required ?? []).map((key) => [key, body.properties?.[key].enum?.[0] ?? key.toUpperCase()]),
      ));
  return {
    method: /** @type {Call['method']} */ (method),
    path: path
      .slice(1)
      .replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase())
      .split('/'),
    json,
    file: requestBody && !body ? new File([], 'FILE') : undefined,
  };
}

/** @param {OpenApi} api @param {Route} route @param {boolean} isLinked */
function entry(api, route, isLinked) {
  const { method, path, operation } = route;
  const { requestBody, responses, security, operationId } = operation;
  const [code, reply] = Object.entries(responses)[0];
  const summary = [
    badge(method, method === 'GET' ? '' : method === 'POST' ? 'accent' : 'bad'),
    h('code', {}, path),
    h('span', { class: 'muted' }, operation.summary),
  ];
  const details = folded(
    h('span', { class: 'route' }, summary),
    () =>
      h(
        'div',
        { class: 'stack operation' },
        h(
          'div',
          { class: 'toolbar' },
          h(
            'span',
            { class: 'muted' },
            security.length ? `Needs the ${security[0].token} scope.` : 'Needs no token.',
          ),
          h('a', { href: href(['api', operationId]) }, 'Link'),
          curlButton(`${method} ${path}`, () => example(api, route)),
        ),
        ['path', 'query', 'header'].map((place) =>
          part(api, `In the ${place}`, parameterSchema(operation, place)),
        ),
        part(api, 'Body', jsonSchemaOf(requestBody), requestBody),
        part(api, `Reply: ${code}`, jsonSchemaOf(reply), reply),
      ),
    isLinked,
  );
  details.toggleAttribute('data-linked', isLinked);
  return details;
}

/** @param {string} [linked] The id of an operation to open. */
export async function reference(linked) {
  const api = await loadOpenApi();
  const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
  );
  /** @param {Route[]} shown @returns {Child} */
  const render = (shown) =>
    h(
      'div',
      { class: 'stack' },
      GROUPS.map((group) => {
        const own = shown.filter(({ path }) => GROUPS.find(([, pattern]) => pattern.test(path)) === group);
        return (
          own.length > 0 &&
          card(
            { title: group[0] },
            own.map((route) => entry(api, route, route.operation.operationId === linked)),
          )
        );
      }),
    );
  return page(
    {
      title: 'API reference',
      summary: `fitd ${api.info.version}. Every error is {error, code, field}. The console uses nothing but these routes.`,
      actions: linkButton('openapi.json', 'openapi.json'),
    },
    browse(routes, {
      noun: 'routes',
      size: routes.length,
      text: ({ method, path, operation }) => `${method} ${path} ${operation.summary}`,
      render,
    }).element,
  );
}
