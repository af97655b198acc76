// A tool whose parameters are a Standard Schema, such as zod's.
(function (/** @type {Host} */ host) {
  /** @param {{message: string, path?: any[]}} issue */
  function describe({ message, path }) {
    const place = (path ?? []).map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return place ? `${place}: ${message}` : message;
  }

  return {
    /** @param {any} standard the schema's ~standard */
    toJSONSchema(standard) {
      const { $schema: _, ...schema } = standard.jsonSchema.input({ target: "draft-2020-12" });
      return schema;
    },
    /** Gives `run` the schema's output, with its defaults, refinements and transforms applied. @param {any} standard @param {Function} run */
    validating: (standard, run) =>
      /** @this {unknown} @param {unknown} args @param {unknown} ctx */
      async function (args, ctx) {
        const { value, issues } = await standard.validate(args);
        if (issues) throw host.reportedError(`the arguments are not valid: ${issues.map(describe).join("; ")}`);
        return run.call(this, value, ctx);
      },
  };
});
