package files

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

func TestEdit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for name, test := range map[string]struct{ file, old, new, want string }{
		"plain":           {"a\nb\n", "b", "$1\\n", "a\n$1\\n\n"},
		"deletion":        {"a\nb\n", "a\n", "", "b\n"},
		"Latin-1":         {"caf\xe9 = 1 \xff\n", "= 1", "= 2", "caf\xe9 = 2 \xff\n"},
		"CRLF":            {"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		"CRLF copied":     {"a\r\nb\r\n", "a\r\nb", "x\r\ny\nz", "x\r\ny\r\nz\r\n"},
		"CRLF first":      {"a\r\nb\r\n", "\nb", " b", "a b\r\n"},
		"CRLF last line":  {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"CRLF into LF":    {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"mixed endings":   {"a\r\nb\nc\r\n", "b", "b\nb", "a\r\nb\nb\nc\r\n"},
		"no ending":       {"a", "a", "a\r\nb", "a\r\nb"},
		"BOM":             {"\uFEFFa\n", "a", "b", "\uFEFFb\n"},
		"BOM copied":      {"\uFEFFa\n", "\uFEFFa", "b", "\uFEFFb\n"},
		"BOM removed":     {"\uFEFFa\n", "\uFEFF", "", "a\n"},
		"UTF-16 and CRLF": {"\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
	} {
		p.put("f", test.file)
		if result := p.call("edit", args{"path": "f", "old_text": test.old, "new_text": test.new}); p.get("f") != test.want {
			t.Errorf("%s: got %q, want %q; %s", name, p.get("f"), test.want, result)
		}
	}
}

func TestReplaceAll(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "-\nx\r\nx\nx")
	got := p.call("edit", args{"path": "f", "old_text": "x", "new_text": "1\n2", "replace_all": true})
	if got != "Edited f in 3 places, from line 2." || p.get("f") != "-\n1\r\n2\r\n1\n2\n1\n2" {
		t.Errorf("got %q and %q", got, p.get("f"))
	}
}

func TestFailedEditExplainsAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const source = "package a\r\n\r\nfunc sum() {\r\n\ttotal := 1 \r\n\treturn total\r\n}\r\n"
	for _, test := range []struct{ file, old, want string }{
		{source, "    total := 1\n    return total", "at line 4, differs only in whitespace:\n\ttotal := 1 \n\treturn total\nhint: copy"},
		{source, "total := 2", "at line 4, is the nearest:\n\ttotal := 1 \nhint"},
		{source, "fonc sum() {", "at line 3, is the nearest:\nfunc sum() {\nhint"},
		{"a\u00A0b\n", "a b", "differs only in whitespace"},
		{source, "nothing like it", "old_text is not in f\nhint: read the file again"},
		{source, "   ", "old_text is not in f\nhint: read the file again"},
		{"", "a", "old_text is not in f"},
		{"name = caf\xe9\n", "name = caf\uFFFD", "choose an old_text without them"},
		{source, "total", "more than once, at lines 4, 5\nhint: add the lines"},
		{"aaa", "aa", "more than once"},
		{strings.Repeat("a\n", 100), "a", "at lines 1, 2, 3, 4, 5, 6, 7, 8, …"},
		{"new", "new", "changes nothing"},
		{source, "", "old_text must not be empty"},
		{"a\x00", "a", "binary"},
		{"\xff\xfea\x00\x00\xd8", "a", "damaged UTF-16"},
		{strings.Repeat("x;", 100_000) + "call( 1 )" + strings.Repeat(";y", 100_000), "call(1)", "x;call( 1 );y"},
	} {
		p.put("f", test.file)
		got := p.call("edit", args{"path": "f", "old_text": test.old, "new_text": "new"})
		if !strings.Contains(got, test.want) || len(got) > 1000 || p.get("f") != test.file {
			t.Errorf("%q: got %.1000q, want %q", test.old, got, test.want)
		}
	}
}

func TestEditLimits(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sparse("huge", 2<<30)
	p.put("f", strings.Repeat("log", 100_000))
	for _, path := range []string{"huge", "f"} {
		got := p.call("edit", args{"path": path, "old_text": "log", "new_text": strings.Repeat("x", 100_000), "replace_all": true})
		if !strings.Contains(got, "too large: the limit is 64 MiB") {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestEditsOfOneFileAllApply(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", "zero\nend")
	p.call("edit", args{"path": "f", "old_text": "zero", "new_text": "one"})
	p.call("edit", args{"path": "f", "old_text": "one", "new_text": "two"})
	var edits sync.WaitGroup
	for range 8 {
		edits.Go(func() { p.call("edit", args{"path": "f", "old_text": "end", "new_text": "+end"}) })
	}
	edits.Wait()
	if got := p.get("f"); got != "two\n++++++++end" {
		t.Errorf("got %q", got)
	}
}

// An edit of a CRLF file is the edit of its LF twin, and no text makes one panic.
func TestEditIgnoresEndings(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	text := func(least, most int, pieces ...string) (s string) {
		for range least + random.IntN(most) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	toCRLF := strings.NewReplacer("\n", "\r\n").Replace
	for range 5000 {
		file := text(0, 20, "a", "b", "\n", "\xe9") + "\n" + text(0, 3, "a")
		c := call{OldText: text(1, 3, "a", "b", "\n"), NewText: text(0, 4, "a", "c", "\n"), ReplaceAll: true}
		want := toCRLF(strings.ReplaceAll(file, c.OldText, c.NewText))
		if got, err := c.apply(toCRLF(file), maxEdited); got.text != want && (err == nil || want != toCRLF(file)) {
			t.Fatalf("%q, %+v: got %q, %v", file, c, got.text, err)
		}

		odd := []string{"a", "b", " ", "\r", "\n", "\u00A0", "\xc2", "\uFEFF", "世"}
		c = call{OldText: text(1, 9, odd...), NewText: text(0, 3, odd...)}
		if got, err := c.apply(text(0, 30, odd...), maxEdited); err == nil && got.count != 1 {
			t.Fatalf("%+v: %d replacements", c, got.count)
		}
	}
}
