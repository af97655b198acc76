package script

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"chi/engine/disk"
)

// cacheFormat starts every file of the cache. One that starts otherwise is compiled anew.
const cacheFormat = "chi compiled 1\n"

const maxCachedBytes = 1 << 30

// A Cache keeps programs, which saves each start their compilation. A file is
// used only if its hash ties it to this very chi and to the source, which the
// caller has verified. Anything may be deleted from it. The zero Cache keeps nothing.
type Cache struct {
	dir, build string
	recent     *sync.Map // the files by name, for a cache without a folder
}

// NewMemoryCache returns a cache for sessions of this process to share.
func NewMemoryCache() Cache { return Cache{recent: &sync.Map{}} }

// NewCache returns the cache in dir, for the chi at executable.
func NewCache(dir, executable string) Cache {
	info, err := os.Stat(executable)
	if err != nil {
		return Cache{}
	}
	return Cache{dir: dir, build: fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
}

// Get returns the program for a bundle's source, from the cache or else from compile.
func (c Cache) Get(bundle string, files map[string][]byte, entries []string, compile func() (Program, error)) (Program, error) {
	// One file for each set of entries, so that a new version takes the old one's place.
	slot := sha256.Sum256(fmt.Appendf(nil, "%q", entries))
	name := bundle + "-" + hex.EncodeToString(slot[:4])
	if rest, ok := bytes.CutPrefix(c.read(name), []byte(cacheFormat)); ok && len(rest) > sha256.Size {
		if program := rest[sha256.Size:]; bytes.Equal(rest[:sha256.Size], c.seal(files, entries, program)) {
			return program, nil
		}
	}
	program, err := compile()
	if err == nil {
		c.write(name, slices.Concat([]byte(cacheFormat), c.seal(files, entries, program), program))
	}
	return program, err
}

func (c Cache) read(name string) (stored []byte) {
	if c.recent != nil {
		kept, _ := c.recent.Load(name)
		stored, _ = kept.([]byte)
	} else if c.dir != "" {
		stored, _ = disk.Read(filepath.Join(c.dir, name), maxCachedBytes)
	}
	return stored
}

// write neither syncs nor renames: the seal finds out a file that is not whole.
func (c Cache) write(name string, stored []byte) {
	if c.recent != nil {
		c.recent.Store(name, stored)
	} else if c.dir != "" && os.MkdirAll(c.dir, disk.DirMode) == nil {
		_ = os.WriteFile(filepath.Join(c.dir, name), stored, disk.FileMode)
	}
}

func (c Cache) seal(files map[string][]byte, entries []string, program Program) []byte {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q\n", c.build, entries)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(sum, "%q %d\n", name, len(files[name]))
		sum.Write(files[name])
	}
	sum.Write(program)
	return sum.Sum(nil)
}
