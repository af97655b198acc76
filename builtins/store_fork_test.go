package builtins_test

import (
	"testing"

	. "chi/builtins/sessiontest"
)

func TestAForkHasACopyOfTheSessionsValues(t *testing.T) {
	t.Parallel()
	home := NewHome(t, Setup{Bundles: []Files{evaluator("js", "")}, Config: patient})
	parent := home.Open()
	parent.Command(`/js await ctx.store.set("k", 1)`)
	id, err := parent.Services.Relatives.Fork("", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, home.Resume(id), `/js const was = await ctx.store.get("k"); await ctx.store.set("k", 2); return [was]`, `[1]`)
	expect(t, parent, `/js return [await ctx.store.get("k")]`, `[1]`)
}
