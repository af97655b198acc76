package capacity

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"chi/engine/config"
	"chi/engine/disk"
)

const recordFormat = 1

// silenceHolds is how long a server that stated no window is not asked again at each start.
const silenceHolds = time.Hour

// A record is the window that a server last stated for one model, or 0 if it stated none.
type record struct {
	Format int `json:"format"`
	Window int `json:"window"`
}

// A Store is a folder of records. The empty Store keeps nothing.
type Store string

func (s Store) path(host config.Host, id string) string {
	sum := sha256.Sum256([]byte(host.PublicURL() + "\n" + id))
	return filepath.Join(string(s), hex.EncodeToString(sum[:12])+".json")
}

// Window returns what the host last stated for a model, or 0.
func (s Store) Window(host config.Host, id string) int {
	var stored record
	if s == "" || disk.ReadRecord(s.path(host, id), recordFormat, &stored) != nil {
		return 0 // the server will be asked again
	}
	return max(stored.Window, 0)
}

// silent reports whether the host was lately asked in vain.
func (s Store) silent(host config.Host, id string) bool {
	info, err := os.Stat(s.path(host, id))
	return s != "" && err == nil && time.Since(info.ModTime()) < silenceHolds && s.Window(host, id) == 0
}

// keep stores what the host stated. Silence never replaces a window.
func (s Store) keep(host config.Host, id string, tokens int) error {
	if known := s.Window(host, id); s == "" || known > 0 && (tokens == known || tokens == 0) {
		return nil
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	return disk.WriteRecord(s.path(host, id), record{Format: recordFormat, Window: tokens})
}
