package files

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"chi/engine/model"
)

func TestWriteReplacesOnlyWhatWasSeen(t *testing.T) {
	t.Parallel()
	const three = "a\nb\nc\n"
	read := func(p project, offset, limit int) {
		p.call("read", args{"path": "f", "offset": offset, "limit": limit})
	}
	edit := func(p project) { p.call("edit", args{"path": "f", "old_text": "b", "new_text": "B"}) }
	for name, test := range map[string]struct {
		file    string
		before  func(project)
		refusal string
	}{
		"unread":             {three, func(project) {}, "has not read it"},
		"read":               {three, func(p project) { read(p, 1, 9) }, ""},
		"read in part":       {three, func(p project) { read(p, 1, 1); read(p, 3, 1) }, "offset=2"},
		"read in pages":      {three, func(p project) { read(p, 2, 2); read(p, 1, 1) }, ""},
		"without a last end": {"a\nb", func(p project) { read(p, 1, 1) }, "offset=2"},
		"a full page":        {strings.Repeat(strings.Repeat("x", 999)+"\n", 50), func(p project) { read(p, 1, 99) }, "of the 50 lines"},
		"changed":            {three, func(p project) { read(p, 1, 9); p.put("f", "a\nB\nc\n") }, "has changed"},
		"saved unchanged":    {three, func(p project) { read(p, 1, 9); p.put("f", three) }, ""},
		"read and edited":    {three, func(p project) { read(p, 1, 9); edit(p) }, ""},
		"only edited":        {three, edit, "has not read it"},
		"changed, edited":    {three, func(p project) { read(p, 1, 9); p.put("f", three+"d\n"); edit(p) }, "has changed"},
		"empty":              {"", func(project) {}, ""},
		"the same already":   {"new", func(project) {}, ""},
		"a line that is cut": {strings.Repeat("x", 2*maxLine), func(p project) { read(p, 1, 9) }, "were cut"},
		"Latin-1":            {"caf\xe9\n", func(p project) { read(p, 1, 9) }, "replaced or hidden"},
		"binary":             {"\x00\x01", func(p project) { read(p, 1, 9) }, "is binary"},
		"read in this step": {three, func(p project) {
			read(p, 1, 9)
			*p.messages = slices.DeleteFunc(*p.messages, func(m model.Message) bool { return m.Role == model.Assistant })
		}, "has not read it"},
		"its own": {"", func(p project) { p.call("write", args{"path": "f", "content": three}) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.put("f", test.file)
			test.before(p)
			want := "new"
			if test.refusal != "" {
				want = p.get("f")
			}
			if got := p.call("write", args{"path": "f", "content": "new"}); !strings.Contains(got, test.refusal) || p.get("f") != want {
				t.Errorf("got %q, and the file is %.40q", got, p.get("f"))
			}
		})
	}
}

func TestWriteKeepsTheFilesConventions(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, test := range []struct{ old, content, want string }{
		{"\uFEFFa\r\nb\r\n", "x\ny\n", "\uFEFFx\r\ny\r\n"},
		{"\uFEFFa\r\nb\r\n", "\uFEFFx\r\ny\n", "\uFEFFx\r\ny\r\n"},
		{"a\r\nb\r\nc\n", "x\ny\n", "x\r\ny\r\n"},
		{"a\r\nb\r\nc\n", "x\r\ny\n", "x\r\ny\n"},
		{"a\nb\nc\r\n", "x\ny\n", "x\ny\n"},
		{"a\n", "x\r\n", "x\r\n"},
		{"\xFF\xFEa\x00\r\x00\n\x00", "x\n", "\xFF\xFEx\x00\r\x00\n\x00"},
	} {
		p.put("f", test.old)
		p.call("read", args{"path": "f"})
		if got := p.call("write", args{"path": "f", "content": test.content}); p.get("f") != test.want {
			t.Errorf("%q over %q gave %q: %s", test.content, test.old, p.get("f"), got)
		}
	}
}

func TestSessionsDoNotUndoEachOthersEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	var lines strings.Builder
	for i := range 200 {
		fmt.Fprintf(&lines, "old %d.\n", i)
	}
	p.put("f", lines.String())
	var editing sync.WaitGroup
	for first := range 2 {
		session := p.anotherSession()
		editing.Go(func() {
			for i := first; i < 200; i += 2 {
				session.call("edit", args{"path": "f", "old_text": fmt.Sprintf("old %d.", i), "new_text": "new"})
			}
		})
	}
	editing.Wait()
	if count := strings.Count(p.get("f"), "new"); count != 200 {
		t.Errorf("%d of 200 edits are in the file", count)
	}
}

func TestASaveDuringAWriteWins(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("old", "text")
	p.put("linked", "text")
	p.must(os.Link(p.path("linked"), p.path("twin")))
	for _, name := range []string{"old", "linked", "new"} {
		err := p.writer.change(t.Context(), p.path(name), func() ([]byte, error) {
			p.put(name, "the user's")
			return []byte("the model's"), nil
		})
		if err == nil || p.get(name) != "the user's" {
			t.Errorf("%s is %q: %v", name, p.get(name), err)
		}
	}
}

func TestSweepRemovesOnlyAbandonedTemporaryFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	unlock, err := lockFolder(t.Context(), p.dir)
	p.must(err)
	temp, _, err := p.writer.createBeside(p.path("f"), 0o600)
	p.must(err)
	p.must(temp.Close())
	if p.writer.Sweep(); len(names(p.dir)) != 1 {
		t.Error("the file of a running write was removed")
	}
	unlock() // as the writer's death would
	if p.writer.Sweep(); len(names(p.dir))+len(names(p.writer.pending())) > 0 {
		t.Errorf("left: %v, %v", names(p.dir), names(p.writer.pending()))
	}
}
