package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

type counter struct {
	Format int `json:"format"`
	Count  int `json:"count"`
}

func TestReadRefuses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := errors.Join(Replace(dir+"/big", make([]byte, 1025), FileMode), syscall.Mkfifo(dir+"/pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"big": "the limit is 1 KiB", "pipe": "not a regular file", ".": "is a folder"} {
		if _, err := Read(filepath.Join(dir, name), 1024); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestReadRecordChecksFormat(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]error{
		`{"format":1,"count":2}`:     nil,
		`{"format":2,"count":"new"}`: ErrNewer,
		`{"count":2,"format":1}`:     nil,
		`{"count":"new","format":2}`: ErrNewer,
		`{"format":"1"}`:             ErrDamaged,
		`["format",1]`:               ErrDamaged,
		`{"count":2}`:                ErrDamaged,
		`{"format":1,"cou`:           ErrDamaged,
	} {
		path := filepath.Join(t.TempDir(), "record.json")
		if err := os.WriteFile(path, []byte(content), FileMode); err != nil {
			t.Fatal(err)
		}
		if err := ReadRecord(path, 1, &counter{}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", content, err, want)
		}
	}
}

func TestLockSerialisesUpdates(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "record.json")
	if err := WriteRecord(path, counter{Format: 1}); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			unlock, err := Lock(path + ".lock")
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			var record counter
			err = ReadRecord(path, 1, &record)
			record.Count++
			if err = errors.Join(err, WriteRecord(path, record)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	var record counter
	if err := ReadRecord(path, 1, &record); err != nil || record.Count != 8 {
		t.Errorf("got %+v, %v; want a count of 8", record, err)
	}
}

func TestHeldLock(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "lock")
		unlock, err := TryLock(path)
		if err != nil || !IsLocked(path) {
			t.Fatalf("got %v, and locked is %v", err, IsLocked(path))
		}
		if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
			t.Errorf("TryLock: got %v, want %v", err, ErrLocked)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := LockContext(ctx, path); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("LockContext: got %v, want it to give up", err)
		}
		time.AfterFunc(time.Minute, unlock)
		if unlock, err = LockContext(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		if unlock(); IsLocked(path) {
			t.Error("the lock outlived its holder")
		}
	})
}

func BenchmarkReadRecord(b *testing.B) {
	type record struct {
		Format int               `json:"format"`
		Files  map[string]string `json:"files"`
	}
	path, stored := filepath.Join(b.TempDir(), "record.json"), record{1, map[string]string{}}
	for n := range 100 {
		stored.Files[strconv.Itoa(n)] = strings.Repeat("0", 64)
	}
	if err := WriteRecord(path, stored); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := ReadRecord(path, 1, &record{}); err != nil {
			b.Fatal(err)
		}
	}
}
