import { assert, load, test } from "chi/test";

const page = (body, status = 200) => ({ status, body, headers: { "content-type": "text/html; charset=utf-8" } });
const to = (location) => ({ status: 302, headers: { location } });
const fetch = {
  "https://a.example/*": page("<h1>Hello</h1>"),
  "https://a.example/moved": to("/new"),
  "https://a.example/away": to("https://b.example/x"),
  "https://a.example/loop": to("/loop"),
  "https://a.example/gone": page("<p>No such page", 404),
  "https://a.example/data": { json: { tag: "<b>" } },
  "https://a.example/file": { body: "%PDF", headers: { "content-type": "application/pdf" } },
  "https://a.example/down": new Error("connection refused"),
};
const get = async (bundle, url) => (await bundle.tool("web_fetch", { url })).result;

test("asks about each new host, once", async () => {
  const bundle = await load({ fetch, answers: ["Allow a.example for the session", "Deny"] });
  assert.equal(await get(bundle, "https://a.example/"), "# Hello");
  assert.equal(await get(bundle, "A.example/moved"), "[Redirected to https://a.example/new]\n\n# Hello");
  assert.match(await get(bundle, "https://a.example/away"), /call web_fetch with https:\/\/b\.example\/x$/);
  assert.match(await get(bundle, "https://a.example@b.example/x"), /^Denied: connecting to b\.example/);
  assert.equal(bundle.questions.length, 2);
  assert.ok(bundle.requests.fetch.every(({ url }) => url.startsWith("https://a.example/")));
});

test("fetches nothing when nobody is there to ask", async () => {
  const bundle = await load();
  assert.equal((await bundle.toolCall("web_fetch", { url: "https://a.example" })).rule, "network");
  assert.equal((await bundle.tool("web_fetch", { url: "https://a.example" })).status, "denied");
});

test("says what went wrong", async () => {
  const bundle = await load({ fetch, answers: () => "Allow any host in this repository" });
  assert.equal(await get(bundle, "https://a.example/data"), '{"tag":"<b>"}');
  for (const [url, error] of Object.entries({
    "https://a.example/gone": /answered 404 Not Found\nNo such page$/,
    "https://a.example/loop": /redirects more than 10 times/,
    "https://a.example/file": /is not text, but application\/pdf/,
    "https://a.example/down": /^Error: a\.example: connection refused$/,
    "file:///notes.txt": /^Error: url is not an http or https URL$/,
    "localhost:3000": /only public hosts/,
  })) {
    assert.match(await get(bundle, url), error);
  }
});
