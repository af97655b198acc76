package sessions

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"chi/engine/config"
)

// A SandboxFlag is the value of --sandbox, or "" if that was not given.
type SandboxFlag config.SandboxMode

// Declare adds the flag to a command.
func (f *SandboxFlag) Declare(flags *pflag.FlagSet) {
	flags.Var(f, "sandbox", "how far commands are confined, as a `MODE`: on, read-only or off")
}

// Apply puts the mode, if one was given, in the place of config.yml's.
func (f *SandboxFlag) Apply(settings *config.Config) {
	if *f != "" {
		settings.Sandbox.Mode = config.SandboxMode(*f)
	}
}

// Set implements pflag.Value.
func (f *SandboxFlag) Set(text string) error {
	if !slices.Contains(config.SandboxModes(), text) {
		return errors.New("want on, read-only or off")
	}
	*f = SandboxFlag(text)
	return nil
}

func (f *SandboxFlag) String() string { return string(*f) }

// Type implements pflag.Value.
func (*SandboxFlag) Type() string { return "string" }
