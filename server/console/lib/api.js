// Calling the API. A call is plain data, so the same value is sent and is copied as a curl command.
import { askForToken } from '../ui/dialogs.js';
import { faultOf } from './files.js';
import { readJson } from './json.js';
import { encode, leaving } from './route.js';
import { currentToken } from './token.js';

/**
 * @typedef {object} Call
 * @property {'GET' | 'POST' | 'DELETE'} method
 * @property {(string | number)[]} path
 * @property {Query} [query]
 * @property {unknown} [json]
 * @property {File} [file]
 * @property {string} [accept]
 * @property {string} [saveAs] The name of a file for the reply.
 *
 * @typedef {{signal?: AbortSignal, onProgress?: (share: number) => void}} Options
 */
/** @import { Query } from './route.js' */

const NO_ANSWER = -1;

export class ApiError extends Error {
  /** @param {string} message @param {string | null} [field] @param {number} [status] @param {string} [code] */
  constructor(message, field = null, status = 0, code = '') {
    super(message);
    this.field = field;
    this.status = status;
    this.code = code;
  }
}

/** Whether asking again may help: the daemon is restarting or busy, or a proxy cannot reach it. @param {unknown} error */
export function isPassing(error) {
  return error instanceof ApiError && [NO_ANSWER, 502, 503, 504].includes(error.status);
}

/** @param {Call['path']} path Below /v1. @param {Query} [query] @returns {Call} */
export function get(path, query) {
  return { method: 'GET', path: ['v1', ...path], query };
}

/** @param {Call['path']} path Below /v1. @param {Partial<Call>} [rest] @returns {Call} */
export function post(path, rest) {
  return { method: 'POST', path: ['v1', ...path], ...rest };
}

/** Relative to the page, so that fitd may sit under a proxy's prefix. @param {Call} call */
export function urlOf(call) {
  return new URL('.', location.href).href + encode(call.path, call.query);
}

/** All but the token's. @param {Call} call @returns {Record<string, string>} */
export function headersOf({ json, file, accept }) {
  return {
    ...(json !== undefined && { 'Content-Type': 'application/json' }),
    ...(file?.name.endsWith('.gz') && { 'Content-Encoding': 'gzip' }),
    ...(accept && { Accept: accept }),
  };
}

/** fetch() cannot report how far an upload has got.
 * @param {Call} call @param {Record<string, string>} headers @param {Options} options @returns {Promise<Response>} */
function upload(call, headers, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(call.method, urlOf(call));
    request.responseType = 'blob';
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / (event.total || 1));
    request.onload = () => resolve(new Response(request.response, { status: request.status }));
    request.onerror = request.onabort = reject;
    signal?.addEventListener('abort', () => request.abort());
    // Without its type, which the browser guessed from the name; fitd goes by the contents.
    request.send(call.file?.slice());
  });
}

/** @param {Call} call @param {string | null} token @param {Options} options */
async function transmit(call, token, options) {
  const headers = { ...headersOf(call), ...(token && { Authorization: `Bearer ${token}` }) };
  const { signal } = options;
  try {
    if (call.file) return await upload(call, headers, options);
    const body = JSON.stringify(call.json);
    const response = await fetch(urlOf(call), { method: call.method, headers, body, signal });
    // Read here, so that a reply which breaks off counts as no answer.
    return response.status === 204 ? response : new Response(await response.blob(), response);
  } catch {
    signal?.throwIfAborted();
    throw new ApiError('fitd did not answer. Check that it is running, then try again.', null, NO_ANSWER);
  }
}

/** For a refusal with no message, which comes from a proxy. @param {number} status */
function explainStatus(status) {
  const cause = status === 413 ? ' A proxy in front of fitd limits the size of uploads.' : '';
  return `The server answered ${status}.${cause}`;
}

/** Asks for a token until one is accepted or the user gives up. @param {Call} call @param {Options} options */
async function exchange(call, options) {
  const fault = call.file && (await faultOf(call.file));
  if (fault) throw new ApiError(fault);
  for (;;) {
    const token = currentToken();
    const response = await transmit(call, token, options);
    if (response.ok) return response;
    if (response.status === 401 && (token !== currentToken() || (await askForToken(token !== null))))
      continue;
    const body = await response.json().catch(() => ({}));
    throw new ApiError(body.error ?? explainStatus(response.status), body.field, response.status, body.code);
  }
}

/** Gives the reply's JSON, or saves the reply if the call says to. Throws an ApiError.
 * @param {Call} call @param {Options} [options] @returns {Promise<any>} */
export async function send(call, options = {}) {
  // A change goes ahead whether or not its view is still showing.
  const signal = options.signal ?? (call.method === 'GET' ? leaving() : undefined);
  const response = await exchange(call, { ...options, signal });
  if (!call.saveAs) {
    const reply = response.status === 204 ? null : readJson(await response.text());
    signal?.throwIfAborted();
    return reply;
  }
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await response.blob());
  link.download = call.saveAs;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
