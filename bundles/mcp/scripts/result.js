/** @param {string} kind @param {string | undefined} mimeType @param {string} [base64] */
function omitted(kind, mimeType, base64 = "") {
  const bytes = Math.floor((base64.length * 3) / 4) - (base64.endsWith("==") ? 2 : base64.endsWith("=") ? 1 : 0);
  return `[${kind} not shown: ${mimeType ?? "unknown type"}, ${bytes} bytes]`;
}

/** @param {import("chi").McpContent} part */
function describe(part) {
  switch (part.type) {
    case "text":
      return part.text;
    case "image":
    case "audio":
      return omitted(part.type, part.mimeType, part.data);
    case "resource_link":
      return `[link to resource ${part.uri}: ${[part.name, part.description].filter(Boolean).join(", ")}]`;
    case "resource": {
      const { uri, mimeType, text = "", blob } = part.resource ?? {};
      return blob ? omitted(`resource ${uri}`, mimeType, blob) : `[resource ${uri}]\n${text}`;
    }
    default:
      return "[content of an unknown type not shown]";
  }
}

/** @param {string} _ @param {any} value */
const sortedKeys = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Whether text is the same value as JSON, as servers send it for older clients. @param {string} text @param {unknown} value */
function repeats(text, value) {
  try {
    return JSON.stringify(JSON.parse(text), sortedKeys) === JSON.stringify(value, sortedKeys);
  } catch {
    return false;
  }
}

/** A tool's result as text for the model. @param {import("chi").McpResult} result */
export function render({ content, structuredContent }) {
  const parts = content.map(describe);
  if (structuredContent !== undefined && !parts.some((text) => repeats(text, structuredContent))) parts.push(JSON.stringify(structuredContent));
  return parts.join("\n") || "[no content]";
}
