package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
)

const (
	approvalsFormat = 1
	// orphanAge is how long a session's approvals outlive its folder.
	orphanAge = 30 * 24 * time.Hour
)

type approvalStore struct {
	Format     int        `json:"format"`
	LastNumber int        `json:"last_number"`
	Approvals  []Approval `json:"approvals"`
}

func (s *approvalStore) add(approval Approval) {
	for _, stored := range s.Approvals {
		if stored.Scope == approval.Scope && stored.Project == approval.Project && stored.Session == approval.Session &&
			stored.Digest == approval.Digest && slices.Equal(stored.Asks, approval.Asks) {
			return
		}
	}
	s.LastNumber++
	approval.Number = s.LastNumber
	s.Approvals = append(s.Approvals, approval)
}

// List returns the approvals of every project and session, oldest first.
func (a *Approvals) List() ([]Approval, error) {
	store, err := a.read()
	if errors.Is(err, disk.ErrDamaged) {
		// Under the lock, since another process may be mending it too.
		err = a.update(func(mended *approvalStore) error {
			store = mended
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return store.Approvals, nil
}

// Revoke removes the approval with that number, and returns it.
func (a *Approvals) Revoke(number int) (Approval, error) {
	var revoked Approval
	err := a.update(func(store *approvalStore) error {
		i := slices.IndexFunc(store.Approvals, func(stored Approval) bool { return stored.Number == number })
		if i < 0 {
			return hint.With(fmt.Errorf("no approval has the number %d", number), "chi guardrails list shows the numbers")
		}
		revoked = store.Approvals[i]
		store.Approvals = slices.Delete(store.Approvals, i, i+1)
		return nil
	})
	return revoked, err
}

func (a *Approvals) path() string { return filepath.Join(a.dirs.Approvals(), "approvals.json") }

func (a *Approvals) read() (*approvalStore, error) {
	store := &approvalStore{Format: approvalsFormat}
	if err := disk.ReadRecord(a.path(), approvalsFormat, store); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return store, nil
}

// update changes the store under its lock. A damaged one is moved aside first.
func (a *Approvals) update(change func(*approvalStore) error) error {
	unlock, err := disk.Lock(filepath.Join(a.dirs.Approvals(), "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	store, err := a.read()
	if errors.Is(err, disk.ErrDamaged) {
		store, err = &approvalStore{Format: approvalsFormat}, a.moveAside(err)
	}
	if err != nil {
		return err
	}
	if err := change(store); err != nil {
		return err
	}
	store.Approvals = slices.DeleteFunc(store.Approvals, a.isOrphan)
	return disk.WriteRecord(a.path(), store)
}

func (a *Approvals) moveAside(damage error) error {
	aside := a.path() + ".damaged-" + a.now().UTC().Format("20060102T150405.000")
	if err := os.Rename(a.path(), aside); err != nil {
		return fmt.Errorf("%w, and cannot be moved aside: %w", damage, err)
	}
	a.warn(fmt.Errorf("%w; it was moved to %s, and chi will ask again for what it held", damage, aside))
	return nil
}

func (a *Approvals) isOrphan(approval Approval) bool {
	if approval.Scope != Session || a.now().Sub(approval.Granted) < orphanAge {
		return false
	}
	_, err := os.Stat(filepath.Join(a.dirs.Sessions(), approval.Session))
	return errors.Is(err, fs.ErrNotExist)
}
