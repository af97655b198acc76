export default function (chi) {
  chi.tool({ name: "run", description: "Call a function's source.", run: ({ source, args }, ctx) => (0, eval)(`(${source})`)(ctx, chi, ...args) });
  chi.command({ name: "explain", run: (text) => ({ prompt: `Explain ${text}` }) });
  chi.on("session_end", (_, ctx) => ctx.fs.write("bye.txt", "bye"));
}
