package main

import (
	"context"

	"github.com/spf13/pflag"

	"chi/engine"
	"chi/engine/link"
)

// workerCommand runs a stored session with nobody in front of it. link.Courier starts it.
func workerCommand() command {
	return command{
		name: link.WorkerCommand, operands: "ID", hidden: true,
		summary: "Run a session in the background until it has nothing left to do.",
		setup: func(flags *pflag.FlagSet) action {
			f := declareLaunchFlags(flags)
			return func(ctx context.Context, p process, operands []string) error {
				f.resume = operands[0]
				listening := false
				err := p.work(ctx, f, func() {
					listening = true
					_, _ = p.stdout.Write(link.Report(nil)) // the sender may have gone
				})
				if !listening {
					_, _ = p.stdout.Write(link.Report(err))
				}
				return err
			}
		},
	}
}

func (p process) work(ctx context.Context, f *launchFlags, listening func()) error {
	w, err := p.open()
	if err != nil {
		return err
	}
	return w.launch(f, func(options engine.Options) error {
		options.Attended = true // by whoever runs chi answer
		session, err := engine.Open(options)
		if err != nil {
			return err
		}
		defer killTasksOnQuit(ctx, session)()
		listening()
		session.Start(ctx)
		go session.WatchEdits(ctx)
		session.Work(ctx)
		return session.Close(ctx)
	})
}
