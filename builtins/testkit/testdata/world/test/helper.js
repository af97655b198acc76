/** Runs body inside the bundle, with its ctx and chi, and gives the result as text. */
export const inside = async (bundle, body, ...args) => (await bundle.tool("run", { source: String(body), args })).result;
