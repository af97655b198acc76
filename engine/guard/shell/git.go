package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/guard/gitconfig"
	"chi/engine/guard/gitrefs"
)

// repositories are what the line has done with git so far, and what is known of git's files.
type repositories struct {
	settings map[string]string // that the line gave
	made     map[string]bool   // the folders of its git init and git clone
	switched bool              // it may have checked out another branch
	merged   bool              // it may have run into a conflict
	created  map[string]bool   // the branches that it made
	included []string          // the files of settings that it named

	projects map[string]config.Project     // by working folder
	configs  map[string]gitconfig.Settings // by work tree and further files
	branches map[string]gitrefs.Branches   // by work tree
}

func newRepositories() repositories {
	return repositories{
		settings: map[string]string{}, made: map[string]bool{}, projects: map[string]config.Project{},
		created: map[string]bool{}, configs: map[string]gitconfig.Settings{}, branches: map[string]gitrefs.Branches{},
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
	c.takeSettings(global)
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
		if c.overwritesEdits(sub, o) {
			c.record.Flags = append(c.record.Flags, "--")
			if sub != "checkout" || o.has("--ours", "--theirs") {
				c.run([]value{literal("git"), literal("checkout"), literal("--")}, c.world)
			}
		}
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
		return "-b -B -c -C --orphan --create --reason --conflict", true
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
	case "difftool":
		return "-x -t --extcmd --tool", true
	case "add", "am", "apply", "bisect", "blame", "cherry-pick", "fetch", "grep", "log", "ls-files", "mv", "pull",
		"remote", "reset", "rev-parse", "revert", "rm", "show", "status", "submodule",
		"cat-file", "describe", "for-each-ref", "for-each-repo", "merge-base", "rev-list", "symbolic-ref":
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
	case "checkout", "switch":
		c.repos.created[first(o.values("-b", "-B", "-c", "-C"))] = true
	case "merge", "pull", "cherry-pick", "revert", "am", "apply", "stash":
		c.repos.merged = true
	case "difftool":
		c.runLine(o.values("-x", "--extcmd"))
	case "for-each-repo":
		c.run(append([]value{literal("git")}, leadingOptions(c.args, "--config").operands...), c.within(unknown()))
	case "branch", "tag", "describe", "merge-base", "rev-list", "symbolic-ref", "for-each-ref":
		c.print(literal(anyName))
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
		c.repos.merged = true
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
		c.print(literal(anyEntry))
	}
	if sub == "diff" && o.has("--name-only") {
		c.print(literal(anyEntry))
	}
}

func (c *call) makeRepository(folder value) {
	c.touch(Write, folder)
	c.repos.made[c.abs(folder.text)] = true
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
		c.setGit(key, operands[1].text)
	}
	c.touch(Write, o.values("-f", "--file")...)
	switch {
	case o.has("--global"):
		c.touch(Write, inside(join(c.lookup(c.world, "HOME"), " "), ".gitconfig"))
	case o.has("--system"):
		c.touch(Write, literal("/etc/gitconfig"))
	}
}

// gitAlias runs each thing that an alias may stand for.
func (c *call) gitAlias(name string) {
	name = strings.ToLower(name)
	settings := c.gitSettings()
	expansions := slices.Concat(settings.Values["alias."+name], settings.Values["alias."+name+".command"])
	if expansion, found := c.repos.settings["alias."+name]; found {
		expansions = append(expansions, expansion)
	}
	if settings.Incomplete {
		c.doubt("git's settings cannot all be read")
	}
	for _, expansion := range expansions {
		if code, isShell := strings.CutPrefix(expansion, "!"); isShell {
			c.runShell(literal(code+` "$@"`), c.args, c.within(literal(cmp.Or(c.project().RepoRoot, "."))), c.io)
		} else if subcommand, _, _ := strings.Cut(code, " "); code != "" && subcommand != name {
			c.runShell(literal("git "+code+` "$@"`), c.args, c.world, c.io)
		}
	}
}

// gitSettings reads git's files, with those that the environment or the line names.
func (c *call) gitSettings() gitconfig.Settings {
	more := slices.Clone(c.repos.included)
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"} {
		if file := c.variable(name); file != "" {
			more = append(more, c.abs(file))
		}
	}
	project := c.project()
	key := project.RepoRoot + "\x00" + strings.Join(more, "\x00")
	settings, found := c.repos.configs[key]
	if c.spend(len(key)/bytesPerStep) && !found && c.spend(16*diskSteps*(1+len(more))) {
		settings = gitconfig.Load(c.setting.Dirs, project, more...)
		settings.Incomplete = settings.Incomplete || slices.ContainsFunc(more, func(file string) bool {
			_, written := c.disk.contents[file]
			return written || Vague(file)
		})
		c.repos.configs[key] = settings
	}
	return settings
}

// variable returns what the line, or else the environment, has put in a variable.
func (c *call) variable(name string) string {
	if values, found := c.bound(c.world, name); found {
		return first(values)
	}
	return c.setting.Env.Get(name)
}

// takeSettings notes the settings that git is given by options and variables.
func (c *call) takeSettings(global options) {
	for i := 0; i < count(literal(c.variable("GIT_CONFIG_COUNT")), 0) && c.spend(1); i++ {
		c.setGit(c.variable("GIT_CONFIG_KEY_"+strconv.Itoa(i)), c.variable("GIT_CONFIG_VALUE_"+strconv.Itoa(i)))
	}
	for _, setting := range append(quotedFields(literal(c.variable("GIT_CONFIG_PARAMETERS"))), global.values("-c")...) {
		key, text, _ := strings.Cut(setting.text, "=")
		c.setGit(key, text)
	}
	for _, setting := range global.values("--config-env") {
		key, name, _ := strings.Cut(setting.text, "=")
		c.setGit(key, c.variable(name))
	}
}

func (c *call) setGit(key, text string) {
	key = strings.ToLower(key)
	if c.repos.settings[key] = text; strings.HasPrefix(key, "include") {
		c.repos.included = append(c.repos.included, fspath.Abs(text, c.dir, c.setting.Dirs.Home))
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
