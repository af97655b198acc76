package testkit

import (
	"context"
	"io"
	"strings"
	"sync"

	"chi/builtins"
	"chi/engine/proc"
)

// maxUnreadReplies is how many outputs may wait for a bundle to read them, before its writes are held up.
const maxUnreadReplies = 1024

// A cannedProcess plays a process from its canned reply.
type cannedProcess struct {
	in      *instance
	command builtins.Command
	reply   struct {
		ID, Code              int
		Stdout, Stderr        string
		KeepsRunning, Listens bool
		// Awaits is true if the process ends once a promise of the test's has settled.
		Awaits bool
	}
	life       context.Context
	stop       context.CancelFunc
	replies    chan string
	inputEnded chan struct{}
	endInput   func()
	done       chan struct{}
	exit       proc.Exit
}

func (in *instance) startProcess(ctx context.Context, command builtins.Command) (builtins.StandIn, error) {
	p, err := in.newProcess(ctx, command)
	if err != nil {
		return nil, err
	}
	go p.run()
	return p, nil
}

// newProcess gets the reply to a command. The caller must then call run.
func (in *instance) newProcess(ctx context.Context, command builtins.Command) (*cannedProcess, error) {
	argv, env := []string{}, map[string]string{}
	for _, word := range command.Argv {
		if rest, found := strings.CutPrefix(word, in.bundle.Dir+"/"); found {
			word = "{bundle_dir}/" + rest // as the bundle wrote it, and the same on every machine
		}
		argv = append(argv, word)
	}
	for _, entry := range command.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	p := &cannedProcess{in: in, command: command, replies: make(chan string, maxUnreadReplies), inputEnded: make(chan struct{}), done: make(chan struct{})}
	if err := in.ask(ctx, "process", map[string]any{"argv": argv, "cwd": command.Dir, "env": env, "stdin": command.Stdin}, &p.reply); err != nil {
		return nil, err
	}
	p.life, p.stop = context.WithCancel(in.ctx)
	p.endInput = sync.OnceFunc(func() { close(p.inputEnded) })
	return p, nil
}

func (p *cannedProcess) run() {
	defer close(p.done)
	defer p.stop()
	p.exit = proc.Exit{Code: p.reply.Code}
	if stopped := !p.play(); stopped {
		p.exit = proc.Exit{Code: -1, Signal: "SIGTERM", Stopped: true}
	}
}

// play writes the output, and reports whether the process ended by itself.
func (p *cannedProcess) play() bool {
	command := p.command
	if pipe, ok := command.Stdout.(io.Closer); ok { // frees a write that nobody reads
		defer context.AfterFunc(p.life, func() { _ = pipe.Close() })()
	}
	say := func(text string) { _, _ = io.WriteString(command.Stdout, text) } // nobody has to read it
	_, _ = io.WriteString(command.Stderr, p.reply.Stderr)
	say(p.reply.Stdout)
	for listening := p.reply.Listens && command.Spawned; listening || len(p.replies) > 0; {
		select {
		case text := <-p.replies:
			say(text)
		case <-p.inputEnded:
			listening = false
		case <-p.life.Done():
			return false
		}
	}
	if p.reply.Awaits {
		_ = p.in.ask(p.life, "processEnd", p.reply.ID, new(bool)) // a rejection has failed the test
	} else if p.reply.KeepsRunning {
		<-p.life.Done()
	}
	return p.life.Err() == nil
}

// Write passes input to the test. A process that has no onInput ends at once,
// so input is taken after its end too, or a test would depend on who is faster.
func (p *cannedProcess) Write(input []byte) (int, error) {
	var output string
	if err := p.in.ask(p.in.ctx, "input", map[string]any{"id": p.reply.ID, "text": string(input)}, &output); err != nil {
		return 0, err
	}
	if output != "" {
		select {
		case p.replies <- output:
		case <-p.life.Done():
		}
	}
	return len(input), nil
}

func (p *cannedProcess) Close() error {
	p.endInput()
	return nil
}

func (p *cannedProcess) Done() <-chan struct{} { return p.done }

func (p *cannedProcess) Wait() proc.Exit {
	<-p.done
	return p.exit
}

func (p *cannedProcess) Stop() {
	p.stop()
	<-p.done
}
