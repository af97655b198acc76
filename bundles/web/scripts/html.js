// A forgiving HTML parser. It reads each character once, whatever is left unclosed.
import { decode } from "./entities.js";

/** @typedef {{tag: string, attributes: Record<string, string>, children: Node[]}} Element */
/** @typedef {Element | string} Node */

/** Deeper elements give their content to the one above. */
const MAX_DEPTH = 100;

/** The parse stops after so many, which bounds its time and memory. */
const MAX_ELEMENTS = 30_000;

/** @param {string} names */
export const setOf = (names) => new Set(names.split(" "));

const VOID = setOf("area base br col embed hr img input link meta source track wbr");
const RAW = setOf("script style textarea title");
const LISTS = setOf("ul ol menu dl table");
const CELLS = setOf("td th");
/** For each tag: the open elements that it ends, and those at which the search for them stops. @type {Map<string, Set<string>[]>} */
const IMPLIED_ENDS = new Map([
  ["li", [setOf("li"), LISTS]],
  ["dt", [setOf("dt dd"), LISTS]],
  ["dd", [setOf("dt dd"), LISTS]],
  ["tr", [setOf("tr"), setOf("table")]],
  ["td", [CELLS, setOf("tr table")]],
  ["th", [CELLS, setOf("tr table")]],
  ["p", [setOf("p"), setOf("div li td th blockquote")]],
  ["a", [setOf("a"), CELLS]],
]);

/** Reads the tag whose name begins at start. @param {string} html @param {number} start */
function readTag(html, start) {
  let at = start;
  /** Moves past the characters that are among these, or else are not. @param {string} characters @param {boolean} among */
  function take(characters, among) {
    const from = at;
    while (at < html.length && characters.includes(html[at]) === among) at++;
    return html.slice(from, at);
  }
  const tag = take(" \t\n\f/>", false).toLowerCase();
  /** @type {Record<string, string>} */
  const attributes = Object.create(null);
  while ((take(" \t\n\f/", true), at < html.length && html[at] !== ">")) {
    const name = take(" \t\n\f/>=", false).toLowerCase();
    let value = "";
    if (take(" \t\n\f=", true).includes("=")) {
      const quote = html[at];
      if (quote === '"' || quote === "'") {
        const end = indexOrEnd(html, quote, at + 1);
        value = html.slice(at + 1, end);
        at = end + 1;
      } else value = take(" \t\n\f>", false);
    }
    attributes[name] ??= value;
  }
  return { tag, attributes, end: at + 1 };
}

/** @param {string} html @param {string} text @param {number} from */
function indexOrEnd(html, text, from) {
  const index = html.indexOf(text, from);
  return index < 0 ? html.length : index;
}

/** Where the content of a script or the like ends. @param {string} html @param {string} tag @param {number} from */
function endOfRaw(html, tag, from) {
  let at = indexOrEnd(html, "</", from);
  while (at < html.length && html.slice(at + 2, at + 2 + tag.length).toLowerCase() !== tag) at = indexOrEnd(html, "</", at + 2);
  return at;
}

/** `whole` is false if the page has too many elements. @param {string} source */
export function parse(source) {
  const html = source.replaceAll("\r\n", "\n").replaceAll("\r", "\n");
  /** @type {Element[]} */
  const open = [{ tag: "", attributes: {}, children: [] }];
  const add = (/** @type {Node} */ node) => open[open.length - 1].children.push(node);

  /** Ends the innermost open element that matches, and all within it. @param {(tag: string) => boolean} matches @param {Set<string>} [fence] */
  function close(matches, fence) {
    for (let i = open.length - 1; i > 0 && !fence?.has(open[i].tag); i--) {
      if (matches(open[i].tag)) return void (open.length = i);
    }
  }

  for (let at = 0, elements = 0; at < html.length; ) {
    if (elements === MAX_ELEMENTS) return { page: open[0], whole: false };
    const next = html[at] === "<" ? (html[at + 1] ?? "") : "";
    if (next === "!" || next === "?") {
      const end = html.slice(at, at + 4) === "<!--" ? "-->" : ">";
      at = indexOrEnd(html, end, at + 2) + end.length;
    } else if (next === "/") {
      const end = indexOrEnd(html, ">", at);
      const tag = html.slice(at + 2, end).trim().toLowerCase();
      close((other) => other === tag);
      at = end + 1;
    } else if (next.toLowerCase() >= "a" && next.toLowerCase() <= "z") {
      const { tag, attributes, end } = readTag(html, at + 1);
      const implied = IMPLIED_ENDS.get(tag);
      if (implied) close((other) => implied[0].has(other), implied[1]);
      /** @type {Element} */
      const element = { tag, attributes, children: [] };
      add(element);
      elements++;
      at = end;
      if (VOID.has(tag) || (html[end - 2] === "/" && tag !== "a")) continue; // in a link, that slash may end an unquoted URL
      if (RAW.has(tag)) {
        at = endOfRaw(html, tag, end);
        if (tag === "title") element.children.push(decode(html.slice(end, at)));
      } else if (open.length < MAX_DEPTH) open.push(element);
    } else {
      const end = indexOrEnd(html, "<", at + 1);
      add(decode(html.slice(at, end)));
      at = end;
    }
  }
  return { page: open[0], whole: true };
}

/** The outermost elements with one of these tags, in order. @param {Element} within @param {string[]} tags @param {Element[]} [found] */
export function findAll(within, tags, found = []) {
  for (const child of within.children) {
    if (typeof child === "string") continue;
    if (tags.includes(child.tag)) found.push(child);
    else findAll(child, tags, found);
  }
  return found;
}
