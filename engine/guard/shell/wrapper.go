package shell

import (
	"path"
	"slices"
	"strings"

	"chi/engine/config"

	"mvdan.cc/sh/v3/syntax"
)

// wrapperSyntax describes a program that runs the command among its arguments:
// the options that take a value, and how many operands come before the command.
func wrapperSyntax(program string) (valued string, operands int, found bool) {
	switch program {
	case "nohup", "setsid", "busybox", "toybox", "chronic", "unbuffer", "eatmydata", "proxychains", "torsocks", "fakeroot", "valgrind",
		"cross-env", "firejail", "proxychains4", "dbus-run-session", "prlimit", "setpriv":
		return "", 0, true
	case "env":
		return "-u -C -S -P -a --unset --chdir --split-string --argv0", 0, true
	case "sudo", "doas", "pkexec", "run0":
		return "-u -g -C -D -h -p -R -r -T -t -U --user --group --chdir --host --prompt --role --type", 0, true
	case "unshare", "nsenter":
		return "-t -S -G --target --setuid --setgid", 0, true
	case "systemd-run":
		return "-u -p -E --unit --property --setenv --description --slice --working-directory", 0, true
	case "dotenv", "entr":
		return "-e -f -v", 0, true
	case "screen":
		return "-S -c -t -T -e -h -p", 0, true
	case "exec":
		return "-a", 0, true
	case "time":
		return "-f -o --format --output", 0, true
	case "nice", "ionice":
		return "-n -c --adjustment --class --classdata", 0, true
	case "stdbuf":
		return "-i -o -e --input --output --error", 0, true
	case "caffeinate":
		return "-t -w", 0, true
	case "strace", "ltrace":
		return "-o -e -p -s -u -E -P", 0, true
	case "xvfb-run":
		return "-n -s -e -f --server-args --server-num", 0, true
	case "npx", "bunx", "pnpx":
		return "-p -c --package --call", 0, true
	case "watch":
		return "-n -q -d? --interval", 0, true
	case "timeout", "gtimeout":
		return "-s -k --signal --kill-after", 1, true
	case "flock":
		return "-w -E --timeout --wait --conflict-exit-code", 1, true
	case "chrt", "taskset", "chroot":
		return "", 1, true
	}
	return "", 0, false
}

// wrapper runs the command that another program is given.
func (c *call) wrapper() bool {
	valued, skip, found := wrapperSyntax(c.program)
	if !found {
		return c.launcher()
	}
	o := c.note(leadingOptions(c.args, valued))
	command := from(o.operands, skip)
	if dropsSession(c.program, o) {
		c.world = c.clearSession(c.world)
	}
	if first(command) == "--" || c.program == "env" && first(command) == "-" {
		command = command[1:]
	}
	for len(command) > 0 {
		name, text, assigns := strings.Cut(command[0].text, "=")
		if !assigns || !syntax.ValidName(name) {
			break
		}
		c.world, command = c.export(c.world, name, command[0].with(text)), command[1:]
	}
	c.keepOwnWords(command)
	c.runWrapped(o, command)
	return true
}

// dropsSession reports whether a wrapper leaves config.SessionVariable out of its command's environment.
func dropsSession(program string, o options) bool {
	switch program {
	case "env":
		namesIt := func(name value) bool { return name.text == config.SessionVariable || Vague(name.text) }
		return o.has("-i", "--ignore-environment") || first(o.operands) == "-" || slices.ContainsFunc(o.values("-u", "--unset"), namesIt)
	case "exec":
		return o.has("-c")
	}
	return false
}

func (c *call) runWrapped(o options, command []value) {
	switch c.program {
	case "env":
		c.world = c.within(o.last(literal("."), "-C", "--chdir"))
		if split := o.values("-S", "--split-string"); len(split) > 0 {
			c.runShell(split[0].with("env "+split[0].text+` "$@"`), command, c.world, c.io)
			return
		}
	case "sudo", "doas":
		c.world = c.within(o.last(literal("."), "-D", "--chdir"))
		if o.has("-e", "--edit") {
			c.touch(Write, command...)
			return
		} else if len(command) == 0 && o.has("-s", "-i", "--shell", "--login") {
			command = []value{literal("sh")}
		}
	case "time", "strace", "ltrace":
		c.touch(Write, o.values("-o", "--output")...)
	case "npx":
		for _, code := range o.values("-c", "--call") {
			c.runLine([]value{code})
		}
	case "entr":
		if o.has("-s") {
			c.runLine(command)
			return
		}
	case "watch":
		if !o.has("-x", "--exec") {
			c.runLine(command)
			return
		}
	case "flock":
		if first(command) == "-c" || first(command) == "--command" {
			c.runLine(command[1:])
			return
		}
	}
	c.run(command, c.world)
}

// keepOwnWords drops the wrapped command, the last of the arguments, from a wrapper's record.
func (c *call) keepOwnWords(command []value) {
	c.record.Words = c.record.Words[:len(c.record.Words)-len(command)]
	c.record.Operands = c.record.Operands[:max(len(c.record.Operands)-len(command), 0)]
}

// launcher knows programs that run a command only in some of their uses, or have one run later.
func (c *call) launcher() bool {
	switch use := c.program + " " + first(c.args); {
	case slices.Contains([]string{"su", "runuser", "script", "nix-shell"}, c.program):
		o := c.options("-c -u -s -g --command --run --shell")
		if code := o.values("-c", "--command", "--run"); len(code) > 0 {
			c.runLine(code)
		} else if c.program == "runuser" {
			c.run(o.operands, c.world)
		} else if c.program == "su" {
			c.runFile(literal("-"), nil, true)
		}
	case slices.Contains([]string{"uv run", "poetry run", "pipenv run", "bundle exec", "npm exec", "pnpm exec", "yarn exec"}, use):
		c.run(leadingOptions(c.args[1:], "-p --python --with --project --package --extra --group").operands, c.world)
	case slices.Contains([]string{"mise exec", "mise x", "op run", "doppler run", "aws-vault exec", "devbox run", "chi sandbox"}, use) &&
		slices.Contains(c.args, literal("--")):
		command := c.args[slices.Index(c.args, literal("--"))+1:]
		c.note(parseOptions(c.args[:len(c.args)-len(command)], ""))
		c.run(command, c.world)
	case slices.Contains([]string{"conda run", "mamba run", "micromamba run", "pdm run", "pixi run", "asdf exec", "rbenv exec", "pyenv exec"}, use):
		c.run(leadingOptions(c.args[1:], "-n -p -e --name --prefix --environment").operands, c.world)
	case c.program == "hyperfine" || c.program == "concurrently":
		o := c.options("-w -r -m -M -n -p -s -c -S --warmup --runs --names --prepare --setup --cleanup --shell --export-json --export-markdown")
		for _, code := range append(o.values("--prepare", "--setup", "--cleanup", "-p"), o.operands...) {
			c.runLine([]value{code})
		}
	case c.program == "watchexec":
		c.runLine(leadingOptions(c.args, "-e -w -i -f -d -s --exts --watch --ignore --filter --debounce --signal").operands)
	case c.program == "nodemon":
		c.runLine(c.options("-x --exec").values("-x", "--exec"))
	case c.program == "at" || c.program == "batch":
		c.runFile(c.options("-f -q -t").last(literal("-"), "-f"), nil, true)
	case c.program == "tmux":
		c.tmux()
	case use == "direnv exec":
		c.run(from(c.args, 2), c.world)
	case use == "go run":
		c.goRun()
	case c.program == "go" && slices.Contains([]string{"build", "test"}, first(c.args)):
		if i := slices.Index(c.args, literal("-o")); i >= 0 {
			c.touch(Write, literal(first(c.args[i+1:])))
		}
		c.readsArguments(c.args[1:])
	case c.program == "crontab":
		c.readsArguments(c.options("-u").operands) // or -ulee would hold -l
	case c.program == "gh" && slices.ContainsFunc(c.args, func(arg value) bool { return arg.text == "checkout" || arg.text == "co" }):
		c.repos.switched = true
		c.readsArguments(c.args)
	case c.program == "chi":
		c.record.HidesSession = c.hidesSession(c.world)
		c.readsArguments(c.options("-p -m --prompt --message --model --thinking --toolkit --set --allow --cmd --why --hint").operands)
	default:
		return false
	}
	return true
}

// tmux runs the command of a new session, window or pane.
func (c *call) tmux() {
	args := leadingOptions(c.args, "-L -S -f").operands
	starters := []string{"new", "new-session", "neww", "new-window", "splitw", "split-window", "run", "run-shell", "respawn-pane"}
	if slices.Contains(starters, first(args)) {
		o := leadingOptions(args[1:], "-s -n -t -c -e -x -y -F -l")
		if c.world = c.within(o.last(literal("."), "-c")); len(o.operands) == 1 {
			c.runLine(o.operands)
		} else {
			c.run(o.operands, c.world)
		}
	}
}

// goRun recognises chi, run from its source.
func (c *call) goRun() {
	operands := leadingOptions(c.args[1:], "-C -tags -ldflags -gcflags -mod -modfile -exec").operands
	if len(operands) == 0 {
		return
	}
	source, _, _ := strings.Cut(c.abs(operands[0].text), "@")
	args := operands[1:]
	if strings.HasSuffix(source, ".go") {
		source = path.Dir(source)
		for strings.HasSuffix(first(args), ".go") {
			args = args[1:]
		}
	}
	if path.Base(source) == "chi" {
		c.run(append([]value{literal("chi")}, args...), c.world)
	} else {
		c.readsArguments(operands)
	}
}
