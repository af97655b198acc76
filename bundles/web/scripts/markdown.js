// A page as Markdown for a model to read: its content, without menus, scripts and what is hidden.
import { decode } from "./entities.js";
import { findAll, parse, setOf } from "./html.js";

/** @typedef {import("./html.js").Element} Element */
/** @typedef {import("./html.js").Node} Node */

const DROPPED = setOf("script style title template svg canvas iframe object nav dialog select textarea button");
const BLOCKS = setOf(
  "address article aside body caption center dd details div dl dt fieldset figcaption figure footer form header li main p section summary td th tr",
);

/** @param {Element} element */
const isDropped = ({ tag, attributes }) =>
  DROPPED.has(tag) ||
  (attributes.hidden !== undefined && attributes.hidden !== "until-found") ||
  attributes["aria-hidden"] === "true" ||
  attributes.role === "navigation" ||
  (attributes.style !== undefined && /display:\s*none|visibility:\s*hidden/i.test(attributes.style));

/** @param {string} text */
const oneLine = (text) => (text.trim() === "" ? text && " " : text.replace(/\s{2,}|[^\S ]/g, " ")); // few matches, since each is slow

/** The text as it is written, for code. @param {Node} node @returns {string} */
function verbatim(node) {
  if (typeof node === "string") return node;
  if (node.tag === "br") return "\n";
  const text = isDropped(node) ? "" : node.children.map(verbatim).join("");
  return node.tag === "div" && text !== "" && !text.endsWith("\n") ? `${text}\n` : text;
}

/** More backticks than code has in a row. @param {string} code @param {number} least */
const fenceFor = (code, least) => "`".repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Puts marks around text, and leaves its outer spaces outside them. @param {string} before @param {string} text @param {string} after */
function enclose(before, text, after) {
  const core = text.trim();
  return core ? `${text.startsWith(" ") ? " " : ""}${before}${core}${after}${text.endsWith(" ") ? " " : ""}` : text;
}

/** What an element becomes: text for the running paragraph, or blocks of its own. @typedef {string | string[]} Piece */

class Converter {
  /** @param {string} base */
  constructor(base) {
    this.base = base;
  }

  /** @param {Node[]} nodes @returns {Piece} */
  all(nodes) {
    /** @type {string[]} */
    const blocks = [];
    /** @type {string[]} */
    let words = [];
    let hasBlocks = false;
    function endParagraph() {
      if (words.length === 0) return;
      const lines = words.join("").split("\n");
      blocks.push(lines.map((line) => oneLine(line).trim()).join("\n").trim());
      words = [];
    }
    for (const node of nodes) {
      const piece = typeof node === "string" ? oneLine(node) : isDropped(node) ? "" : this.element(node);
      if (typeof piece === "string") {
        words.push(piece);
        continue;
      }
      hasBlocks = true;
      endParagraph();
      for (const block of piece) blocks.push(block);
    }
    if (!hasBlocks) return words.join("");
    endParagraph();
    return blocks.filter(Boolean);
  }

  /** @param {Element} element */
  blocks(element) {
    return /** @type {string[]} */ (this.all([...element.children, { tag: "p", attributes: {}, children: [] }]));
  }

  /** @param {Element} element */
  line(element) {
    return oneLine([this.all(element.children)].flat().join(" "));
  }

  /** @param {Element} element @returns {Piece} */
  element(element) {
    const { tag, attributes, children } = element;
    switch (tag) {
      case "h1": case "h2": case "h3": case "h4": case "h5": case "h6":
        return [enclose(`${"#".repeat(Number(tag[1]))} `, this.line(element).trim(), "")];
      case "b": case "strong":
        return this.marked("**", element);
      case "i": case "em":
        return this.marked("*", element);
      case "s": case "del":
        return this.marked("~~", element);
      case "sup":
        return enclose("^", this.line(element), "");
      case "code": case "kbd": case "samp": case "tt": {
        if (findAll(element, ["pre"]).length > 0) return this.all(children);
        const code = oneLine(verbatim(element));
        const [fence, pad] = [fenceFor(code, 1), code.includes("`") ? " " : ""];
        return enclose(fence + pad, code, pad + fence);
      }
      case "pre": {
        const code = verbatim(element).replace(/^\n+/, "").trimEnd();
        const classes = `${attributes.class} ${findAll(element, ["code"])[0]?.attributes.class}`;
        const fence = fenceFor(code, 3);
        return [code && `${fence}${/\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? ""}\n${code}\n${fence}`];
      }
      case "a": {
        const url = this.resolve(attributes.href);
        if (url) return enclose("[", this.line(element), `](${url})`);
        const content = this.all(children);
        return content === "¶" || content === "#" ? "" : content; // the mark beside a heading
      }
      case "img": {
        const [alt, url] = [oneLine(decode(attributes.alt ?? "")).trim(), this.resolve(attributes.src)];
        return alt && url ? `![${alt}](${url})` : alt;
      }
      case "input":
        return attributes.type === "checkbox" && attributes.disabled !== undefined ? `[${attributes.checked === undefined ? " " : "x"}] ` : "";
      case "br":
        return "\n";
      case "hr":
        return ["---"];
      case "blockquote":
        return [enclose("> ", this.blocks(element).join("\n\n").replaceAll("\n", "\n> "), "")];
      case "ul": case "ol": case "menu":
        return [this.list(element)];
      case "table":
        return this.table(element);
    }
    return !BLOCKS.has(tag) ? this.all(children) : children.length > 0 ? this.blocks(element) : [];
  }

  /** @param {string} mark @param {Element} element */
  marked(mark, element) {
    const content = this.all(element.children);
    return typeof content === "string" ? enclose(mark, content, mark) : content;
  }

  /** Gives "" for a link that leads to no other page. @param {string | undefined} reference */
  resolve(reference) {
    if (!reference || reference.startsWith("#")) return "";
    try {
      const { href } = new URL(decode(reference), this.base);
      return /^(https?|mailto):/.test(href) ? href.replaceAll("(", "%28").replaceAll(")", "%29") : "";
    } catch {
      return "";
    }
  }

  /** @param {Element} list */
  list({ tag, attributes, children }) {
    let number = parseInt(attributes.start ?? "1") || 0;
    const items = [];
    for (const child of children) {
      const text = [this.all([child])].flat().join("\n").trim();
      const isItem = typeof child !== "string" && child.tag === "li";
      const marker = !isItem ? "  " : tag === "ol" ? `${number++}. ` : "- ";
      if (text) items.push(marker + text.replaceAll("\n", `\n${" ".repeat(marker.length)}`));
    }
    return items.join("\n");
  }

  /** A table that holds tables or code, or has one row or column, lays out the page, and gives its cells in turn. @param {Element} table */
  table(table) {
    const rows = findAll(table, ["tr"]).filter((row) => !isDropped(row)).map((row) => findAll(row, ["td", "th"]));
    if (rows.length < 2 || rows.every((row) => row.length < 2) || findAll(table, ["table", "pre"]).length > 0) return this.blocks(table);
    const cells = rows.map((row) =>
      row.flatMap((cell) => {
        const span = Math.min(Math.max(parseInt(cell.attributes.colspan) || 1, 1), 20);
        return [isDropped(cell) ? "" : this.line(cell).trim().replaceAll("|", "\\|"), ...Array(span - 1).fill("")];
      }),
    );
    const width = cells.reduce((most, row) => Math.max(most, row.length), 0);
    cells.splice(0, 1, Array.from({ length: width }, (_, i) => cells[0][i] ?? ""), Array(width).fill("---"));
    return [...findAll(table, ["caption"]).map((caption) => this.line(caption).trim()), cells.map((row) => `| ${row.join(" | ")} |`).join("\n")];
  }
}

/** Gives "" for a page without text. @param {string} html @param {string} url where the page is, for its relative links */
export function toMarkdown(html, url) {
  const { page, whole } = parse(html);
  const converter = new Converter(url);
  converter.base = converter.resolve(findAll(page, ["base"])[0]?.attributes.href) || url;
  const main = converter.blocks({ ...page, children: findAll(page, ["main"]) });
  const blocks = main.length > 0 ? main : converter.blocks(page);
  const title = oneLine(String(findAll(page, ["title", "svg"]).find(({ tag }) => tag === "title")?.children[0] ?? "")).trim();
  if (title && blocks.length > 0 && !blocks.some((block) => block.startsWith("# "))) blocks.unshift(`# ${title}`);
  if (!whole) blocks.push("[The page has too many elements, so the rest was not read.]");
  return blocks.join("\n\n");
}
