package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/guard/gitconfig"
	"chi/engine/guard/gitrefs"
)

// repositories are what the line has done with git so far, and what is known of git's files.
type repositories struct {
	settings map[string]string // that the line gave
	made     map[string]bool   // the folders of its git init and git clone
	switched bool              // it may have checked out another branch

	projects map[string]config.Project    // by working folder
	configs  map[string]map[string]string // by git folder
	branches map[string]gitrefs.Branches  // by work tree
}

func newRepositories() repositories {
	return repositories{
		settings: map[string]string{}, made: map[string]bool{}, projects: map[string]config.Project{},
		configs: map[string]map[string]string{}, branches: map[string]gitrefs.Branches{},
	}
}

// git drops git's global options, expands aliases, and runs the subcommand.
func (c *call) git() bool {
	args := c.args
	if sub, found := strings.CutPrefix(c.program, "git-"); found {
		args = append([]value{literal(sub)}, args...)
	} else if c.program != "git" {
		return false
	}
	global := leadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	for _, folder := range append(global.values("-C"), global.values("--work-tree")...) {
		c.spend(len(c.dir) / bytesPerStep)
		c.world = c.within(folder)
	}
	for _, setting := range global.values("-c") {
		key, text, _ := strings.Cut(setting.text, "=")
		c.repos.settings[strings.ToLower(key)] = text
	}
	c.record.Dir, c.record.Words = c.dir, append([]string{"git"}, texts(global.operands)...)
	if len(global.operands) == 0 || global.has("--help", "-h", "--version") {
		c.record.Words = c.record.Words[:1]
		return true
	}
	sub := global.operands[0].text
	c.args = global.operands[1:]
	valued, known := gitSyntax(sub)
	o := c.options(valued)
	switch {
	case known:
		c.gitSubcommand(sub, o)
		c.replaceBranch(sub, o)
	case Vague(sub):
		c.cannotKnow("the subcommand in " + c.describe())
	default:
		c.gitAlias(sub)
	}
	return true
}

// gitSyntax lists the options that take a value for git's common subcommands,
// which no alias can replace.
func gitSyntax(sub string) (valued string, known bool) {
	switch sub {
	case "commit", "tag", "merge", "stash":
		return "-m -F -C -c -u? -S? --message --file --author --date --fixup --trailer", true
	case "checkout", "switch", "worktree":
		return "-b -B -c -C --orphan --create --reason", true
	case "restore":
		return "-s --source", true
	case "clean":
		return "-e --exclude", true
	case "rebase":
		return "-x -s -X --exec --onto --strategy-option", true
	case "clone", "init":
		return "-b -o -c -j --branch --origin --depth --config --filter --template --reference --initial-branch --jobs", true
	case "config":
		return "-f --file --type --default", true
	case "archive", "format-patch", "diff":
		return "-o --output", true
	case "push":
		return "-o --push-option", true
	case "branch":
		return "-u", true
	case "add", "am", "apply", "bisect", "blame", "cherry-pick", "fetch", "grep", "log", "ls-files", "mv", "pull",
		"remote", "reset", "rev-parse", "revert", "rm", "show", "status", "submodule":
		return "", true
	}
	return "", false
}

func (c *call) gitSubcommand(sub string, o options) {
	switch sub {
	case "add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "pull", "rebase", "reset", "restore", "revert", "rm", "switch":
		c.touch(Write, literal("."))
	}
	switch verb := first(o.operands); sub {
	case "checkout":
		if slices.ContainsFunc(o.operands, c.isPathspec) {
			c.record.Flags = append(c.record.Flags, "--")
		}
	case "config":
		c.gitConfigure(o)
	case "clone":
		c.makeRepository(firstOr(from(o.operands, 1), literal(strings.TrimSuffix(baseName(verb), ".git"))))
	case "init":
		c.makeRepository(firstOr(o.operands, literal(".")))
	case "worktree":
		if verb == "add" || verb == "move" || verb == "remove" {
			c.touch(Write, o.operands[1:min(len(o.operands), 2)]...)
		}
	case "archive", "format-patch", "diff":
		c.touch(Write, o.values("-o", "--output")...)
	case "rm", "mv":
		c.touchEntry(Write, o.operands...)
	case "add":
		c.readsArguments(o.operands)
	case "rebase":
		for _, code := range o.values("-x", "--exec") {
			c.runLine([]value{code})
		}
	case "submodule", "bisect":
		if verb == "foreach" || verb == "run" {
			c.runLine(leadingOptions(c.args[slices.Index(texts(c.args), verb)+1:], "").operands)
		}
	case "rev-parse":
		c.printRepoPath(o)
	case "ls-files":
		c.print(literal(anyName))
	}
	if sub == "diff" && o.has("--name-only") {
		c.print(literal(anyName))
	}
}

func (c *call) makeRepository(folder value) {
	c.touch(Write, folder)
	c.repos.made[c.abs(folder.text)] = true
}

// isPathspec tells a file from a branch, as git checkout must. A folder's bare
// name is taken for a branch's.
func (c *call) isPathspec(operand value) bool {
	if name := operand.text; operand.glob || name == "." || name == ":/" || strings.HasPrefix(name, "./") ||
		strings.HasPrefix(name, "..") || strings.HasSuffix(name, "/") {
		return true
	}
	info := c.stat(c.locate(operand.text), os.Lstat)
	return info != nil && !info.IsDir()
}

func (c *call) gitConfigure(o options) {
	operands, changes := o.operands, o.has("--unset", "--unset-all", "--remove-section", "--edit", "-e")
	switch first(operands) {
	case "get", "list":
		return
	case "set", "unset", "edit", "remove-section", "rename-section":
		operands, changes = operands[1:], true
	}
	if !changes && (len(operands) < 2 || o.has("--get", "--get-all", "--get-regexp")) {
		return
	}
	switch key := strings.ToLower(first(operands)); {
	case key == "core.hookspath":
		c.touch(Write, literal(".git/hooks"))
	case len(operands) > 1:
		c.repos.settings[key] = operands[1].text
	}
	c.touch(Write, o.values("-f", "--file")...)
	switch {
	case o.has("--global"):
		c.touch(Write, inside(join(c.lookup(c.world, "HOME"), " "), ".gitconfig"))
	case o.has("--system"):
		c.touch(Write, literal("/etc/gitconfig"))
	}
}

func (c *call) gitAlias(name string) {
	key := "alias." + strings.ToLower(name)
	expansion, found := c.repos.settings[key]
	if !found {
		gitDir := c.project().GitDir
		if c.repos.configs[gitDir] == nil {
			c.repos.configs[gitDir] = gitconfig.Load(c.setting.Dirs, gitDir)
		}
		expansion = c.repos.configs[gitDir][key]
	}
	if code, isShell := strings.CutPrefix(expansion, "!"); isShell {
		c.runShell(literal(code+` "$@"`), c.args, c.world, c.io)
	} else if subcommand, _, _ := strings.Cut(code, " "); code != "" && subcommand != name {
		c.runShell(literal("git "+code+` "$@"`), c.args, c.world, c.io)
	}
}

// project finds the repository that the command runs in.
func (c *call) project() config.Project {
	project, found := c.repos.projects[c.dir]
	if c.spend(len(c.dir)/bytesPerStep) && !found && path.IsAbs(c.dir) && c.spend(2*diskSteps*strings.Count(c.dir, "/")+len(c.dir)) {
		project = config.FindProject(c.dir)
		c.repos.projects[c.dir] = project
	}
	return project
}
