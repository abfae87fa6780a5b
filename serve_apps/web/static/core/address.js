// Every view has an address after the #: the corpus, a path within it, and a query.

export function current() {
  const [path, query] = location.hash.slice(2).split(/\?(.*)/);
  const [corpus, ...parts] = path.split("/").filter(Boolean).map(decoded);
  return { corpus, parts, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function address(corpus, parts = [], query = {}) {
  return `#/${[corpus, ...parts].map(encodeURIComponent).join("/")}${queryString(query)}`;
}

export const documentAddress = (corpus, id, query) => address(corpus, ["documents", id], query);
export const pageAddress = (corpus, id, page, query) => address(corpus, ["documents", id, "pages", page], query);

/** Records a change that the view has already made, without drawing it again. */
export function amend(changes) {
  const { corpus, parts, query } = current();
  history.replaceState(null, "", address(corpus, parts, { ...query, ...changes }));
}

export function go(target) {
  if (location.hash === target) dispatchEvent(new HashChangeEvent("hashchange", { oldURL: location.href }));
  else location.hash = target;
}

export function queryString(query) {
  const pairs = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const offsetIn = (query) => Math.max(Number.parseInt(query.offset, 10) || 0, 0);

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
