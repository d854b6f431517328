// Reading /openapi.json, from which forms and the reference are drawn.
import { send } from './api.js';
/** @import { Parameter } from './types.js' */

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {unknown[]} [enum]
 * @property {Schema} [then] Where text is one of several types, the words that it may be.
 * @property {unknown} [default]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 *
 * @typedef {{content?: Record<string, {schema?: Schema}>, 'x-other-content'?: object, description?: string}} Message
 *
 * @typedef {object} Operation
 * @property {string} operationId
 * @property {string} summary
 * @property {{token: string[]}[]} security
 * @property {{name: string, in: string, required: boolean, description?: string, schema: Schema}[]} parameters
 * @property {Message} [requestBody]
 * @property {Record<string, Message>} responses
 *
 * @typedef {object} OpenApi
 * @property {{version: string}} info
 * @property {Record<string, Record<string, Operation>>} paths
 * @property {{schemas: Record<string, Schema>}} components
 */

/** @type {OpenApi | undefined} */
let loaded;

/** @returns {Promise<OpenApi>} */
export async function loadOpenApi() {
  return (loaded ??= await send({ method: 'GET', path: ['openapi.json'] }));
}

/** @param {Schema} schema */
export function nameOf(schema) {
  return schema.$ref?.split('/').pop();
}

/** @param {OpenApi} api @param {Schema} schema */
export function resolve(api, schema) {
  return api.components.schemas[nameOf(schema) ?? ''] ?? schema;
}

/** @param {Message | undefined} message */
export function jsonSchemaOf(message) {
  return message?.content?.['application/json']?.schema;
}

/** An operation's parameters in one place, as the schema of an object.
 * @param {Operation} operation @param {string} place @returns {Schema} */
export function parameterSchema(operation, place) {
  const found = operation.parameters.filter((parameter) => parameter.in === place);
  return {
    properties: Object.fromEntries(
      found.map(({ name, schema, description }) => [name, { ...schema, description }]),
    ),
    required: found.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** An object's properties, in the form that /v1/estimators gives parameters.
 * @param {Schema} schema @returns {Parameter[]} */
export function parametersOf({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, property]) => ({
    name,
    type: [property.type ?? []].flat(),
    default: property.default,
    choices: (property.then ?? property).enum?.filter((choice) => typeof choice === 'string'),
    required: required.includes(name),
    description: property.description,
  }));
}

/** What may be POSTed to a route. @param {string} path As /openapi.json writes it. */
export async function inputsOf(path) {
  const operation = (await loadOpenApi()).paths[path].post;
  return {
    query: parametersOf(parameterSchema(operation, 'query')),
    body: jsonSchemaOf(operation.requestBody) ?? {},
  };
}
