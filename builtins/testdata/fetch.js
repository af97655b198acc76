// ctx.fetch, against the server in fetch_test.go.
import { equal, fails, test } from "./suite.js";

const get = (ctx, path, init) => ctx.fetch(new URL(path, `http://${ctx.settings.near}`), init);
const echo = async (ctx, init) => (await get(ctx, "/echo", init)).json();

test("a response", async (ctx) => {
  const { status, statusText, ok, redirected, headers, text, json } = await get(ctx, "/teapot");
  equal([status, statusText, ok, redirected, await text()], [418, "I'm a teapot", false, false, "é"]);
  equal([headers.get("X-Twice"), headers.get("absent"), headers.has("x-twice"), Object.fromEntries(headers)["x-twice"]], ["a, b", null, true, "a, b"]);
  await fails(json, "SyntaxError");
});

test("a request", async (ctx) => {
  equal(await echo(ctx), { method: "GET", type: "", token: "", body: "" });
  equal(await echo(ctx, { method: "put", body: "é", headers: { "X-Token": 7 } }), { method: "PUT", type: "text/plain;charset=UTF-8", token: "7", body: "é" });
  equal((await echo(ctx, { method: "POST", body: "{}", headers: [["Content-Type", "application/json"]] })).type, "application/json");
  const form = await echo(ctx, { method: "POST", body: new URLSearchParams({ a: "b c" }) });
  equal([form.type, form.body], ["application/x-www-form-urlencoded;charset=UTF-8", "a=b+c"]);
});

test("a request that cannot be made", async (ctx) => {
  await fails(() => ctx.fetch("/relative"), "TypeError", "http or https");
  await fails(() => echo(ctx, { method: "POST", body: { a: 1 } }), "TypeError", "body: want a string");
  await fails(() => echo(ctx, { headers: { "X-Token": "a\r\nX-Other: b" } }), "invalid header");
});

test("redirects", async (ctx) => {
  const followed = await get(ctx, "/redirect?to=/echo");
  equal([followed.ok, followed.redirected, new URL(followed.url).pathname], [true, true, "/echo"]);
  const manual = await get(ctx, "/redirect?to=/echo", { redirect: "manual" });
  equal([manual.status, manual.headers.get("location")], [302, "/echo"]);
  await fails(() => get(ctx, "/redirect?to=/echo", { redirect: "error" }), "redirects");
  await fails(() => get(ctx, "/loop"), "more than 20 redirects");
});

test("a body past 16 MiB is refused, declared or not", async (ctx) => {
  for (const path of ["/declared", "/endless"]) await fails(() => get(ctx, path), "larger than 16 MiB");
});

test("a signal ends the request", async (ctx) => {
  await fails(() => get(ctx, "/hang", { signal: AbortSignal.timeout(5) }), "TimeoutError");
  await fails(() => get(ctx, "/hang", { signal: AbortSignal.abort() }), "AbortError");
});
