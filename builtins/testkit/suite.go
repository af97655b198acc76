// Package testkit runs a bundle's tests, and is the module "chi/test".
//
// Each test file runs in a confined VM of its own, with the code in js/. Each
// load opens a real session in a temporary home, where all that a bundle may
// ask of the world is passed, once permitted, to the test for a canned reply.
package testkit

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/script"
	"chi/engine/script/wire"
)

//go:embed js/*.js
var kitFiles embed.FS

const testFolder = "test"

// ErrFailed is the error of a run whose report shows failures.
var ErrFailed = errors.New("tests failed")

// A Suite is the tests of one bundle.
type Suite struct {
	// Dir is the bundle's folder, and Temp is where the temporary homes go. Both are absolute.
	Dir, Temp string
	// Filter, unless nil, picks tests by name.
	Filter *regexp.Regexp
	// Timeout is the deadline of a test that names none.
	Timeout time.Duration
	// Executable is chi's own binary, which hosts the scripts.
	Executable string
	// Shipped holds the bundles that a profile may include.
	Shipped fs.FS
	Now     func() time.Time
	// Out gets the report.
	Out io.Writer
}

// A pass is one run of a suite, on the files as they were at its start.
type pass struct {
	Suite
	bundle *bundle.Bundle
	// modules are all that a test may import.
	modules  map[string][]byte
	compiled script.Cache
	report   report
}

// Run runs the tests once. Finding none is an error.
func (s Suite) Run(ctx context.Context) error {
	p := &pass{Suite: s, compiled: script.NewMemoryCache(), report: report{out: s.Out}}
	files, err := p.read()
	if err != nil {
		return err
	}
	for _, name := range files {
		if p.runFile(ctx, name); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	switch {
	case p.report.tests() > 0:
		return p.report.close()
	case len(files) > 0 && s.Filter != nil:
		return hint.With(fmt.Errorf("no test's name matches %q", s.Filter), "--run takes a regular expression; (?i) makes it ignore case")
	}
	return hint.With(fmt.Errorf("found no tests in %s", filepath.Join(s.Dir, testFolder)),
		`write test/NAME.test.js: import { test, assert, load } from "chi/test", and call test(name, body)`)
}

// read gathers the bundle and the modules, and returns the names of the test files.
func (p *pass) read() (files []string, err error) {
	if p.bundle, err = (bundle.Registry{}).FromFolder(p.Dir); err != nil {
		return nil, err
	}
	if p.modules, err = readTestFolder(p.Dir); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.modules)) {
		if strings.HasSuffix(name, ".test.js") || strings.HasSuffix(name, ".test.ts") {
			files = append(files, name)
		}
	}
	maps.Copy(p.modules, p.bundle.Code)
	kit, err := fs.Glob(kitFiles, "js/*.js")
	for i := 0; i < len(kit) && err == nil; i++ {
		p.modules[path.Join(path.Dir(wire.TestKit), path.Base(kit[i]))], err = kitFiles.ReadFile(kit[i])
	}
	return files, err
}

// readTestFolder returns the files below test/, by their path in the bundle. It
// follows no link, by which a test could import a file from elsewhere.
func readTestFolder(dir string) (map[string][]byte, error) {
	files, room := map[string][]byte{}, int64(tree.MaxBytes)
	err := filepath.WalkDir(filepath.Join(dir, testFolder), func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && tree.IsLitter(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || tree.IsLitter(entry.Name()) || tree.IsBackup(entry.Name()):
			return nil
		case !entry.Type().IsRegular():
			return hint.With(fmt.Errorf("%s is a link, or no regular file", file), "put a copy in its place")
		}
		data, err := disk.Read(file, room)
		if errors.Is(err, disk.ErrTooLarge) {
			return hint.With(fmt.Errorf("%s/ holds more than %s", testFolder, disk.Size(tree.MaxBytes)), "leave out what the tests do not import")
		}
		room -= int64(len(data))
		files[strings.TrimPrefix(file, dir+"/")] = data
		return err
	})
	return files, err
}
