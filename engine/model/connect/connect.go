// Package connect turns a model's name into the model.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"unicode"

	"chi/engine/config"
	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/anthropic"
	"chi/engine/model/openai"
	"chi/engine/model/remote"
	"chi/engine/model/scripted"
	"chi/engine/plain"
)

// Options are what a name is resolved against.
type Options struct {
	Config config.Config
	// Env holds keys and proxy settings.
	Env config.Environ
	// Cwd and Home place the FILE of script:FILE.
	Cwd  string
	Home string
	// Log may be nil.
	Log *slog.Logger
}

// ErrBadName is wrapped by the error for a name that is not HOST:MODEL at all.
var ErrBadName = errors.New("want a model name of the form HOST:MODEL")

// Open returns the model called HOST:MODEL, where MODEL may hold colons and
// slashes. It checks a host's key or reads a script, but uses no network.
func Open(name string, o Options) (model.Model, error) {
	hostName, id, _ := strings.Cut(name, ":")
	hostName, id = strings.TrimSpace(hostName), strings.TrimSpace(id)
	known := append(slices.Sorted(maps.Keys(o.Config.Hosts)), config.ScriptHost)
	if hostName == "" || id == "" || strings.ContainsFunc(hostName+id, unicode.IsControl) {
		return model.Model{}, hint.With(fmt.Errorf("%w, got %q", ErrBadName, plain.Clip(name, 100)),
			"for example ollama:qwen3:8b or script:try.yml; the hosts are %s", strings.Join(known, ", "))
	}
	name = hostName + ":" + id

	if hostName == config.ScriptHost {
		provider, err := scripted.Load(name, fspath.Abs(id, o.Cwd, o.Home)) // no shell expands a ~ after "script:"
		if err != nil {
			return model.Model{}, err
		}
		return model.Model{Provider: provider, Name: name, Key: config.ScriptHost, Scripted: true}, nil
	}

	host, ok := o.Config.Hosts[hostName]
	if !ok {
		return model.Model{}, hint.With(
			fmt.Errorf("unknown model host %q; the nearest known one is %q", plain.Clip(hostName, 100), hint.Nearest(hostName, known)),
			"use one of %s, or add yours under hosts: in config.yml", strings.Join(known, ", "))
	}
	provider, err := dial(remote.Target{HostName: hostName, Host: host, Model: id, Env: o.Env, Log: o.Log})
	if err != nil {
		return model.Model{}, err
	}
	return model.Model{Provider: provider, Name: name, Key: key(id), Window: model.NewWindow(cmp.Or(host.Models[id].Context, knownWindow(key(id))))}, nil
}

// List asks one host which models it has.
func List(ctx context.Context, target remote.Target) ([]string, error) {
	server, err := dial(target)
	if err != nil {
		return nil, err
	}
	return server.Models(ctx)
}

// A server is a provider in either API.
type server interface {
	model.Provider
	Models(context.Context) ([]string, error)
}

func dial(target remote.Target) (server, error) {
	if target.Host.API == config.Anthropic {
		return anthropic.New(target)
	}
	return openai.New(target)
}

func key(id string) string {
	id = strings.TrimRight(id, "/")
	return cmp.Or(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])), "-")
}
