// Everything on a page is made here, from elements and text nodes. No string is ever parsed as markup.

// h("a.button.primary", {href}, "text", node, [more]) makes an element. The attributes are
// optional, and attributes or children that are null, undefined or false are left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

const present = (value) => value !== null && value !== undefined && value !== false;

// An override would show a person other text than an agent reads, so it is spelt out, as are control characters.
const CONTROLS = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const spell = (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
const legible = (child) => (typeof child === "string" ? child.replace(CONTROLS, spell) : child);

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes).filter(([, value]) => present(value))) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length > 0) element.classList.add(...classes);
  element.append(...rest.flat(Infinity).filter(present).map(legible));
  return element;
}
