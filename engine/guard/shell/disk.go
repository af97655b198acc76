package shell

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"chi/engine/fspath"
)

const (
	// maxGlobbed is how many folder entries the globs of one line may look at.
	maxGlobbed = 50_000
	// stepsPerEntry is what each adds to the budget, since a large folder is no sign of an explosive line.
	stepsPerEntry = 64
)

// A disk is what the line has done to the real one so far, and what is known of that.
type disk struct {
	contents map[string]value  // files that the line wrote
	links    map[string]string // links that it made
	folders  map[string]bool   // folders that it made
	resolved map[string]string
	listings map[string][]string
	globbed  int
}

func newDisk() disk {
	return disk{
		contents: map[string]value{}, links: map[string]string{}, folders: map[string]bool{}, resolved: map[string]string{},
		listings: map[string][]string{},
	}
}

// locate puts name after the world's folder, if it is relative, without cleaning it.
func (w world) locate(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, anyText) {
		return name
	}
	return w.dir + "/" + name
}

// abs returns a clean path, which is absolute or starts with anyText.
func (w world) abs(name string) string {
	located := w.locate(name)
	clean := path.Clean(located)
	if strings.HasPrefix(located, anyText) && !strings.HasPrefix(clean, anyText) {
		return anyText
	}
	return clean
}

// within returns the world after a change of folder.
func (w world) within(folder value) world {
	if w.dir = w.abs(folder.text); len(w.dir) > fspath.MaxBytes {
		return w.strayed()
	}
	w.astray = w.astray && !path.IsAbs(w.dir)
	return w
}

func (d *disk) link(name, target string) {
	d.links[name], d.resolved = target, map[string]string{}
}

// resolve follows the links in a located path, those made by the line too.
func (a *analyzer) resolve(located string) string {
	if located == "/" || !path.IsAbs(located) || len(located) > fspath.MaxBytes || !a.spend(1+len(located)/bytesPerStep) {
		return world{}.abs(located)
	}
	resolved, found := a.disk.resolved[located]
	if found {
		return resolved
	}
	folder, name := path.Split(located)
	resolved = path.Join(a.resolve(folder[:max(len(folder)-1, 1)]), name)
	if target, found := a.disk.links[resolved]; found {
		resolved = target
	} else if info := a.stat(resolved, os.Lstat); info != nil && info.Mode().Type() == fs.ModeSymlink {
		resolved = fspath.Resolve(resolved)
	}
	a.disk.resolved[located] = resolved
	return resolved
}

// stat returns nil if there is nothing at the path, as far as can be known.
func (a *analyzer) stat(name string, stat func(string) (fs.FileInfo, error)) fs.FileInfo {
	if !path.IsAbs(name) || len(name) > fspath.MaxBytes || !a.spend(diskSteps) {
		return nil
	}
	info, err := stat(name)
	if err != nil {
		return nil
	}
	return info
}

func (a *analyzer) isDir(name string) bool {
	info := a.stat(name, os.Stat)
	return a.disk.folders[name] || info != nil && info.IsDir()
}

// content returns what the line has put in a file. Any other file holds unknown text.
func (a *analyzer) content(w world, file value, io streams) (content value, known bool) {
	name := w.abs(file.text)
	if file.text == "-" || name == "/dev/stdin" || name == "/dev/fd/0" {
		return io.in, !io.inFile
	}
	a.spend(len(name) / bytesPerStep)
	if content, known = a.disk.contents[name]; known || name == "/dev/null" {
		return content, true
	}
	// A download may be named by its URL or its server.
	content, known = a.disk.contents[path.Join(path.Dir(name), anyName)]
	if known && a.stat(name, os.Stat) == nil {
		return content, true
	}
	return value{text: anyText, fetched: strings.HasPrefix(name, "/dev/tcp/")}, false
}

func (a *analyzer) save(w world, file string, content value, appends bool) {
	name := w.abs(file)
	if old, found := a.disk.contents[name]; found && appends {
		content = join([]value{old, content}, "")
	}
	if a.spend(len(content.text)/bytesPerStep) && name != "/dev/null" {
		a.disk.contents[name] = content
	}
}

// expandGlob returns the paths that a word matches, or else the word.
func (c *call) expandGlob(word value) []value {
	if !word.glob || !path.IsAbs(c.locate(word.text)) || len(word.text) > fspath.MaxBytes {
		return []value{word}
	}
	prefixes := []string{""}
	for segment := range strings.SplitAfterSeq(word.text, "/") {
		var longer []string
		for _, prefix := range prefixes {
			if hasWildcard(segment) {
				longer = append(longer, c.matchesIn(prefix, segment)...)
			} else if c.spend(1) {
				longer = append(longer, prefix+segment)
			}
		}
		prefixes = longer
	}
	if len(prefixes) == 0 {
		return []value{word}
	}
	matches := make([]value, len(prefixes))
	for i, match := range prefixes {
		matches[i] = value{text: match, fetched: word.fetched}
	}
	return matches
}

func (c *call) expandGlobs(words []value) (all []value) {
	for _, word := range words {
		all = append(all, c.expandGlob(word)...)
	}
	return all
}

// matchesIn extends prefix by each entry that segment, a pattern and perhaps a slash, matches.
func (c *call) matchesIn(prefix, segment string) (matches []string) {
	names := c.entries(c.locate(prefix))
	if !c.spend(len(names) * (1 + len(segment)/bytesPerStep) / 4) {
		return nil
	}
	pattern := strings.TrimSuffix(segment, "/")
	slash := segment[len(pattern):]
	pattern = strings.ReplaceAll(pattern, "[!", "[^")
	if strings.Contains(pattern, "[:") { // a class such as [[:alpha:]] is taken for any character
		pattern = regexp.MustCompile(`\[[^]]*(\[:\w+:\][^]]*)+\]`).ReplaceAllString(pattern, "?")
	}
	for _, name := range names {
		if matched, _ := path.Match(pattern, name); matched && (name[0] != '.' || pattern[0] == '.') {
			matches = append(matches, prefix+name+slash)
		}
	}
	return matches
}

// entries returns the names in a folder, in order.
func (a *analyzer) entries(dir string) []string {
	names, found := a.disk.listings[dir]
	if found || a.disk.globbed > maxGlobbed || !a.spend(diskSteps) || !a.isDir(dir) {
		return names
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ = folder.Readdirnames(maxGlobbed + 1 - a.disk.globbed)
	slices.Sort(names)
	if a.disk.globbed += len(names); a.disk.globbed > maxGlobbed {
		a.doubt("its globs look at more than 50,000 files")
	}
	if a.steps >= 0 {
		a.steps += stepsPerEntry * len(names)
	}
	a.disk.listings[dir] = names
	return names
}
