import { assert, load, test } from "chi/test";

test("answers from the conversation, in a card, and adds nothing to it", async () => {
  const btw = await load({ replies: ["I renamed it.", "Because it was unclear.", "Next."] });
  await btw.turn("rename the function");
  assert.equal(await btw.command("/btw why?"), "");

  const side = btw.requests.model[1];
  assert.deepEqual(side.messages.map((message) => message.content), ["rename the function", "I renamed it.", "why?"]);
  assert.deepEqual(side.tools, []);
  assert.equal(btw.cards[0].title, "btw: why?");
  assert.equal(btw.cards[0].body, "Because it was unclear.");

  await btw.turn("go on");
  assert.doesNotMatch(JSON.stringify(btw.requests.model[2].messages), /why\?/);
});

test("keeps an answer as a session, once, after a reload too", async () => {
  const btw = await load({ replies: ["An answer."] });
  await btw.command("/btw a question");
  await btw.command("/reload");
  const kept = await btw.command(btw.cards[0].actions[0].command);
  assert.match(kept, /^Kept as session [0-9a-f]{12}\.$/);
  assert.match(btw.cards[1].body, /chi --resume [0-9a-f]{12}/);
  assert.equal(await btw.command("/btw-keep"), kept);
});

test("says how it is used", async () => {
  const btw = await load();
  assert.match(await btw.command("/btw"), /Usage/);
  await assert.rejects(btw.command("/btw-keep 7"), /no such side question/);
});
