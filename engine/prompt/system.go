package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/plain"
	"chi/engine/private"
	"chi/engine/store"
)

const (
	instructionsFile = "AGENTS.md"
	maxInstructions  = 256 << 10
)

// A System is a session's system prompt, but for the memories. It holds nothing
// that changes during the session, so that the server's prompt cache holds.
type System struct {
	briefing store.Briefing
	project  config.Project
	sandbox  config.Sandbox
	// instructions are the project's own, in their frames.
	instructions []string
}

// NewSystem reads the project's instructions.
func NewSystem(briefing store.Briefing, project config.Project, sandbox config.Sandbox, closed *private.Files, warn func(error)) System {
	return System{briefing, project, sandbox, instructions(project, closed, warn)}
}

// Text words the prompt for a model that is offered the tools for which offers is true. It names no other.
func (s System) Text(offers func(tool string) bool) string {
	parts := append([]string{habits(offers), s.facts(offers)}, s.instructions...)
	if s.briefing.System != "" {
		parts = append(parts, s.briefing.System)
	}
	return strings.Join(parts, "\n\n")
}

func instructions(project config.Project, closed *private.Files, warn func(error)) (parts []string) {
	for _, dir := range foldersDownTo(project) {
		path := filepath.Join(dir, instructionsFile)
		text, err := readInstructions(path, closed)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warn(fmt.Errorf("left out of the prompt: %w", err))
		case strings.TrimSpace(text) != "":
			parts = append(parts, plain.Frame("project-instructions", text, "file", path))
		}
	}
	return parts
}

// foldersDownTo lists the folders from the project's root to its working folder.
func foldersDownTo(project config.Project) []string {
	folders := []string{project.Cwd}
	for dir := project.Cwd; dir != project.Root() && dir != "/"; {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
}

func readInstructions(path string, closed *private.Files) (string, error) {
	if err := closed.CheckProjectFile(path); err != nil {
		return "", err
	}
	data, err := disk.Read(path, maxInstructions)
	if err != nil {
		return "", err
	}
	text, err := plain.DecodeProse(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}
