package proc

import "os"

// ShellArgv returns the arguments that run command in the best shell on env's PATH.
func ShellArgv(command string, env []string) []string {
	shell := []string{"/bin/sh"}
	if _, err := LookPath("bash", env); err == nil {
		// Without --norc, bash reads ~/.bashrc when it believes that sshd started it.
		shell = []string{"bash", "--norc"}
	} else if _, err := LookPath("sh", env); err == nil {
		shell = []string{"sh"}
	}
	return append(shell, "-c", "--", command)
}

// OwnBinary returns a path that re-executes the running chi, which was started
// from executable. On Linux it does so even after an upgrade has replaced that file.
func OwnBinary(executable string) string {
	const self = "/proc/self/exe"
	running, err := os.Stat(self)
	if onDisk, _ := os.Stat(executable); err == nil && !os.SameFile(running, onDisk) {
		return self
	}
	return executable
}
