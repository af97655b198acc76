package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"chi/engine/tool"
)

func TestRead(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, test := range []struct {
		file string
		args args
		want string
	}{
		{"\uFEFFa\r\n\tb \x1b[1m\rc", args{}, "\uFEFFa\r\n\tb \x1b[1m\rc"},
		{"", args{}, "(empty file)"},
		{"a\nb\nc\n", args{"offset": "2", "limit": 1}, "b\n\n[lines 2-2 of 3; go on with offset=3]"},
		{"a\nb\nc\n", args{"offset": 2, "limit": 2}, "b\nc\n"},
		{"a\nb", args{"offset": 2, "limit": 1e30}, "b"},
		{"a\nb\n", args{"offset": 3}, "error: offset 3 is past the end of f\nhint: its last line is 2"},
		{"a\nb", args{"offset": 9}, "error: offset 9 is past the end of f\nhint: its last line is 2"},
		{"caf\xe9\n", args{}, "caf\uFFFD\n\n[\uFFFD stands for bytes that are not UTF-8; edit keeps them]"},
		{"\xff\xfea\x00\n\x00\xe9\x00", args{"offset": 2}, "é"},
		{"\xfe\xff\x00a", args{}, "a"},
		{"\x89PNG\x00", args{}, "error: f is not text: it holds binary data\nhint: use execute with a program that knows its format, or file, strings or xxd; if it is UTF-16 without a byte-order mark, save it as UTF-8"},
		{"", args{"path": "ff"}, "error: ff: file does not exist\nhint: the nearest name in that folder is f"},
	} {
		p.put("f", test.file)
		if test.args["path"] == nil {
			test.args["path"] = "f"
		}
		if got := p.call("read", test.args); got != test.want {
			t.Errorf("%q %v:\n got %q\nwant %q", test.file, test.args, got, test.want)
		}
	}
}

func TestPagesAddUpToTheFile(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	var whole, got strings.Builder
	for i := range 6000 { // short lines meet the cap on lines, long ones that on bytes
		fmt.Fprintf(&whole, "%d %s\n", i, strings.Repeat("é", i/3000*(i%90)))
	}
	p.put("f", whole.String())
	more := regexp.MustCompile(`\n\[lines \d+-\d+ of \d+; go on with offset=(\d+)\]$`)
	for offset := "1"; ; {
		page := p.call("read", args{"path": "f", "offset": offset})
		text := more.ReplaceAllString(page, "")
		if len(page) > tool.MaxResult || strings.Count(text, "\n") > defaultLines {
			t.Fatalf("a page of %d bytes", len(page))
		}
		if got.WriteString(text); text == page {
			break
		}
		offset = more.FindStringSubmatch(page)[1]
	}
	if got.String() != whole.String() {
		t.Errorf("got %d bytes of %d", got.Len(), whole.Len())
	}
}

func TestLongLineIsCut(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.put("f", strings.Repeat("世", 5<<20/3)+"\nnext\n")
	want := strings.Repeat("世", maxLine/3) + "[… 5.0 MiB more]\nnext\n\n[long lines are cut;"
	if got := p.call("read", args{"path": "f"}); !strings.HasPrefix(got, want) {
		t.Errorf("got %d bytes, ending %q", len(got), got[len(got)-150:])
	}
}

// sparse makes a file that starts as text, and goes on as a hole.
func (p project) sparse(name string, size int64) {
	p.put(name, strings.Repeat("log\n", sniffSize))
	p.must(os.Truncate(p.path(name), size))
}

// Not parallel: it counts the whole process's allocations.
func TestHugeFileIsReadInConstantMemory(t *testing.T) {
	p := newProject(t)
	p.sparse("f", 64<<20)
	for offset, want := range map[int]string{sniffSize: "MiB more]", 1e9: "its last line is 8001"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := p.call("read", args{"path": "f", "offset": offset})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 || !strings.Contains(got, want) {
			t.Errorf("offset %d: allocated %d bytes for %.100q", offset, used, got)
		}
	}
}

func TestHugeReadEndsWithItsContext(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sparse("f", 1<<40) // reading it all would outlast the test
	if got := p.call("read", args{"path": "f", "limit": 1}); !strings.HasPrefix(got, "log\n") {
		t.Errorf("got %q", got)
	}
	for _, offset := range []int{sniffSize, 1e9} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := p.tools["read"].Run(ctx, args{"path": "f", "offset": offset}.json()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("offset %d: %v", offset, err)
		}
		cancel()
	}
}

func BenchmarkRead(b *testing.B) {
	p := newProject(b)
	p.put("f", strings.Repeat("\tsome line of ordinary source code\n", 300))
	for b.Loop() {
		p.call("read", args{"path": "f"})
	}
}
