package promptcmd

import (
	"context"

	"github.com/spf13/pflag"

	"chi/cmd/chi/internal/cli"
	"chi/cmd/chi/internal/sessions"
	"chi/engine/link"
)

// WorkerCommand runs a stored session with nobody in front of it. link.Courier starts it.
func WorkerCommand() cli.Command {
	return cli.Command{
		Name: link.WorkerCommand, Operands: "ID", Hidden: true,
		Summary: "Run a session in the background until it has nothing left to do.",
		Setup: func(flags *pflag.FlagSet) cli.Action {
			f := sessions.DeclareLaunchFlags(flags)
			return func(ctx context.Context, p cli.Process, operands []string) error {
				f.Resume = operands[0]
				listening := false
				w, err := p.Open()
				if err == nil {
					err = sessions.Work(ctx, w, f, func() {
						listening = true
						_, _ = p.Stdout.Write(link.Report(nil)) // the sender may have gone
					})
				}
				if !listening {
					_, _ = p.Stdout.Write(link.Report(err))
				}
				return err
			}
		},
	}
}
