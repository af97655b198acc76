import { assert, load, test, until } from "chi/test";

test("brings mcp, btw and github-pr", async () => {
  const bundle = await load({ mcp: { db: { tools: ["query"], call: "no rows" } }, processes: { git: "" } });
  assert.equal((await bundle.tool("mcp_db_query")).result, "no rows");
  assert.match(await bundle.command("/btw"), /Usage/);
  assert.equal((await until(() => bundle.requests.processes[0])).argv[0], "git");
});
