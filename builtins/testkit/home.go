package testkit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/hint"
)

const (
	homePrefix   = "chi-test-"
	maxReadBytes = 16 << 20
)

// A home is an instance's temporary folders. The project lies inside it.
type home struct {
	dirs    config.Dirs
	project config.Project
}

func (h *home) makeHome(temp string, given setup) error {
	root, err := os.MkdirTemp(temp, homePrefix)
	if err != nil {
		return hint.With(fmt.Errorf("make the temporary home: %w", err), "point TMPDIR at a folder that you can write in")
	}
	root = fspath.Resolve(root)
	h.dirs = config.Dirs{Home: root, Temp: root + "/tmp", Config: root + "/.config/chi", State: root + "/.local/state/chi"}
	h.project.Cwd = root + "/project"
	err = errors.Join(os.Mkdir(h.dirs.Temp, disk.DirMode), os.Mkdir(h.project.Cwd, disk.DirMode))
	if given.Repo {
		err = errors.Join(err, h.writeFile(".git/HEAD", "ref: refs/heads/main\n"))
	}
	h.project = config.FindProjectWithin(h.project.Cwd, h.project.Cwd)
	for name, text := range given.Files {
		err = errors.Join(err, h.writeFile(name, text))
	}
	return err
}

func (h *home) removeHome() error { return os.RemoveAll(h.dirs.Home) }

// inside returns where a path leads, if that is in the home.
func (h *home) inside(name string) (string, error) {
	path := fspath.Resolve(fspath.Abs(name, h.project.Cwd, h.dirs.Home))
	if !fspath.Within(h.dirs.Home, path) {
		return "", hint.With(fmt.Errorf("%s is outside the test's temporary home", path),
			`use a path in the project, or one that starts with ~/; load({ files: { "~/NAME": "…" } }) puts a file there`)
	}
	return path, nil
}

func (h *home) writeFile(name, text string) error {
	path, err := h.inside(name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), disk.DirMode)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), disk.FileMode)
}

// readFile returns nil if there is no such file.
func (h *home) readFile(name string) (*string, error) {
	path, err := h.inside(name)
	if err != nil {
		return nil, err
	}
	data, err := disk.Read(path, maxReadBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return new(string(data)), err
}
