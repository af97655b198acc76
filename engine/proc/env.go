package proc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/secret"
)

// Environment returns what commands inherit from parent under cfg's policy,
// with the overrides that keep them from waiting for a person.
func Environment(parent config.Environ, cfg config.Config) []string {
	keys := cfg.KeyVariables()
	inherited := slices.DeleteFunc(slices.Clone(parent), func(entry string) bool {
		name, value, valid := strings.Cut(entry, "=")
		switch {
		case !valid:
			return true
		case cfg.Env.Policy == "all", slices.Contains(cfg.Env.Pass, name):
			return false
		case cfg.Env.Policy == "none" && !isBasic(name):
			return true
		}
		return isSecret(name, value) || slices.Contains(keys, name)
	})
	return lastOfEach(append(inherited,
		"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "DEBIAN_FRONTEND=noninteractive",
		"GIT_OPTIONAL_LOCKS=0", // or git status could make the user's own commit fail
	))
}

// WithVariables returns env with a call's own variables set. It refuses those
// that would change which code a permitted program runs.
func WithVariables(env []string, set map[string]string) ([]string, error) {
	env = slices.Clone(env)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		switch {
		case !isName(name):
			return nil, hint.With(fmt.Errorf("%q is not a variable's name", plain.Clip(name, 100)), "use letters, digits and _, and do not start with a digit")
		case loadsCode(name):
			return nil, hint.With(fmt.Errorf("a call may not set %s", name), "it decides which code a program runs: leave it out, or set it before starting chi")
		case name == config.SessionVariable && set[name] == "":
			return nil, hint.With(fmt.Errorf("a call may not clear %s", name), "it tells chi that an agent is speaking: leave it out")
		case strings.Contains(set[name], "\x00"):
			return nil, hint.With(fmt.Errorf("the value of %s holds a NUL byte", name), "pass binary data through a file or standard input")
		}
		env = append(env, name+"="+set[name])
	}
	return lastOfEach(env), nil
}

// WithPWD returns env for a command that runs in dir. Programs trust PWD, and
// with it a shell's `cd ..` leaves a linked folder by the path that was judged.
func WithPWD(env []string, dir string) []string { return append(slices.Clip(env), "PWD="+dir) }

// lastOfEach drops the entries that a later one overrides, since programs
// disagree about which counts.
func lastOfEach(env []string) []string {
	kept, seen := make([]string, 0, len(env)), make(map[string]bool, len(env))
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			kept, seen[name] = append(kept, entry), true
		}
	}
	slices.Reverse(kept)
	return kept
}

func isBasic(name string) bool {
	switch name {
	case "PATH", "HOME", "SHELL", "TERM", "LANG", "TMPDIR", "USER":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

// isSecret passes the address of a proxy or a package index, even with a password
// in it: without it, a program would go straight to a public one.
func isSecret(name, value string) bool {
	if upper := strings.ToUpper(name); strings.Contains(upper, "PROXY") || strings.Contains(upper, "INDEX") || strings.Contains(upper, "REGISTRY") {
		return secret.IsName(name)
	}
	return secret.IsVariable(name, value)
}

func loadsCode(name string) bool {
	switch name {
	case "PATH", "LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "NODE_OPTIONS", "PYTHONPATH",
		"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "GIT_SSH_COMMAND", "GIT_SSH":
		return true
	}
	return strings.HasPrefix(name, "DYLD_")
}

func isName(name string) bool {
	const digits, letters = "0123456789", "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+digits) == ""
}
