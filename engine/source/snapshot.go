package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
)

// Earlier texts are kept within these bounds, so that a resumed session can
// count the lines that changed since its model was last told.
const (
	keptRevisions = 64
	keptBytes     = 8 << 20
)

// maxTextBytes allows for decoding, in which one byte can become three.
const maxTextBytes = 3 * MaxBytes

// Text returns the source's last good text. It never runs anything.
func (s Source) Text() (string, error) {
	remedy := "run " + s.store.command("refresh", s.Name)
	if s.Push {
		remedy = "give it some with " + s.store.command("push", s.Name)
	}
	switch {
	case s.Snapshot.Revision == 0 && s.Error != "":
		return "", s.Err()
	case s.Snapshot.Revision == 0:
		return "", hint.With(fmt.Errorf("context %s has no text yet", s.Name), "%s", remedy)
	}
	text, err := s.textAt(s.Snapshot.Revision)
	if errors.Is(err, fs.ErrNotExist) {
		return "", hint.With(fmt.Errorf("the text of context %s is gone", s.Name), "%s", remedy)
	}
	return text, err
}

func (s Source) folder() string { return filepath.Join(s.store.dir, s.Name+"."+s.ID) }

func (s Source) pathAt(revision int) string {
	return filepath.Join(s.folder(), strconv.Itoa(revision)+".txt")
}

func (s Source) textAt(revision int) (string, error) {
	data, err := disk.Read(s.pathAt(revision), maxTextBytes)
	return string(data), err
}

// record stores the outcome of a refresh or a push, and returns the source as it is then.
func (s Source) record(out Output, failure error, now time.Time) (Source, error) {
	err := s.store.update(func(x *index) error {
		at, err := s.positionIn(x)
		if err != nil {
			return err
		}
		stored := &x.Sources[at]
		stored.Checks++
		stored.CheckedAt, stored.Error, stored.Remedy = now.UTC(), "", ""
		if failure != nil {
			stored.Error, stored.Remedy = plain.Line(failure.Error(), maxErrorBytes), plain.Line(hint.Of(failure), maxErrorBytes)
		} else {
			stored.FetchedAt = now.UTC()
			err = stored.take(out)
		}
		s = *stored
		return err
	})
	if err == nil {
		s.prune()
	}
	return s, err
}

// take makes out the snapshot. The text is on disk before the index names it.
func (s *Source) take(out Output) error {
	if digest := digestOf(out.Text); digest != s.Snapshot.Digest {
		s.Snapshot = Snapshot{
			Revision: s.Snapshot.Revision + 1, Digest: digest, Lines: countLines(out.Text),
			Summary: out.Summary, Hint: out.Hint, WakeRevision: s.Snapshot.WakeRevision,
		}
		if out.Wake {
			s.Snapshot.WakeRevision = s.Snapshot.Revision
		}
	} else if stored, _ := s.textAt(s.Snapshot.Revision); stored == out.Text {
		return nil
	}
	return disk.Replace(s.pathAt(s.Snapshot.Revision), []byte(out.Text), disk.FileMode)
}

// prune deletes the texts past what is kept. One that stays behind does no harm.
func (s Source) prune() {
	var bytes int64
	for revision := s.Snapshot.Revision; revision > 0; revision-- {
		info, err := os.Stat(s.pathAt(revision))
		if err != nil {
			return
		}
		if bytes += info.Size(); bytes > keptBytes || s.Snapshot.Revision-revision >= keptRevisions {
			_ = os.Remove(s.pathAt(revision))
		}
	}
}

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func countLines(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }
