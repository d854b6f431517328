// A call as a command for a POSIX shell.
import { headersOf, urlOf } from './api.js';
import { currentToken } from './token.js';
/** @import { Call } from './api.js' */

/** @param {string} text */
function quote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** It names the variable FITD_TOKEN, never the token. @param {Call} call */
export function curlCommand(call) {
  const { method, json, file, saveAs } = call;
  const methodIsImplied = method === 'GET' || json !== undefined || file;
  return [
    `curl --fail-with-body ${methodIsImplied ? '' : `-X ${method} `}${quote(urlOf(call))}`,
    currentToken() && '-H "Authorization: Bearer $FITD_TOKEN"',
    ...Object.entries(headersOf(call)).map(([name, value]) => `-H ${quote(`${name}: ${value}`)}`),
    json !== undefined && `-d ${quote(JSON.stringify(json))}`,
    file && `--data-binary ${quote(`@./${file.name}`)}`,
    saveAs && `-o ${quote(saveAs)}`,
  ]
    .filter(Boolean)
    .join(' \\\n  ');
}
