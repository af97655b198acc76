package source

import (
	"io/fs"
	"os"
	"syscall"
)

// A mirror is a Store's index in memory, kept current at the price of one stat.
type mirror struct {
	store Store
	index *index // the last one that could be read
	err   error  // why the present one cannot

	info fs.FileInfo // nil while there is no file
	// pin keeps the file's inode in use. Otherwise a later index could get the
	// same one, within one tick of the file system's clock, and pass for this one.
	pin *os.File
}

func newMirror(store Store) *mirror { return &mirror{store: store, index: new(index)} }

// sync reads the index again if it was replaced, and reports whether it was.
func (m *mirror) sync() bool {
	info, _ := os.Stat(m.store.indexPath())
	if sameVersion(info, m.info) {
		return false
	}
	m.close()
	if pin, err := os.OpenFile(m.store.indexPath(), os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		m.pin = pin
		info, _ = pin.Stat()
	}
	x, err := m.store.read()
	if m.info, m.err = info, err; err == nil {
		m.index = x
	}
	return true
}

func (m *mirror) has(name string) bool {
	_, found := m.index.position(name)
	return found
}

func (m *mirror) close() {
	if m.pin != nil {
		_ = m.pin.Close() // it was only read
		m.pin = nil
	}
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
