package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/fspath"
	"chi/engine/guard/gitconfig"
	"chi/engine/guard/shell"
	"chi/engine/hostname"
	"chi/engine/tool"
)

// The rules under which the sandbox asks.
const (
	RuleNetwork    = "network"
	RuleUnconfined = "unconfined"
)

// sandboxRules match no call by themselves: the sandbox casts their votes, through Policy.SandboxVote.
func sandboxRules() []rule {
	never := func(*scene) (string, bool) { return "", false }
	return []rule{
		{vote: Vote{Verdict: Ask, Rule: RuleNetwork, Source: SourceChi}, match: never},
		{vote: Vote{Verdict: Ask, Rule: RuleUnconfined, Source: SourceChi}, match: never},
	}
}

// SandboxVote returns the ask of RuleNetwork or RuleUnconfined, or none if the user has disabled that rule.
func (p *Policy) SandboxVote(id, reason string, scopes ...Scope) []Vote {
	if slices.Contains(p.options.Config.Disable, id) {
		return nil
	}
	return []Vote{{Verdict: Ask, Rule: id, Reason: reason, Scopes: scopes, Source: SourceChi}}
}

// HostCall is a connection to host, in the form in which it is approved.
func HostCall(project config.Project, host string) Call {
	return Call{Tool: RuleNetwork, Host: host, Targets: tool.Targets{Command: host, Cwd: project.Root()}}
}

// Hosts returns the hosts that stored approvals allow here.
func (a *Approvals) Hosts() (hosts []hostname.Host) {
	approvals, _ := a.List() // what cannot be read allows nothing
	for _, stored := range approvals {
		holds := stored.Project == a.project.Key() && (stored.Scope != Session || stored.Session == a.session)
		if !holds || !slices.Contains(stored.Asks, AskID{Source: SourceChi, Rule: RuleNetwork}) {
			continue
		}
		if stored.Scope == Rule {
			return []hostname.Host{hostname.Any()}
		}
		hosts = append(hosts, hostname.Host{Name: stored.Host})
	}
	return hosts
}

// A Wall is the sandbox, as far as it concerns files. It takes resolved paths.
type Wall interface {
	Readable(path string) bool
	Writable(path string) bool
	// Listed reports whether the user opened path for writing, in config.yml.
	Listed(path string) bool
}

// An Exit is a call's need to leave the sandbox.
type Exit struct {
	// Asks are about actions that cannot work inside.
	Asks []Vote
	// Moot are about writes that the user has let confined commands make.
	Moot []Vote
	// Alone is true if the line holds nothing but such an action, so that an
	// answer which was given before the line was seen may let it out.
	Alone bool
}

// Exit finds those among a command's votes whose action cannot work inside wall.
// Only chi's own rules and the shipped ones count, or any bundle could open the sandbox.
func (p *Policy) Exit(call Call, votes []Vote, wall Wall) Exit {
	var exit Exit
	var line *outsideLine
	for _, vote := range votes {
		if vote.Verdict != Ask || vote.Source != SourceChi && vote.Source != "bundle:guardrails" {
			continue
		}
		if line == nil {
			line = &outsideLine{observe(call, p.options), p.options, wall}
		}
		if programs := line.programsFor(vote.Rule); programs != nil {
			exit.Asks = append(exit.Asks, vote)
			exit.Alone = exit.Alone || line.isOnly(call, programs)
		} else if vote.Rule == "write-outside-repo" {
			if _, listed := findTouch(line.scene, true, func(t shell.Touch) bool { return t.Access != shell.Read && wall.Listed(t.Real) }); listed {
				exit.Moot = append(exit.Moot, vote)
			}
		}
	}
	return exit
}

// An outsideLine is a command line that may have to leave the sandbox.
type outsideLine struct {
	*scene
	options Options
	wall    Wall
}

// programsFor returns nil if what the rule asks about works inside. Otherwise it
// returns the programs that do that action and run nothing else.
func (l *outsideLine) programsFor(rule string) []string {
	refused := func(test func(shell.Touch) bool) bool {
		_, found := findTouch(l.scene, true, test)
		return found
	}
	writes := func() bool {
		return refused(func(t shell.Touch) bool { return t.Access != shell.Read && !l.wall.Writable(t.Real) })
	}
	writers := []string{"cat", "chmod", "cp", "echo", "ln", "mkdir", "mv", "printf", "rm", "rmdir", "tee", "touch", "truncate", "unlink"}
	switch rule {
	case "git-push":
		return []string{"git"}
	case "sudo":
		return []string{"sudo", "doas", "su", "pkexec", "run0", "runuser"}
	case "crontab":
		return []string{"crontab"}
	case "chi-context-cmd":
		return []string{"chi"}
	case "shell-touches-chi":
		if _, found := findChi(l.scene, managesChi); found {
			return []string{"chi"}
		}
		fallthrough
	case "write-outside-repo", "delete-outside-repo":
		if writes() {
			return writers
		}
	case "read-private-key":
		if refused(func(t shell.Touch) bool { return t.Access == shell.Read && !l.wall.Readable(t.Real) }) {
			return []string{"cat", "cp", "grep", "head", "tail", "wc"}
		}
	}
	return nil
}

// isOnly reports whether the line is one of programs, as installed where no confined command could have changed it.
func (l *outsideLine) isOnly(call Call, programs []string) bool {
	program := shell.Single(call.Targets.Command)
	if !slices.Contains(programs, program) || l.unparsed+l.unknown != "" || len(l.actions) == 0 {
		return false
	}
	if l.mayBeReplaced(program) {
		return false
	}
	if _, connects := findTouch(l.scene, true, func(t shell.Touch) bool {
		return fspath.Within("/dev/tcp", t.Path) || fspath.Within("/dev/udp", t.Path)
	}); connects {
		return false
	}
	return program != "git" || len(l.actions) == 1 && l.isPlainPush(call)
}

// mayBeReplaced reports whether a confined command could have put its own program
// on PATH in the place of program, of the shell, or of one that git calls.
func (l *outsideLine) mayBeReplaced(program string) bool {
	for dir := range strings.SplitSeq(l.options.Env.Get("PATH"), ":") {
		if !filepath.IsAbs(dir) {
			return true
		}
		if !l.wall.Writable(dir) && !l.wall.Writable(resolve(dir)) {
			continue
		}
		entries, _ := os.ReadDir(dir) // a folder that is missing holds none
		if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			name := strings.ToLower(entry.Name())
			return slices.Contains([]string{program, "bash", "sh", "ssh", "gh", "gpg"}, name) || strings.HasPrefix(name, "git-")
		}) {
			return true
		}
	}
	return false
}

// isPlainPush reports whether a push runs only what the user set up. A push to a
// folder runs that repository's hooks, which a confined command may have written.
func (l *outsideLine) isPlainPush(call Call) bool {
	push, project := l.actions[0], l.options.Project
	// The analysis drops git's own options, such as -c, so the line itself must not have any.
	typed := strings.Fields(call.Targets.Command)
	if len(typed) < 2 || typed[1] != "push" || push.HasFlag("--receive-pack", "--exec", "--repo", "--recurse-submodules") ||
		config.FindProject(push.Dir).RepoRoot != project.RepoRoot {
		return false
	}
	remotes, known := namedRemotes(project)
	return known && !slices.ContainsFunc(slices.Concat(push.Operands, remotes), l.isWritableRepository)
}

// namedRemotes returns all that the repository's own settings could make a push go to, unless they have some other say in that.
func namedRemotes(project config.Project) (remotes []string, known bool) {
	for _, folder := range []string{"remotes", "branches"} { // git's older ways to name one
		if entries, _ := os.ReadDir(filepath.Join(project.GitDir, folder)); len(entries) > 0 {
			return nil, false
		}
	}
	for _, path := range []string{filepath.Join(project.GitDir, "config"), filepath.Join(project.OwnGitDir(), "config.worktree")} {
		text, readErr := disk.Read(path, 1<<20)
		entries, err := gitconfig.Parse(string(text))
		if err != nil || readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
			return nil, false
		}
		for _, entry := range entries {
			if entry.Includes() || strings.HasSuffix(entry.Name, "insteadof") {
				return nil, false
			}
			if entry.Section == "remote" || entry.Section == "branch" {
				remotes = append(remotes, entry.Value)
			}
		}
	}
	return remotes, true
}

// isWritableRepository errs towards true, for the spellings of a path that only git resolves.
func (l *outsideLine) isWritableRepository(remote string) bool {
	path, isURL := strings.CutPrefix(remote, "file://")
	if isURL && (!filepath.IsAbs(path) || strings.Contains(path, "%")) || strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "~/") {
		return true
	}
	path = fspath.Abs(path, l.options.Project.RepoRoot, l.options.Dirs.Home)
	return slices.ContainsFunc([]string{"/HEAD", "/.git", ".git/HEAD", ".git/.git"}, func(suffix string) bool {
		_, err := os.Stat(path + suffix)
		return err == nil && path != l.options.Project.RepoRoot && l.wall.Writable(resolve(path+suffix))
	})
}
