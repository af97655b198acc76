// Shows values a property a line, with keys in order, so that a diff of two finds what differs.

const MAX_DEPTH = 50;

/** A text of several lines is shown as so many. @param {string} text @param {string} indent */
function showText(text, indent) {
  const lines = text.split("\n").map((line, index, all) => (index < all.length - 1 ? `${line}\n` : line));
  return lines
    .filter((line, index) => line || index === 0)
    .map((line) => JSON.stringify(line))
    .join(` +\n${indent}`);
}

/** @param {object} value @returns {(string | symbol)[]} */
export const ownKeys = (value) => Reflect.ownKeys(value).filter((key) => Object.prototype.propertyIsEnumerable.call(value, key));

/** @param {any} value */
export const isList = (value) => Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));

/** What an object holds beside its properties and items, as text, or "". @param {any} value */
export function innerText(value) {
  if (value instanceof Date) return String(value.toJSON());
  if (value instanceof ArrayBuffer) return String(new Uint8Array(value));
  if (value instanceof DataView) return String(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  const speaksForItself = [Error, RegExp, Number, String, Boolean, URL, URLSearchParams].some((kind) => value instanceof kind);
  return speaksForItself ? String(value) : "";
}

/** @param {any} value @param {unknown[]} [parents] @returns {string} */
export function show(value, parents = []) {
  const indent = "  ".repeat(parents.length);
  if (typeof value === "string") return showText(value, parents.length ? `${indent}  ` : "");
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name}]`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (parents.includes(value)) return "[Circular]";
  if (parents.length >= MAX_DEPTH) return "[…]";

  const inner = (/** @type {unknown} */ item) => show(item, [...parents, value]);
  const list = isList(value);
  const items = list ? Array.from(value, (item, index) => (index in value ? inner(item) : "<empty>")) : [];
  if (value instanceof Set) items.push(...Array.from(value, inner).sort());
  if (value instanceof Map) items.push(...Array.from(value, ([key, item]) => `${inner(key)} => ${inner(item)}`).sort());
  const keys = ownKeys(value).filter((key) => !list || !/^\d+$/.test(String(key)));
  const label = (/** @type {string | symbol} */ key) => (typeof key === "symbol" || /^[\w$]+$/.test(key) ? String(key) : JSON.stringify(key));
  items.push(...keys.map((key) => `${label(key)}: ${inner(value[key])}`).sort());

  const kind = Object.getPrototypeOf(value)?.constructor?.name ?? "[null prototype]";
  const text = innerText(value);
  const head = text ? `${kind}(${JSON.stringify(text)})` : kind === "Object" || kind === "Array" ? "" : kind;
  if (text && items.length === 0) return head;
  const body = items.length ? `\n${items.map((item) => `${indent}  ${item},\n`).join("")}${indent}` : "";
  return `${head && `${head} `}${list ? `[${body}]` : `{${body}}`}`;
}
