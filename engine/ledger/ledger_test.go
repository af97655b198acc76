package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"chi/engine/disk"
	"chi/engine/model"
)

// A member is a session that spends.
type member struct {
	*Ledger
	dir   string
	usage model.Usage
}

func join(t *testing.T, name string, parent *member) *member {
	t.Helper()
	m := &member{dir: t.TempDir()}
	if parent != nil {
		if err := parent.Share(m.dir); err != nil {
			t.Fatal(err)
		}
	}
	m.Ledger = Open(m.dir, name, func() model.Usage { return m.usage })
	return m
}

func (m *member) spend(t *testing.T, usage model.Usage) {
	t.Helper()
	m.usage = m.usage.Plus(usage)
	if _, err := m.Update(); err != nil {
		t.Error(err)
	}
}

func TestForksAddUpAndOutliveTheirRoot(t *testing.T) {
	t.Parallel()
	root := join(t, "root", nil)
	root.spend(t, model.Usage{Prompt: 7, Cost: new(0.5)})
	if files, _ := os.ReadDir(root.dir); len(files) > 0 {
		t.Errorf("a session without forks has %v", files)
	}
	forks := []*member{join(t, "a", root), join(t, "b", root)}
	forks = append(forks, join(t, "c", forks[0]))
	if err := os.RemoveAll(root.dir); err != nil {
		t.Fatal(err)
	}
	var spending sync.WaitGroup
	for _, fork := range forks {
		spending.Go(func() {
			for range 100 {
				fork.spend(t, model.Usage{Prompt: 10})
			}
		})
	}
	spending.Wait()
	resumed := Open(forks[2].dir, "c", forks[2].own)
	if total := resumed.Total(); total.Prompt != 3007 || *total.Cost != 0.5 || total.UnpricedTokens() != 3000 || resumed.Root() != "root" {
		t.Errorf("the total is %+v, and the root %s", total, resumed.Root())
	}
}

func TestDamageAndNewerLines(t *testing.T) {
	t.Parallel()
	root := join(t, "root", nil)
	fork := join(t, "fork", root)
	add := func(text string) {
		path := filepath.Join(root.dir, fileName)
		data, _ := os.ReadFile(path)
		if err := os.WriteFile(path, append(data, text...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add(`{"format":1,"session":"torn","usa`)
	fork.spend(t, model.Usage{Prompt: 3})
	if root.spend(t, model.Usage{Prompt: 4}); root.Total().Prompt != 7 {
		t.Errorf("the total is %+v", root.Total())
	}
	add(`{"format":2}` + "\n")
	if _, err := root.Update(); !errors.Is(err, disk.ErrNewer) {
		t.Errorf("a newer line gave %v", err)
	}
}
