export default function (chi) {
  const started = new Set();
  chi.command({
    name: "tasks",
    async run(text, ctx) {
      const [method, ...args] = JSON.parse(text);
      const result = await ctx.tasks[method](...args);
      if (method === "start") started.add(result.id);
      return JSON.stringify(result);
    },
  });
  chi.on("task_finished", async ({ task }, ctx) => {
    const whose = started.has(task.id) ? "my" : "another";
    await new Promise((resolve) => setTimeout(resolve, 1));
    if (task.name === "fatal") throw new Error("cannot bear it");
    ctx.notify(`${whose} ${task.name} ${task.killKind ?? task.status}`);
  });
}
