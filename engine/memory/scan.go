package memory

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"chi/engine/bundle"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/private"
)

const (
	skillsFolder = ".agents/skills"
	skillFile    = "SKILL.md"
)

var (
	//go:embed guides/chi-guide.md
	chiGuide string
	//go:embed guides/chi-bundles.md
	bundlesGuide string
)

// scan lists the folders. It opens no memory.
func (l *Library) scan() *catalog {
	c := &catalog{memories: map[string]*entry{}, files: map[place]*entry{}}
	c.addScope(project, l.folder(project))
	c.addScope(system, l.folder(system))
	c.describe(l.options.Bundles)

	c.add(&entry{name: "chi-guide", source: builtIn, text: chiGuide, description: "using and configuring chi"})
	c.add(&entry{name: "chi-bundles", source: builtIn, text: bundlesGuide, description: "writing a chi bundle (plugin)"})
	if l.options.Types != "" {
		c.add(&entry{name: "chi-api", source: builtIn, text: l.options.Types, description: "bundle API types"})
	}

	dirs := l.options.Dirs
	home, root := "", l.options.Project.Root()
	if dirs.Home != "" {
		home = fspath.Resolve(dirs.Home)
	}
	for dir := l.options.Project.Cwd; fspath.Within(root, dir); dir = filepath.Dir(dir) {
		if dir != home {
			c.addSkills(repoSkill, dir, l.options.Private)
		}
		if dir == root {
			break
		}
	}
	if trial := dirs.User != nil; home != "" && !trial {
		c.addSkills(homeSkill, home, nil)
	}
	c.attachOverlays()
	return c
}

func (l *Library) folder(scope source) string {
	if scope == project {
		return l.options.Dirs.ProjectMemories(l.options.Project)
	}
	return l.options.Dirs.Memories()
}

func (c *catalog) addScope(scope source, dir string) {
	for _, file := range c.list(dir) {
		if name, ok := strings.CutSuffix(file.Name(), ".md"); ok && !file.IsDir() {
			c.addFile(&entry{name: name, source: scope, path: filepath.Join(dir, file.Name())})
		}
	}
}

// addSkills names each skill after its folder, which the format requires its name to match.
func (c *catalog) addSkills(from source, top string, closed *private.Files) {
	dir := filepath.Join(top, skillsFolder)
	for _, folder := range c.list(dir) {
		path := filepath.Join(dir, folder.Name(), skillFile)
		if _, err := os.Lstat(path); isAbsent(err) {
			continue
		}
		if from == repoSkill {
			if err := closed.CheckProjectFile(path); err != nil {
				c.problem(err)
				continue
			}
		}
		c.addFile(&entry{name: folder.Name(), source: from, path: path})
	}
}

func (c *catalog) addFile(e *entry) {
	switch {
	case e.name == "" || e.name[0] == '.': // hidden, as are editors' locks and macOS's ._ files
	case !utf8.ValidString(e.name) || strings.ContainsFunc(e.name, func(r rune) bool { return !unicode.IsPrint(r) }):
		c.problem(hint.With(fmt.Errorf("%q has a name that cannot be printed", e.path), "rename it"))
	default:
		c.add(e)
	}
}

// describe gives the memories that bundles wrote their manifests' descriptions.
func (c *catalog) describe(bundles []bundle.Entry) {
	for _, owner := range bundles {
		scope := project
		if owner.Scope == bundle.System {
			scope = system
		}
		for _, memory := range owner.Memories {
			if e := c.files[place{scope, keyOf(memory.Name)}]; e != nil {
				e.description = memory.Description
			}
		}
	}
}

func (c *catalog) list(dir string) []fs.DirEntry {
	files, err := os.ReadDir(dir)
	if err != nil && !isAbsent(err) {
		c.problem(err)
	}
	return files
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
