package bundlecmd

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/spf13/pflag"

	"chi/builtins/testkit"
	"chi/bundles"
	"chi/cmd/chi/internal/cli"
	"chi/engine/fspath"
	"chi/engine/hint"
)

type testFlags struct {
	pattern string
	watch   bool
	timeout float64
}

func bundleTestCommand() cli.Command {
	return cli.Command{
		Name: "test", Operands: "[PATH]",
		Summary: "Run the tests of the bundle in a folder, by default this one.",
		Details: `Tests are test/**/*.test.js and .ts, and import { test, assert, load } from "chi/test".
They reach nothing beyond a temporary home: the model, the network and processes are canned.
Exit status: 0; 1 if a test fails or none is found; 2 for usage; 130 on Ctrl-C.`,
		Setup: func(flags *pflag.FlagSet) cli.Action {
			var f testFlags
			flags.StringVar(&f.pattern, "run", "", "run only the tests whose name matches the regular expression `PATTERN`")
			flags.BoolVar(&f.watch, "watch", false, "run again after each save, until Ctrl-C")
			flags.Float64Var(&f.timeout, "timeout", 10, "fail a test after this many `SECONDS`, unless it has its own timeoutMs")
			return func(ctx context.Context, p cli.Process, operands []string) error { return test(ctx, p, operands, f) }
		},
	}
}

func test(ctx context.Context, p cli.Process, operands []string, f testFlags) error {
	if err := checkTimeout(f.timeout); err != nil {
		return err
	}
	dir, err := bundleFolder(p, operands)
	if err != nil {
		return err
	}
	suite := testkit.Suite{
		Dir: fspath.Resolve(dir), Temp: fspath.Abs(cmp.Or(p.Env.Get("TMPDIR"), "/tmp"), p.Cwd, ""),
		Timeout:    time.Duration(f.timeout * float64(time.Second)),
		Executable: p.Executable, Shipped: bundles.Shipped(), Now: p.Now, Out: p.Stdout,
	}
	if f.pattern != "" {
		if suite.Filter, err = regexp.Compile(f.pattern); err != nil {
			return hint.With(cli.Usagef("--run: %w", err), `put \ before a character that is meant as it stands`)
		}
	}
	if f.watch {
		return suite.Watch(ctx)
	}
	if err := suite.Run(ctx); !errors.Is(err, testkit.ErrFailed) {
		return err
	}
	return cli.ExitStatus(cli.ExitFailure)
}
