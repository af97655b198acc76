package main

func bundleCommand() command {
	return command{
		name:        "bundle",
		summary:     "Try and install bundles.",
		subcommands: []command{tryCommand(), installCommand()},
	}
}
