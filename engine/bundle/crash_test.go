package bundle_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"chi/engine/bundle/bundletest"
	"chi/engine/bundle/trash"
	"chi/engine/disk"
)

const usersLine = "the user's own line\n"

// numbered is a version of a bundle in which every file tells which. It drops a memory of the version before.
func numbered(n int) files {
	text := strconv.Itoa(n)
	return files{
		"manifest.yml": "name: demo\nplugin: plugin.js\nguardrails: {r.yml: }\nversion: " + text, "plugin.js": text, "guardrails/r.yml": text,
		"shared.md": text + "\nmiddle\n", "only-" + text + ".md": text,
	}
}

func (w *world) installNumbered() {
	w.install(numbered(0).Folder(w.t), options{})
	w.remember("shared.md", w.memory("shared.md")+usersLine)
}

// wholeCode returns the version that loads, and fails unless all of it is of that version.
func (w *world) wholeCode() string {
	entry, err := w.Entry("demo")
	if err != nil || entry.Err != nil {
		w.t.Errorf("it does not load: %v, %v", err, entry.Err)
		return ""
	}
	version := entry.Bundle.Manifest.Version
	w.equal("code and rules", []string{string(entry.Bundle.Code["plugin.js"]), string(entry.Rules[0].Data)}, []string{version, version})
	return version
}

// TestUpgradeUntilKilled is the child of TestAKilledUpgrade.
func TestUpgradeUntilKilled(t *testing.T) {
	home := os.Getenv("UPGRADE_HOME")
	if home == "" {
		t.Skip("runs only as a child")
	}
	w := &world{bundletest.Registry(home), t}
	if os.Getenv("KILL_AT_TRASH") != "" {
		w.Now = func() time.Time {
			if strings.Contains(bundletest.Read(w.Dirs.Bundles(), "system/demo/install.json"), "pending") {
				w.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			}
			return time.Now()
		}
	}
	for n := 1; n < 1000; n++ {
		w.upgrade(fmt.Sprint(home, "/v", n%3), options{})
		fmt.Println("upgraded")
	}
}

func TestAKilledUpgrade(t *testing.T) {
	t.Parallel()
	w, random, unfinished := newWorld(t), rand.New(rand.NewPCG(3, 4)), 0
	for n := range 3 {
		numbered(n).Write(t, fmt.Sprint(w.Dirs.Home, "/v", n))
	}
	w.installNumbered()
	for round := range 16 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestUpgradeUntilKilled$")
		child.Env = []string{"UPGRADE_HOME=" + w.Dirs.Home}
		if round == 0 {
			child.Env = append(child.Env, "KILL_AT_TRASH=1")
		}
		out, err := child.StdoutPipe()
		w.must(err)
		w.must(child.Start())
		if _, err := out.Read(make([]byte, 1)); err == nil {
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond) // picks the moment; nothing is waited for
		}
		_ = child.Process.Kill()
		w.fails(child.Wait(), "killed")
		if strings.Contains(bundletest.Read(w.Dirs.Bundles(), "system/demo/install.json"), "pending") {
			unfinished++
		}
		w.equal("the user's line, even before recovery", strings.HasSuffix(w.memory("shared.md"), usersLine), true)
		version := w.wholeCode()
		w.equal("the merged memory", w.memory("shared.md"), version+"\nmiddle\n"+usersLine)
		w.equal("the other memories", w.memory("only-0.md")+w.memory("only-1.md")+w.memory("only-2.md"), version)
		w.equal("memories owned", len(w.entry("demo").Memories), 2)
		if round == 0 {
			batches, err := trash.List(w.Dirs)
			w.must(err)
			w.equal("the dropped memory", []any{unfinished, bundletest.Read(batches[0].Dir, "only-0.md")}, []any{1, "0"})
		}
	}
	t.Logf("%d of 16 kills came between the record and the memories", unfinished)
	w.upgrade(numbered(7).Folder(t), options{})
	scope, _ := os.ReadDir(w.Dirs.Bundles() + "/system")
	slot, _ := os.ReadDir(w.Dirs.Bundles() + "/system/demo")
	w.equal("what the kills left is cleared away", []int{len(scope), len(slot)}, []int{1, 2})
}

func TestRacingUpgradesReadersAndMemoryWriters(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installNumbered()
	const rounds = 8
	var writers, readers sync.WaitGroup
	for n := 1; n <= 3; n++ {
		dir := numbered(n).Folder(t)
		writers.Go(func() {
			for range rounds {
				_, err := w.tryUpgrade(dir, options{})
				w.equal("upgrade", err, nil)
			}
		})
	}
	writers.Go(func() {
		for range rounds {
			unlock, err := disk.Lock(w.Dirs.Memories() + "/.lock")
			if err != nil {
				t.Error(err)
				return
			}
			w.equal("write", disk.Replace(w.Dirs.Memories()+"/shared.md", []byte(w.memory("shared.md")+usersLine), disk.FileMode), nil)
			unlock()
		}
	})
	done := make(chan struct{})
	readers.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				w.wholeCode()
			}
		}
	})
	writers.Wait()
	close(done)
	readers.Wait()
	w.equal("the merged memory", w.memory("shared.md"), w.wholeCode()+"\nmiddle\n"+strings.Repeat(usersLine, rounds+1))
}

func TestRacingFirstInstalls(t *testing.T) {
	t.Parallel()
	w, results := newWorld(t), make(chan error)
	const racers = 4
	for n := range racers {
		dir := numbered(n).Folder(t)
		go func() { results <- w.tryInstall(dir, options{}) }()
	}
	won := 0
	for range racers {
		if err := <-results; err == nil {
			won++
		} else {
			w.fails(err, "another source")
		}
	}
	w.equal("winners and memory", []any{won, w.memory("shared.md")}, []any{1, w.wholeCode() + "\nmiddle\n"})
}
