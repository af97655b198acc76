// Tests written in JavaScript: see suite.go. Each runs as a command, with its ctx.

const tests = [];

export function test(name, run) {
  tests.push({ name, run });
}

function show(value) {
  return JSON.stringify(value, (_, item) => {
    if (item === undefined || typeof item === "bigint" || Number.isNaN(item)) return `<${item}>`;
    if (typeof item !== "object" || item === null) return item;
    return Symbol.iterator in item ? [...item] : Object.fromEntries(Object.entries(item).sort());
  });
}

/** The first line of the stack that is in a test, since the innermost is always here. */
function fail(message, stack) {
  throw new Error(`${stack.match(/[\w.]+(?<!suite)\.js:\d+/)}: ${message}`);
}

/** Compares by value. Any iterable counts as an array. */
export function equal(got, want) {
  if (show(got) !== show(want)) fail(`got ${show(got)}, want ${show(want)}`, new Error().stack);
}

/** Wants action to throw or reject with an error whose "name: message" holds each of texts. */
export async function fails(action, ...texts) {
  const { stack } = new Error();
  let value;
  try {
    value = await action();
  } catch (thrown) {
    const missing = texts.find((text) => !`${thrown.name}: ${thrown.message}`.includes(text));
    return missing === undefined ? thrown : fail(`${show(String(thrown))} lacks ${show(missing)}`, stack);
  }
  fail(`got ${show(value)}, want a failure`, stack);
}

export default function (chi) {
  chi.command({ name: "tests", run: () => tests.map(({ name }) => name).join("\n") });
  chi.command({ name: "test", run: async (index, ctx) => (await tests[index].run(ctx, chi), "passed") });
}
