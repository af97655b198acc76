package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/proc"
	"chi/engine/sandbox"
	"chi/engine/sandbox/confine"
)

// The test binary also plays the helper, a chi that runs one command, and a program that makes odd system calls.
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case Requested(args):
		_, version, _ := strings.Cut(args[1], " ABI ")
		abi, _ := strconv.Atoi(version)
		os.Exit(help(args[1], os.Stdin, confine.Options{MaxABI: abi}))
	case len(args) == 3 && args[0] == "play-chi":
		exitWith(playChi(args[1], args[2]))
	case len(args) > 1 && args[0] == "play":
		exitWith(play(args[1], args[2:]))
	}
	os.Exit(m.Run())
}

func exitWith(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// playChi runs script under a policy in JSON, which may be null.
func playChi(encoded, script string) error {
	var policy *sandbox.Policy
	self, err := os.Executable()
	if err := errors.Join(err, json.Unmarshal([]byte(encoded), &policy)); err != nil {
		return err
	}
	k := New(Options{Executable: self, Session: "played"})
	defer k.Close()
	process, err := proc.Start(proc.Spec{
		Argv: []string{"bash", "-c", script}, Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stdout, Launcher: k.Under(policy),
	})
	if err == nil && process.Wait().Code != 0 {
		err = fmt.Errorf("%+v", process.Wait())
	}
	return err
}

const key = "PRIVATE-KEY-TEXT"

// A world is a scratch home with a key and a project in it, and a session's Keeper.
type world struct {
	*testing.T
	root, home, project string
	place               sandbox.Place
	settings            sandbox.Settings
	// policy, if set, replaces that of the model's commands.
	policy *sandbox.Policy
	keeper *Keeper
	group  *proc.Group
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	root, err := os.MkdirTemp("", "w") //nolint:usetesting // a socket's path must be short
	must(t, err)
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	self, err := os.Executable()
	must(t, err)
	home := root + "/home"
	w := &world{T: t, root: root, home: home, project: home + "/project", group: new(proc.Group)}
	dirs := config.Dirs{Home: home, Temp: root + "/tmp", Config: home + "/.config/chi", State: home + "/.local/state/chi"}
	w.place = sandbox.Place{
		Project: config.Project{Cwd: w.project}, Dirs: dirs, Temp: sandbox.TempFor(dirs, "session"),
		Credentials: []string{home + "/.ssh", home + "/.aws"}, Outputs: []string{dirs.State + "/outputs"},
		Env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SELF=" + self, "SHARED=" + dirs.Temp, "LC_ALL=C", "GORACE=atexit_sleep_ms=0",
			"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.test", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.test",
		},
	}
	for path, text := range map[string]string{
		"home/.ssh/id": key, "home/.config/chi/config.yml": key, "home/.local/state/chi/log": key, "home/.local/state/chi/outputs/1": "saved",
		"home/notes": "notes", "home/docs/a": "a", "home/project/file": "file", "tmp/other": "other",
	} {
		w.write(root+"/"+path, text)
	}
	w.keeper = New(Options{Executable: self, Session: w.session()})
	t.Cleanup(func() {
		w.group.Close()
		w.keeper.Close()
	})
	return w
}

// session also tells the helper which version of Landlock to play.
func (w *world) session() string { return w.root + " ABI " + os.Getenv("TEST_LANDLOCK_ABI") }

// limited reports whether this machine, or the one that is played, has a limit that mentions word.
func (w *world) limited(word string) bool {
	w.Helper()
	support, err := w.keeper.Probe()
	must(w.T, err)
	return strings.Contains(strings.Join(support.Limits, "\n"), word)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.Helper()
	must(w.T, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// needs skips the test unless the programs are installed.
func (w *world) needs(programs ...string) {
	w.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			w.Skipf("%s is not installed", program)
		}
	}
}

func (w *world) current() *sandbox.Policy {
	if w.policy != nil {
		return w.policy
	}
	policy := sandbox.ForCommands(w.place, w.settings)
	return &policy
}

type result struct {
	output  string
	code    int
	refused []sandbox.Refusal
}

func (w *world) runUnder(policy *sandbox.Policy, script string) result {
	w.Helper()
	output, launch := proc.NewCapture(1<<16, proc.KeepTail), w.keeper.Under(policy)
	exit, err := w.group.Run(w.Context(), proc.Spec{
		Argv: []string{"bash", "--norc", "-ec", script}, Dir: w.place.Project.Cwd, Env: w.place.Env, Stdout: output, Stderr: output, Launcher: launch,
	})
	must(w.T, err)
	return result{strings.TrimSpace(output.String()), exit.Code, launch.Refused()}
}

// outside runs a script unconfined, as the user would.
func (w *world) outside(script string) string {
	w.Helper()
	r := w.runUnder(nil, script)
	if r.code != 0 {
		w.Fatalf("%s: exit %d: %s", script, r.code, r.output)
	}
	return r.output
}

// allows returns the output of the last script.
func (w *world) allows(scripts ...string) (output string) {
	w.Helper()
	for _, script := range scripts {
		r := w.runUnder(w.current(), script)
		if output = r.output; r.code != 0 {
			w.Errorf("%s: exit %d, refused %v: %s", script, r.code, r.refused, r.output)
		}
	}
	return output
}

// refuses wants each script to fail on the sandbox, and not on a slip of its own. It returns what the last was refused.
func (w *world) refuses(scripts ...string) (refused []sandbox.Refusal) {
	w.Helper()
	for _, script := range scripts {
		r := w.runUnder(w.current(), script)
		said := strings.ToLower(r.output)
		denied := strings.Contains(said, "permission denied") || strings.Contains(said, "not permitted") || strings.Contains(said, "cross-device")
		if refused = r.refused; r.code == 0 || !denied || strings.Contains(r.output, key) {
			w.Errorf("%s: want a refusal, got exit %d: %s", script, r.code, r.output)
		}
	}
	return refused
}

func (w *world) equal(got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("got %v, want %v", got, want)
	}
}
