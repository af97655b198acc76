export default function (chi) {
  chi.command({ name: "attach", run: async (source, ctx) => String(await ctx.context.attach(JSON.parse(source))) });
}
