package main

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/spf13/pflag"

	"chi/builtins/testkit"
	"chi/bundles"
	"chi/engine/fspath"
	"chi/engine/hint"
)

type testFlags struct {
	pattern string
	watch   bool
	timeout float64
}

func bundleTestCommand() command {
	return command{
		name: "test", operands: "[PATH]",
		summary: "Run the tests of the bundle in a folder, by default this one.",
		details: `Tests are test/**/*.test.js and .ts, and import { test, assert, load } from "chi/test".
They reach nothing beyond a temporary home: the model, the network and processes are canned.
Exit status: 0; 1 if a test fails or none is found; 2 for usage; 130 on Ctrl-C.`,
		setup: func(flags *pflag.FlagSet) action {
			var f testFlags
			flags.StringVar(&f.pattern, "run", "", "run only the tests whose name matches the regular expression `PATTERN`")
			flags.BoolVar(&f.watch, "watch", false, "run again after each save, until Ctrl-C")
			flags.Float64Var(&f.timeout, "timeout", 10, "fail a test after this many `SECONDS`, unless it has its own timeoutMs")
			return func(ctx context.Context, p process, operands []string) error { return p.test(ctx, operands, f) }
		},
	}
}

func (p process) test(ctx context.Context, operands []string, f testFlags) error {
	if err := checkTimeout(f.timeout); err != nil {
		return err
	}
	dir, err := p.bundleFolder(operands)
	if err != nil {
		return err
	}
	suite := testkit.Suite{
		Dir: fspath.Resolve(dir), Temp: fspath.Abs(cmp.Or(p.env.Get("TMPDIR"), "/tmp"), p.cwd, ""),
		Timeout:    time.Duration(f.timeout * float64(time.Second)),
		Executable: p.executable, Shipped: bundles.Shipped(), Now: p.now, Out: p.stdout,
	}
	if f.pattern != "" {
		if suite.Filter, err = regexp.Compile(f.pattern); err != nil {
			return hint.With(usagef("--run: %w", err), `put \ before a character that is meant as it stands`)
		}
	}
	if f.watch {
		return suite.Watch(ctx)
	}
	if err := suite.Run(ctx); !errors.Is(err, testkit.ErrFailed) {
		return err
	}
	return exitStatus(exitFailure)
}
