package main

import (
	"regexp"
	"testing"

	"chi/engine/model/modeltest"
)

// TestGuidesExample does as a model would with the memory chi-bundles: it reads
// it, saves the example's files, and takes them through the guide's loop.
func TestGuidesExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serve("", modeltest.Call("memory_read", `{"name":"chi-bundles"}`), modeltest.Say("Done."))
	u.run("chi", "-p", "Write me a bundle that counts words")
	guide := server.Requests()[1].Last().Content
	for _, file := range regexp.MustCompile("(?ms)^`([^`\n]+)`\n\n```\\w*\n(.*?)^```$").FindAllStringSubmatch(guide, -1) {
		u.write("work/word-count/"+file[1], file[2])
	}
	u.wantIn(u.run("chi", "bundle", "check", "word-count", "--fix"), "No problems found.")
	u.wantIn(u.run("chi", "bundle", "test", "word-count"), "1 passed, 0 failed")
	u.wantIn(u.run("chi", "bundle", "try", "word-count", "--model", "script:word-count/try.yml", "-p", "How long are my notes?"), "It has 3 words.")
}
