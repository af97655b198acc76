package change

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"chi/engine/checkpoint/pack"
	"chi/engine/disk"
	"chi/engine/hint"
)

// PackSuffix ends the name of each pack.
const PackSuffix = ".pack"

// ErrPruned is the error for contents that are no longer kept.
var ErrPruned error = hint.Fault{
	Kind: "pruned", Message: "the checkpoint was pruned",
	Hint: "to keep checkpoints longer, raise checkpoints.keep_days or checkpoints.max_mb in config.yml",
}

// A Store is a folder of numbered packs, which are pruned one by one. It is for one goroutine, and must be closed.
type Store struct {
	dir   string
	packs map[int]*pack.Pack
	// added holds what this Store has added to each pack.
	added map[int]map[pack.Sum]pack.Ref
}

// NewStore returns the Store in dir. It touches nothing.
func NewStore(dir string) *Store {
	return &Store{dir: dir, packs: map[int]*pack.Pack{}, added: map[int]map[pack.Sum]pack.Ref{}}
}

// Path returns the file of the pack with that number.
func (s *Store) Path(number int) string { return filepath.Join(s.dir, strconv.Itoa(number)+PackSuffix) }

func (s *Store) open(number, flag int) (*pack.Pack, error) {
	if open := s.packs[number]; open != nil {
		return open, nil
	}
	opened, err := pack.Open(s.Path(number), flag)
	if errors.Is(err, fs.ErrNotExist) && flag == 0 {
		return nil, ErrPruned
	} else if err == nil {
		s.packs[number] = opened
	}
	return opened, err
}

// Put stores the contents of state in the pack with that number, and returns the state that finds them.
func (s *Store) Put(number int, state State, data []byte) (State, error) {
	if !state.hasContents() {
		return state, nil
	}
	state.Pack = number
	if ref, stored := s.added[number][state.Contents.Sum]; stored {
		state.Contents = ref
		return state, nil
	}
	into, err := s.open(number, os.O_CREATE)
	if err != nil {
		return state, err
	}
	batch := into.Batch()
	if err := errors.Join(batch.Add(&state.Contents, data), batch.Flush()); err != nil {
		return state, err
	}
	if s.added[number] == nil {
		s.added[number] = map[pack.Sum]pack.Ref{}
	}
	s.added[number][state.Contents.Sum] = state.Contents
	return state, nil
}

// Sync makes all that was put survive a power cut.
func (s *Store) Sync() (err error) {
	for number := range s.added {
		err = errors.Join(err, s.packs[number].Sync(), disk.SyncDir(s.dir))
	}
	return err
}

// Renew makes the packs that were read as young as one that is written now.
func (s *Store) Renew() {
	for number := range s.packs {
		_ = os.Chtimes(s.Path(number), time.Time{}, time.Now()) // at worst it is pruned on time
	}
}

// Close closes the packs.
func (s *Store) Close() {
	for _, open := range s.packs {
		_ = open.Close() // Sync reports what was not written
	}
}

// A version is a state whose contents are in the Store or, if it has no pack, in data.
type version struct {
	State
	data []byte
}

func (s *Store) read(v version) ([]byte, error) {
	if v.Pack == 0 {
		return v.data, nil
	}
	from, err := s.open(v.Pack, 0)
	if err != nil {
		return nil, err
	}
	return from.Read(v.Contents)
}
