const NAME = "run_script";

const DESCRIPTION = `Run JavaScript that calls your other tools, in loops or in parallel. Use it to filter or combine long results: you get only what it returns or logs.
The code is the body of an async function. \`await tools.NAME(args)\` gives a tool's result as the text that you would get, and throws if the call fails or is denied.
There is nothing else: no imports, files or network, and no state from an earlier script.`;

/** @param {import("chi").Chi} chi */
export default function (chi) {
  chi.tool({
    name: NAME,
    description: DESCRIPTION,
    parameters: { type: "object", required: ["code"], properties: { code: { type: "string" } } },
    async run({ code }, ctx) {
      const tools = (await ctx.tools.list()).map(({ name }) => name).filter((name) => name !== NAME);
      const { value, output, error } = await ctx.tools.script(code, { tools, timeoutMs: ctx.settings.timeout_ms });
      if (error !== null) throw chi.error(`${output}${error}`, { hint: "the calls that it had made by then did run" });
      return output + (typeof value === "string" ? value : (JSON.stringify(value) ?? "")) || "The script returned nothing.";
    },
  });
}
