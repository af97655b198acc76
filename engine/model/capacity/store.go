package capacity

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"chi/engine/config"
	"chi/engine/disk"
)

const recordFormat = 1

// A record is the window that a server last stated for one model.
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

func (s Store) keep(host config.Host, id string, tokens int) error {
	if s == "" || s.Window(host, id) == tokens {
		return nil
	}
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return err
	}
	return disk.WriteRecord(s.path(host, id), record{Format: recordFormat, Window: tokens})
}
