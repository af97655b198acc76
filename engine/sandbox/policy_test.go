package sandbox

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"chi/engine/config"
)

func TestReaches(t *testing.T) {
	policy := Policy{Loopback: true, ClosedPorts: []uint16{53}, Proxy: netip.MustParseAddrPort(ProxyHost + ":4000")}
	for address, want := range map[string]bool{
		"127.0.0.1:80": true, "127.8.8.8:80": true, "[::1]:80": true, "[::ffff:127.0.0.1]:80": true,
		ProxyHost + ":4000": true, ProxyHost + ":4001": false, "[::ffff:" + ProxyHost + "]:4001": false, "127.0.0.53:53": false,
		"10.0.0.1:80": false, "192.168.1.1:4000": false, "[fd00::1]:80": false, "192.0.2.1:80": false,
		"169.254.1.1:80": false, "[fe80::1]:80": false, "[::ffff:169.254.1.1]:80": false, "[::127.0.0.1]:80": false,
	} {
		if got := policy.Reaches(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestLongestPathDecides(t *testing.T) {
	policy := Policy{Read: []string{"/", "/p/hidden/out", "/tie"}, Write: []string{"/p"}, Hide: []string{"/p/hidden", "/tie"}, ReadOnly: []string{"/p/kept"}}
	for path, want := range map[string][2]bool{
		"/etc": {true, false}, "/p/a": {true, true}, "/p2": {true, false}, "/p/hidden/a": {}, "/p/hidden2": {true, true},
		"/p/hidden/out/1": {true, false}, "/p/kept/a": {true, false}, "/tie": {},
	} {
		if got := [2]bool{policy.Readable(path), policy.Writable(path)}; got != want {
			t.Errorf("%s: got read and write %v, want %v", path, got, want)
		}
	}
}

func scratch(t *testing.T) (root string, _ Place) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home := root + "/home"
	dirs := config.Dirs{Home: home, Temp: root, Config: home + "/.config/chi", State: home + "/.local/state/chi"}
	return root, Place{Project: config.Project{Cwd: home + "/p"}, Dirs: dirs, Temp: TempFor(dirs, "s")}
}

func TestTempThatHoldsHomeStaysClosed(t *testing.T) {
	root, place := scratch(t)
	policy := ForCommands(place, Settings{})
	if policy.Writable(root+"/home/a") || policy.Writable(root+"/a") || !policy.Writable(place.Temp+"/a") {
		t.Errorf("%+v", policy)
	}
}

func TestHomeThatIsARepository(t *testing.T) {
	root, place := scratch(t)
	place.Project.RepoRoot, place.Project.GitDir = root+"/home", root+"/home/.git"
	policy := ForCommands(place, Settings{})
	if policy.Writable(root+"/home/.bashrc") || !policy.Writable(root+"/home/p/a") {
		t.Errorf("%+v", policy)
	}
}

func TestCacheThatHoldsACredential(t *testing.T) {
	root, place := scratch(t)
	cache := root + "/home/.cache"
	for _, dir := range []string{cache + "/hub/token", cache + "/uv"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	place.Credentials, place.Env = []string{cache + "/hub/token"}, []string{"GOCACHE=" + root + "/home", "GOMODCACHE=relative"}
	if got, want := ForCommands(place, Settings{}).Write, []string{place.Temp, cache + "/uv", root + "/home/p"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// plant makes files below root. A text that starts with / makes a link to that path below root.
func plant(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if filepath.IsAbs(text) {
			err = errors.Join(err, os.Symlink(root+text, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o700))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestALinkThatACommandLeftOpensNothing(t *testing.T) {
	root, place := scratch(t)
	plant(t, root, map[string]string{
		"home/startup/a": "", "home/.cache/hub/token": "", "home/.cache/linter/a": "", "home/disk/a": "",
		"home/.cache/uv": "/home/startup", "home/.cache/other": "/home/startup", "tmp/go": "/home/startup", "tmp/out": "/home/startup", "home/.npm": "/home/disk",
	})
	place.Dirs.Temp, place.Credentials, place.Env = root+"/tmp", []string{root + "/home/.cache/hub/token"}, []string{"GOCACHE=" + root + "/tmp/go"}
	policy := ForCommands(place, Settings{Write: []string{root + "/tmp/out"}})
	for path, want := range map[string]bool{"/home/startup/a": false, "/home/.cache/hub/a": false, "/home/.cache/linter/a": true, "/home/disk/a": true} {
		if policy.Writable(root+path) != want {
			t.Errorf("%s: want writable: %v", path, want)
		}
	}
}

func TestOnlyTheCachesInUseAreMade(t *testing.T) {
	root, place := scratch(t)
	plant(t, root, map[string]string{"bin/npm": "", "bin/mvn": "", "bin/cargo": "", "home/p/core/Cargo.toml": ""})
	place.Env = []string{"PATH=" + root + "/bin"}
	policy, home := ForCommands(place, Settings{}), root+"/home"
	check := func(line string, want ...string) {
		t.Helper()
		own := policy.For(line, home+"/p")
		for _, cache := range []string{"/.npm", "/.m2/repository", "/.cargo/registry"} {
			if wanted := slices.Contains(want, cache); slices.Contains(own.Create, home+cache) != wanted || own.Writable(home+cache) != wanted {
				t.Errorf("%s: %s: want it made: %v", line, cache, wanted)
			}
		}
	}
	check("make", "/.cargo/registry")
	check("cd web&&npx tsc", "/.cargo/registry", "/.npm")
	plant(t, root, map[string]string{"home/p/pom.xml": "", "home/.npm/a": ""})
	check("make", "/.cargo/registry", "/.npm", "/.m2/repository")
}
