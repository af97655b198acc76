package gitconfig

import (
	"slices"
	"strings"
)

// RunsProgram reports whether the setting can make git start a program, or
// read settings or hooks from another place.
func (e Entry) RunsProgram() bool {
	switch e.Section + "." + e.Name {
	case "remote.url", "remote.pushurl", "submodule.url", "branch.remote", "branch.pushremote", "remote.pushdefault":
		return namesHelper(e.Value)
	case "url.insteadof", "url.pushinsteadof":
		return namesHelper(e.Subsection)
	case "submodule.update":
		return strings.HasPrefix(e.Value, "!")
	case "protocol.allow":
		return e.Value != "never" && !slices.Contains([]string{"file", "git", "http", "https", "ssh"}, e.Subsection)
	case "core.hookspath", "init.templatedir", "remote.vcs", "remote.uploadpack", "remote.receivepack",
		"difftool.path", "mergetool.path", "browser.path", "man.path", "instaweb.httpd", "instaweb.modulepath", "lfs.path":
		return true
	case "sendemail.smtpserver":
		return strings.Contains(e.Value, "/")
	case "core.fsmonitor", "core.gitproxy", "diff.external", "merge.driver", "imap.tunnel", "interactive.difffilter",
		"filter.process", "lfs.args", "lfs.standalonetransferagent":
		return !isInert(e.Value)
	}
	switch e.Section {
	case "include", "includeif":
		return e.Includes()
	case "alias":
		return aliasRunsProgram(e.Value)
	case "hook":
		return true
	case "pager":
		return !isInert(e.Value)
	case "branch", "color", "advice":
		return false
	}
	// git and its add-ons name such settings alike, so this also holds for those to come.
	endings := []string{"cmd", "command", "program", "helper", "editor", "pager", "askpass", "browser", "viewer", "hook", "tool", "textconv", "clean", "smudge"}
	return !isInert(e.Value) && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(e.Name, ending) })
}

// isInert knows the values that switch a program off, or name one that does nothing.
func isInert(value string) bool {
	return slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "0", "1", "cat", ":"}, value)
}

// namesHelper spots HELPER::ADDRESS, as in ext::COMMAND.
func namesHelper(url string) bool {
	helper, _, found := strings.Cut(url, "::")
	return found && !strings.ContainsAny(helper, "/[")
}

// aliasRunsProgram also knows git's own ways to run a command, or to set one up.
func aliasRunsProgram(value string) bool {
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(value))
	if len(words) == 0 {
		return false
	}
	launchers := []string{
		"bisect", "clone", "config", "daemon", "difftool", "filter-branch", "for-each-repo", "hook", "init", "instaweb",
		"merge-index", "remote-ext", "send-email", "submodule", "submodule--helper", "web--browse",
	}
	if strings.ContainsAny(words[0][:1], "!-") || slices.Contains(launchers, words[0]) {
		return true
	}
	short := map[string]string{"rebase": "x", "grep": "O"}[words[0]]
	return slices.ContainsFunc(words[1:], func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(name, "--") {
			return strings.HasPrefix(name, "-") && strings.ContainsAny(name, short)
		}
		return len(name) > 2 && slices.ContainsFunc([]string{"--exec", "--upload-pack", "--receive-pack", "--open-files-in-pager", "--output"},
			func(option string) bool { return strings.HasPrefix(option, name) })
	})
}
