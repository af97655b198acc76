package tree_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"chi/engine/bundle/tree"
)

func clean() tree.Tree {
	return tree.Tree{"manifest.yml": {Data: []byte("name: a")}, "scripts/x": {Data: []byte("#!/bin/sh"), Executable: true}}
}

func readArchive(t *testing.T, data []byte, err error) (tree.Tree, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "download")
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tree.ReadArchive(path)
}

func encoders() map[string]func(tree.Tree) ([]byte, error) {
	return map[string]func(tree.Tree) ([]byte, error){"zip": tree.Tree.Zip, "tar": tree.Tree.Tar, "tar.gz": tree.Tree.TarGz}
}

func TestArchivesAsUsersMakeThemReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	for format, encode := range encoders() {
		for _, wrapper := range []string{"", "./", "a-1.0/", "test/", `a\`} {
			messy := tree.Tree{"__MACOSX/a/._manifest.yml": {}, ".DS_Store": {}, wrapper + "._manifest.yml": {}, wrapper + "sample/a": {}, wrapper + ".git/HEAD": {}}
			for name, file := range clean() {
				messy[wrapper+name] = file
			}
			data, err := encode(messy)
			if got, err := readArchive(t, data, err); err != nil || !reflect.DeepEqual(got, clean()) {
				t.Errorf("%s in %q: got %v, %v", format, wrapper, got, err)
			}
		}
	}
}

func refused(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestBadArchives(t *testing.T) {
	t.Parallel()
	for format, encode := range encoders() {
		for name, want := range map[string]string{"../x": "leaves", "/x": "leaves", "a/../../.x": "leaves", `..\x`: "leaves", `C:\x`: "leaves", "./manifest.yml": "twice"} {
			data, err := encode(tree.Tree{"manifest.yml": {}, name: {}})
			_, err = readArchive(t, data, err)
			refused(t, format+" "+name, err, want)
		}
		data, err := encode(tree.Tree{"manifest.yml": {Data: bytes.Repeat([]byte("ab"), 2000)}})
		_, err = readArchive(t, data[:len(data)/2], err)
		refused(t, format+" cut short", err, "damaged")
	}
	_, err := readArchive(t, []byte("<html>"), nil)
	refused(t, "a web page", err, "not a zip")
	for want, header := range map[string]tar.Header{
		"symbolic link":      {Typeflag: tar.TypeSymlink, Linkname: "b"},
		"hard link":          {Typeflag: tar.TypeLink, Linkname: "b"},
		"not a regular file": {Typeflag: tar.TypeFifo},
		"64 MiB":             {Size: tree.MaxBytes + 1},
	} {
		var out bytes.Buffer
		header.Name = "a"
		err := tar.NewWriter(&out).WriteHeader(&header)
		_, err = readArchive(t, out.Bytes(), err)
		refused(t, "tar", err, want)
	}
}

func TestAZipIsJudgedBeforeItIsUnpacked(t *testing.T) {
	t.Parallel()
	link := zip.FileHeader{}
	link.SetMode(fs.ModeSymlink)
	for want, c := range map[string]struct {
		header zip.FileHeader
		count  int
	}{
		"symbolic link": {link, 1},
		"encrypted":     {zip.FileHeader{Flags: 1}, 1},
		"64 MiB":        {zip.FileHeader{UncompressedSize64: 33 << 20}, 2},
		"10,000":        {zip.FileHeader{}, tree.MaxFiles + 1},
	} {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		for i := range c.count {
			header := c.header
			header.Name = fmt.Sprint(i)
			if _, err := archive.CreateRaw(&header); err != nil {
				t.Fatal(err)
			}
		}
		err := archive.Close()
		_, err = readArchive(t, out.Bytes(), err)
		refused(t, "zip", err, want)
	}
}

func TestFolders(t *testing.T) {
	t.Parallel()
	link := &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("manifest.yml")}
	folder := fstest.MapFS{
		"manifest.yml": {Data: []byte("name: a")}, "scripts/x": {Data: []byte("#!/bin/sh"), Mode: 0o755},
		"node_modules/.bin/tsc": link, ".#manifest.yml": link, "sample/link": link, "test/a.test.js": {},
	}
	if got, err := tree.Read(folder); err != nil || !reflect.DeepEqual(got, clean()) {
		t.Errorf("got %v, %v", got, err)
	}
	folder["notes.md"] = link
	_, err := tree.Read(folder)
	refused(t, "folder", err, `"notes.md" is a symbolic link`)
}

func TestParseRemote(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"https://user:secret@example.com/a.git#v1": "https://example.com/a.git v1",
		"git+ssh://git@example.com/a":              "ssh://git@example.com/a ",
		"git@example.com:a/b.git#main":             "git@example.com:a/b.git main",
		"file:///srv/a@b":                          "file:///srv/a@b ",
		"./a@b:c":                                  "",
		"ext::x":                                   "",
		"ftp://example.com/a":                      "",
	} {
		remote, ok := tree.ParseRemote(source)
		if got := remote.PublicURL() + " " + remote.Ref; ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v", source, got, ok)
		}
	}
}
