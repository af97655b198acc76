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

	"chi/engine/disk"
)

// cacheFormat starts every file of the cache. One that starts otherwise is compiled anew.
const cacheFormat = "chi compiled 1\n"

const maxCachedBytes = 1 << 30

// A Cache keeps programs, which saves each start their compilation. A file is
// used only if its hash ties it to this very chi and to the source, which the
// caller has verified. Anything may be deleted from it. The zero Cache keeps nothing.
type Cache struct{ dir, build string }

// NewCache returns the cache in dir, for the chi at executable.
func NewCache(dir, executable string) Cache {
	info, err := os.Stat(executable)
	if err != nil {
		return Cache{}
	}
	return Cache{dir, fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
}

// Get returns the program for a bundle's source, from the cache or else from compile.
func (c Cache) Get(bundle string, files map[string][]byte, entries []string, compile func() (Program, error)) (Program, error) {
	if c.dir == "" {
		return compile()
	}
	// One file for each set of entries, so that a new version takes the old one's place.
	slot := sha256.Sum256(fmt.Appendf(nil, "%q", entries))
	path := filepath.Join(c.dir, bundle+"-"+hex.EncodeToString(slot[:4]))

	stored, _ := disk.Read(path, maxCachedBytes)
	if rest, ok := bytes.CutPrefix(stored, []byte(cacheFormat)); ok && len(rest) > sha256.Size {
		if program := rest[sha256.Size:]; bytes.Equal(rest[:sha256.Size], c.seal(files, entries, program)) {
			return program, nil
		}
	}
	program, err := compile()
	if err == nil && os.MkdirAll(c.dir, disk.DirMode) == nil {
		// Neither synced nor renamed: the seal finds out a file that is not whole.
		_ = os.WriteFile(path, slices.Concat([]byte(cacheFormat), c.seal(files, entries, program), program), disk.FileMode)
	}
	return program, err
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
