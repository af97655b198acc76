const MAX_LENGTH = 64;

/** @typedef {{server: string, tool: string}} Origin */

/** FNV-1a, as 8 hex digits. @param {string} text */
function hash(text) {
  let sum = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 0x01000193);
  return (sum >>> 0).toString(16).padStart(8, "0");
}

/** @param {Origin} origin */
const spelled = ({ server, tool }) => `mcp_${server}_${tool}`;

/** @param {Origin} origin */
const valid = (origin) => spelled(origin).replace(/[^\w-]/gu, "_");

/**
 * Names each tool mcp_SERVER_TOOL, whatever order they come in. A name that is too long or taken ends in a hash.
 * Rules and approvals go by name, so server a cannot take mcp_a_b_c from server a_b, nor get.user from get_user.
 * @template {Origin} T
 * @param {T[]} origins
 */
export function nameAll(origins) {
  const ranked = origins.map((origin) => ({ origin, name: valid(origin), exact: spelled(origin) }));
  ranked.sort(
    (a, b) =>
      b.origin.server.length - a.origin.server.length || Number(b.name === b.exact) - Number(a.name === a.exact) || (a.exact < b.exact ? -1 : 1),
  );
  /** @type {Map<string, T>} */
  const named = new Map();
  for (const { origin, name } of ranked) {
    let free = name;
    for (let salt = 0; free.length > MAX_LENGTH || named.has(free); salt++) {
      free = `${name.slice(0, MAX_LENGTH - 9)}_${hash(JSON.stringify([origin.server, origin.tool, salt]))}`;
    }
    named.set(free, origin);
  }
  return named;
}
