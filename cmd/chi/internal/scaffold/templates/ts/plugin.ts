import type { Chi, Context } from "chi";

function greet(name: string, ctx: Context): string {
  return `${ctx.settings.greeting ?? "Hello"}, ${name}!`;
}

export default function (chi: Chi) {
  // A tool is for the model.
  chi.tool<{ name: string }>({
    name: "my_bundle_greet",
    description: "Greet someone by name.",
    parameters: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    run: ({ name }, ctx) => greet(name, ctx),
  });

  // A command is for the user.
  chi.command({
    name: "my-bundle-greet",
    description: "Greet someone, without the model.",
    run: (text, ctx) => greet(text || "world", ctx),
  });

  // A handler hears of what happens in the session.
  chi.on("after_tool_call", (event, ctx) => {
    if (event.tool === "my_bundle_greet" && event.status === "ok") ctx.notify(`greeted ${event.args.name}`);
  });
}
