package guard

import (
	"path/filepath"
	"strings"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/guard/shell"
)

// A scene is a call as the rules see it.
type scene struct {
	tool       string
	isShell    bool
	sessionDir string
	actions    []action
	// unparsed and unknown are the doubts of the shell analysis.
	unparsed, unknown string
}

// An action is what all the fields of a rule must match together: one simple
// command, or what a tool does without a shell, which has no words.
type action struct {
	*shell.Command
	text    string // the words, joined
	inShell bool
}

func observe(call Call, options Options) *scene {
	targets, home := call.Targets, options.Dirs.Home
	folder := call.folder(options.Project, home)
	s := &scene{tool: call.Tool, sessionDir: call.SessionDir, isShell: targets.Command != ""}
	if s.isShell {
		analysis := shell.Analyze(targets.Command, shell.Setting{Cwd: folder, Dirs: options.Dirs, Env: options.Env})
		s.unparsed, s.unknown = analysis.Unparsed, analysis.Unknown
		s.actions = make([]action, 0, len(analysis.Commands)+1)
		for _, command := range analysis.Commands {
			s.actions = append(s.actions, action{command, strings.Join(command.Words, " "), true})
		}
	}
	if len(s.actions) > 0 && len(targets.Paths) == 0 {
		return s
	}
	direct, access := &shell.Command{Dir: folder}, shell.Read
	if targets.Writes {
		access = shell.Write
	}
	for _, typed := range targets.Paths {
		path := fspath.Abs(typed, folder, home)
		direct.Touches = append(direct.Touches, shell.Touch{Access: access, Path: path, Real: resolve(path)})
		// A tool may or may not clean link/.. away before the kernel sees it.
		if strings.Contains(typed, "..") {
			direct.Touches = append(direct.Touches, shell.Touch{Access: access, Path: path, Real: resolve(uncleaned(typed, folder, home))})
		}
	}
	s.actions = append(s.actions, action{Command: direct})
	return s
}

// folder is where the call acts.
func (c Call) folder(project config.Project, home string) string {
	return fspath.Abs(c.Targets.Cwd, project.Cwd, home)
}

func uncleaned(path, dir, home string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return home + "/" + rest
	} else if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

func resolve(path string) string {
	if len(path) > fspath.MaxBytes {
		return filepath.Clean(path)
	}
	return fspath.Resolve(path)
}

// removesTree reports whether an access takes away everything below its path.
func removesTree(access shell.Access) bool { return access == shell.Move || access == shell.Delete }
