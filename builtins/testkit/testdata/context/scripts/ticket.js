export default async function ({ url, groups, previous }, ctx) {
  const text = await (await ctx.fetch(url)).text();
  return { text, summary: `${groups[1]}\nafter ${previous}`, wake: previous !== null };
}
