package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"chi/cmd/chi/internal/terminal"
	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/plain"
)

// maxListed keeps a list of models to a screen.
const maxListed = 30

// An Interview asks the user, and contacts the one host that they choose.
type Interview struct {
	Terminal *terminal.Terminal
	Out      io.Writer
	Config   config.Config
	Env      config.Environ
}

// Complete asks for a host, unless choice has one, and then for a model.
func (i Interview) Complete(ctx context.Context, choice Choice) (_ Choice, err error) {
	if choice.HostName == "" {
		if choice, err = i.host(ctx); err != nil {
			return choice, err
		}
	}
	return i.model(ctx, choice)
}

// errAgain asks again without a complaint.
var errAgain = errors.New("again")

// ask repeats the invitation until accept takes the answer.
func (i Interview) ask(ctx context.Context, invitation string, accept func(line string) error) error {
	for {
		line, ok := i.Terminal.Line(ctx, invitation)
		if !ok {
			return cmp.Or(ctx.Err(), errors.New("no model was chosen, and config.yml was not changed"))
		}
		switch err := accept(line); {
		case err == nil:
			return nil
		case !errors.Is(err, errAgain):
			fmt.Fprintln(i.Out, plain.Clean(hint.Text(err)))
		}
	}
}

// pick returns the option that line numbers, or else line itself.
func pick(line string, options []string) (string, error) {
	number, err := strconv.Atoi(line)
	switch {
	case line == "":
		return "", errAgain
	case err != nil || len(options) == 0:
		return line, nil
	case number < 1 || number > len(options):
		return "", fmt.Errorf("the numbers run from 1 to %d", len(options))
	}
	return options[number-1], nil
}

func (i Interview) host(ctx context.Context) (choice Choice, _ error) {
	names := hostNames(i.Config)
	table := tabwriter.NewWriter(i.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Which host serves your model?")
	for n, name := range names {
		host := i.Config.Hosts[name]
		fmt.Fprintf(table, "  %d) %s\t%s\t%s\n", n+1, plain.Visible(name), plain.Visible(host.PublicURL()), plain.Visible(host.KeyEnv))
	}
	_ = table.Flush()

	var request Request
	try := func(next Request) error {
		resolved, err := next.Resolve(i.Config, i.Env)
		if err == nil {
			request, choice = next, resolved
		}
		return err
	}
	err := i.ask(ctx, "A number, a name, or your server's URL: ", func(line string) error {
		name, err := pick(line, names)
		if err != nil {
			return err
		}
		return try(Request{Host: name})
	})
	if err != nil || slices.Contains(names, choice.HostName) {
		return choice, err
	}
	err = i.ask(ctx, "Its API, openai, responses or anthropic [openai]: ", func(line string) error {
		return try(Request{Host: request.Host, API: strings.ToLower(line)})
	})
	if err != nil {
		return choice, err
	}
	err = i.ask(ctx, "The environment variable that holds its key (not the key) [none]: ", func(line string) error {
		return try(Request{Host: request.Host, API: request.API, KeyEnv: line})
	})
	return choice, err
}

func (i Interview) model(ctx context.Context, choice Choice) (chosen Choice, _ error) {
	fmt.Fprintf(i.Out, "Asking %s for its models…\n", plain.Visible(choice.HostName))
	models, err := choice.Models(ctx, i.Config, i.Env, "the URL")
	invitation := "The model's name: "
	switch {
	case ctx.Err() != nil:
		return choice, ctx.Err()
	case err != nil:
		fmt.Fprintln(i.Out, "They cannot be listed:", plain.Clean(hint.Text(err)))
	case len(models) == 0:
		fmt.Fprintln(i.Out, "It lists none.")
	default:
		invitation = "A number, a name, or part of one to search for: "
	}
	listed, searched := i.list(models), ""
	err = i.ask(ctx, invitation, func(line string) error {
		name, err := pick(line, listed)
		if err != nil {
			return err
		}
		if len(models) > 0 && !slices.Contains(models, name) && name != searched {
			searched = name
			if found := containing(models, name); len(found) > 0 {
				listed = i.list(found)
				return errAgain
			}
			return errors.New("no listed model matches; type the name again to use it all the same")
		}
		chosen, err = choice.withModel(name, i.Env)
		return err
	})
	return chosen, err
}

// list numbers the first models, and returns those.
func (i Interview) list(models []string) []string {
	listed := models[:min(len(models), maxListed)]
	for n, name := range listed {
		fmt.Fprintf(i.Out, "  %d) %s\n", n+1, name)
	}
	if more := len(models) - len(listed); more > 0 {
		fmt.Fprintf(i.Out, "  … and %d more\n", more)
	}
	return listed
}

func containing(models []string, part string) []string {
	part = strings.ToLower(part)
	return slices.DeleteFunc(slices.Clone(models), func(name string) bool { return !strings.Contains(strings.ToLower(name), part) })
}
