// Builds elements. A string is only ever text here, which is what keeps documents and names inert.

const handlers = new WeakMap();

/** `tag` may carry classes, as in "a.button". Attributes that are null or false are left out. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  const { style = {}, ...rest } = attributes ?? {};
  const listeners = {};
  for (const [key, value] of Object.entries(rest)) {
    if (key.startsWith("on")) listeners[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(style)) element.style.setProperty(key, value);
  listen(element, listeners);
  element.append(...flat(children));
  return element;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...flat(children));
}

/** Like `fill`, but keeps the elements that are there, so that a live update takes no focus and loses no click. */
export function update(parent, ...children) {
  const fresh = flat(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(fresh.map(keyOf));
  for (const old of [...parent.childNodes]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  fresh.forEach((node, position) => {
    const old = parent.childNodes[position];
    if (old?.nodeName === node.nodeName && keyOf(old) === keyOf(node)) morph(old, node);
    else if (old && !keyOf(old) && !keyOf(node)) old.replaceWith(node);
    else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function morph(old, node) {
  if (old instanceof HTMLImageElement && old.src === node.src) return; // It may have hidden itself on failing.
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (name === "style")
      old.style.cssText = value; // The content security policy forbids the attribute.
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  listen(old, handlers.get(node) ?? {});
  update(old, ...node.childNodes);
}

function listen(element, listeners) {
  for (const key of Object.keys(handlers.get(element) ?? {})) element[key] = null;
  handlers.set(element, listeners);
  Object.assign(element, listeners);
}

const keyOf = (node) => node.dataset?.key;
const flat = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
