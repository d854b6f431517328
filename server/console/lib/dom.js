// Building elements. Strings only ever become text nodes and attribute values, never markup.

/**
 * @typedef {Node | string | number | false | null | undefined | {[index: number]: Child, length: number}} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes
 */

/** Replaces an element's children. Lists are flattened, and false, null and undefined are skipped.
 * @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const content = document.createDocumentFragment();
  /** @param {Child} child */
  function add(child) {
    if (Array.isArray(child)) child.forEach(add);
    else if (child || child === 0) content.append(child instanceof Node ? child : String(child));
  }
  add(children);
  element.replaceChildren(content);
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, ...children);
  return element;
}

/** An HTML element. A function among the attributes, such as `onclick`, becomes a listener.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} [attributes] @param {Child[]} children */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** Sets CSS variables, since the Content-Security-Policy forbids a style attribute.
 * @template {HTMLElement | SVGElement} E @param {E} element @param {Record<string, string | number>} variables */
export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables))
    element.style.setProperty(`--${name}`, String(value));
  return element;
}

/** One of index.html's elements. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

let lastId = 0;

export function uniqueId() {
  return `part-${++lastId}`;
}
