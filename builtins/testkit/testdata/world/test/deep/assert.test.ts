import { assert, test } from "chi/test";

const fails = (body: () => unknown) => assert.throws(body, { name: "AssertionError" });

function cycle(n: number) {
  const value: any = { n };
  return Object.assign(value, { self: value });
}

test("deepEqual is strict", () => {
  const pairs = (): unknown[][] => [
    [NaN, 0],
    [0, -0],
    [1, "1"],
    [null, undefined],
    [{ a: undefined }, {}],
    [{ a: undefined }, { b: undefined }],
    [[1, 2], [2, 1]],
    [[, 1], [undefined, 1]],
    [[], Array(1)],
    [{}, Object.create(null)],
    [new Date(1), new Date(2)],
    [/a/, /a/g],
    [new Error("a"), new Error("b")],
    [new Set([{ a: 1 }, { a: 1 }]), new Set([{ a: 1 }, { a: 2 }])],
    [new Map([[1, undefined]]), new Map([[2, undefined]])],
    [new Map([[{}, 1]]), new Map([[{}, 2]])],
    [Uint8Array.of(1), Uint8Array.of(2)],
    [new URL("http://a.test"), new URL("http://b.test")],
    [cycle(1), cycle(2)],
  ];
  const copies = pairs();
  pairs().forEach(([a, b], index) => {
    assert.deepEqual(a, copies[index][0]);
    fails(() => assert.notDeepEqual(b, copies[index][1]));
    fails(() => assert.deepEqual(a, b));
    fails(() => assert.deepEqual(b, a));
  });
  assert.deepEqual({ a: 1, b: new Set([1, 2]) }, { b: new Set([2, 1]), a: 1 });
});

test("each assertion can fail", async () => {
  const boom = () => {
    throw Object.assign(new TypeError("boom"), { code: 7 });
  };
  for (const expected of [/TypeError: boom/, TypeError, { code: 7, message: /oo/ }, (error: any) => error.code === 7]) assert.throws(boom, expected);
  for (const expected of [/bang/, RangeError, { code: 8 }, () => "truthy"]) fails(() => assert.throws(boom, expected));
  fails(() => assert(0));
  fails(() => assert.ok(""));
  fails(() => assert.equal({}, {}));
  fails(() => assert.notEqual(NaN, NaN));
  fails(() => assert.match("a", /b/));
  fails(() => assert.match(undefined, /undefined/));
  fails(() => assert.doesNotMatch("a", /a/));
  fails(() => assert.throws(() => {}));
  fails(() => assert.doesNotThrow(boom));
  fails(() => assert.ifError(0));
  fails(() => assert.fail());
  assert.throws(() => assert.throws(async () => boom()), /assert.rejects/);
  await assert.rejects(assert.rejects(async () => {}), /was not rejected/);
  await assert.rejects(assert.rejects(async () => boom(), /bang/), /does not match/);
  await assert.rejects(assert.doesNotReject(async () => boom()), /boom/);
});
