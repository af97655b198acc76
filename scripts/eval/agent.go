package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gopkg.in/yaml.v3"

	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/plain"
)

// An agent is a program that does a task, and prints its events as lines of JSON.
type agent struct {
	name, program string
	// args come before the prompt, and files are the settings, by their path in a scratch.
	args  []string
	files map[string]string
	// read adds a line of output to an attempt, and reports whether the agent may go on.
	read func(line []byte, a *attempt) bool
}

// An attempt is one agent's go at one task.
type attempt struct {
	steps, prompt, completion int
	answer                    string
	// failure is why the agent did not finish, or "".
	failure string
}

// A target is the model under test, as the user's config.yml describes it.
type target struct {
	hostName, model string
	host            config.Host
	// settings is a config.yml with the user's hosts and nothing else.
	settings string
}

func findTarget(name string) (target, error) {
	dirs, err := config.FindDirs(os.Environ())
	if err != nil {
		return target{}, err
	}
	loaded, err := config.Load(dirs.ConfigFile())
	if err != nil {
		return target{}, err
	}
	hostName, model, _ := strings.Cut(name, ":")
	host, known := loaded.Hosts[hostName]
	if !known || model == "" {
		return target{}, fmt.Errorf("want a model as HOST:MODEL, with a host that is built in or in %s; got %q", dirs.ConfigFile(), name)
	}
	data, err := os.ReadFile(dirs.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return target{}, err
	}
	var kept struct {
		Hosts map[string]any `yaml:"hosts,omitempty"`
	}
	if err := yaml.Unmarshal(data, &kept); err != nil {
		return target{}, err
	}
	settings, err := yaml.Marshal(kept)
	return target{hostName, model, host, string(settings)}, err
}

func chiAgent(program string, t target, maxSteps int) agent {
	return agent{
		name: "chi", program: program,
		args:  []string{"--json", "--max-steps", strconv.Itoa(maxSteps), "--model", t.hostName + ":" + t.model, "-p"},
		files: map[string]string{"home/.config/chi/config.yml": t.settings},
		read: func(line []byte, a *attempt) bool {
			switch e, _ := event.Unmarshal(line); e := e.(type) {
			case event.Message:
				a.steps++
			case event.TurnEnd:
				a.answer, a.failure = e.Answer, e.Fault.Message
			case event.SessionEnd:
				a.prompt, a.completion = e.Usage.Prompt, e.Usage.Completion
			}
			return true
		},
	}
}

// piAgent is stopped after maxSteps, since it has no such limit of its own.
func piAgent(program string, t target, maxSteps int) (agent, error) {
	type object = map[string]any
	model := object{"id": t.model}
	for key, tokens := range map[string]int{"contextWindow": t.host.Models[t.model].Context, "maxTokens": t.host.Models[t.model].MaxTokens} {
		if tokens > 0 {
			model[key] = tokens
		}
	}
	provider := object{"baseUrl": t.host.URL, "api": "openai-completions", "apiKey": "none", "models": []object{model}}
	switch t.host.API {
	case config.Anthropic:
		provider["api"], provider["baseUrl"] = "anthropic-messages", strings.TrimSuffix(t.host.URL, "/v1")
	case "responses":
		provider["api"] = "openai-responses"
	}
	if t.host.KeyEnv != "" {
		provider["apiKey"] = "$" + t.host.KeyEnv
	}
	models, err := json.Marshal(object{"providers": object{"eval": provider}})
	return agent{
		name: "pi", program: program, args: []string{"--offline", "--mode", "json", "--provider", "eval", "--model", t.model, "-p"},
		files: map[string]string{"home/.pi/agent/models.json": string(models), "home/.pi/agent/settings.json": `{"httpIdleTimeoutMs": 0}`},
		read:  func(line []byte, a *attempt) bool { return readPi(line, a, maxSteps) },
	}, err
}

func readPi(line []byte, a *attempt, maxSteps int) bool {
	var e struct {
		Type    string
		Message struct {
			Content                  []struct{ Text string }
			StopReason, ErrorMessage string
			Usage                    struct{ Input, Output, CacheRead, CacheWrite int }
		}
	}
	if json.Unmarshal(line, &e) != nil || e.Type != "turn_end" { // which follows each message and its calls
		return true
	}
	usage := e.Message.Usage
	a.prompt, a.completion = a.prompt+usage.Input+usage.CacheRead+usage.CacheWrite, a.completion+usage.Output
	if a.answer, a.failure = "", e.Message.ErrorMessage; a.failure == "" {
		a.steps++
	}
	for _, part := range e.Message.Content {
		a.answer += part.Text
	}
	if a.steps == maxSteps && e.Message.StopReason == "toolUse" {
		a.failure = fmt.Sprintf("stopped at the limit of %d steps", maxSteps)
		return false
	}
	return true
}

// try has the agent do t in s, and copies its output to transcript. An agent
// that never gets an answer from the model is an error, not a failed task.
func (g agent) try(ctx context.Context, s scratch, t task, transcript io.Writer) (attempt, error) {
	var a attempt
	if err := cmp.Or(s.prepare(ctx, t), s.write(g.files)); err != nil {
		return a, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var stderr bytes.Buffer
	cmd := s.command(running, g.program, append(g.args, t.prompt)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return a, err
	}
	lines := bufio.NewScanner(io.TeeReader(stdout, transcript))
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		if running.Err() == nil && !g.read(lines.Bytes(), &a) {
			stop()
		}
	}
	if lines.Err() != nil {
		stop()
	}
	if err := cmd.Wait(); err != nil {
		a.failure = cmp.Or(a.failure, plain.Line(stderr.String(), 500), err.Error())
	}
	if err := cmp.Or(context.Cause(ctx), lines.Err()); err != nil || a.steps > 0 {
		return a, err
	}
	return a, fmt.Errorf("the model never answered: %s", a.failure)
}
