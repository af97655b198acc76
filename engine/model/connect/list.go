package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"chi/engine/config"
	"chi/engine/model/capacity"
	"chi/engine/model/catalogue"
	"chi/engine/model/remote"
)

// List asks one host for the names of its models.
func List(ctx context.Context, target remote.Target) ([]string, error) {
	server, err := dial(target)
	if err != nil {
		return nil, err
	}
	listed, err := server.Client().Models(ctx)
	var ids []string
	for _, entry := range listed {
		ids = append(ids, entry.ID)
	}
	return ids, err
}

// Served asks one host for its models, and describes them. With an error, it
// returns those that the catalogue and config.yml have for the host.
func (o Options) Served(ctx context.Context, hostName string) ([]catalogue.Entry, error) {
	host, err := o.host(hostName)
	if err != nil {
		return nil, err
	}
	server, err := dial(remote.Target{HostName: hostName, Host: host, Env: o.Env, Log: o.Log})
	if err != nil {
		return o.known(hostName), err
	}
	listed, err := server.Client().Models(ctx)
	if err != nil || len(listed) == 0 {
		return o.known(hostName), err
	}
	loaded, _ := capacity.Loaded(ctx, server.Client(), host, listed[0].ID)
	windows := map[string]int{}
	for id := range host.Models {
		windows[id] = 0
	}
	for _, entry := range listed {
		windows[entry.ID] = cmp.Or(loaded[strings.ToLower(entry.ID)], entry.Window)
	}
	var entries []catalogue.Entry
	for _, id := range slices.Sorted(maps.Keys(windows)) {
		entries = append(entries, o.describe(hostName, id, windows[id]))
	}
	return entries, nil
}

// Available describes the models that the user can turn to. It asks only the
// host of the model called current, which may be "", and its error leaves the
// rest good: what config.yml names, and what the catalogue has for each host whose key is set.
func (o Options) Available(ctx context.Context, current string) (entries []catalogue.Entry, err error) {
	asked, _, _ := strings.Cut(current, ":")
	for _, name := range slices.Sorted(maps.Keys(o.Config.Hosts)) {
		switch host := o.Config.Hosts[name]; {
		case name == strings.TrimSpace(asked):
			var served []catalogue.Entry
			served, err = o.Served(ctx, name)
			entries = append(served, entries...)
		case host.KeyEnv != "" && strings.TrimSpace(o.Env.Get(host.KeyEnv)) != "":
			entries = append(entries, o.known(name)...)
		default:
			for _, id := range slices.Sorted(maps.Keys(host.Models)) {
				entries = append(entries, o.describe(name, id, 0))
			}
		}
	}
	return entries, err
}

func (o Options) known(hostName string) (entries []catalogue.Entry) {
	for _, id := range catalogue.IDs(o.Config.Hosts[hostName]) {
		entries = append(entries, o.describe(hostName, id, 0))
	}
	return entries
}

// describe gives a model the window that a session would, if its server has just stated so many tokens, or 0.
func (o Options) describe(hostName, id string, stated int) catalogue.Entry {
	host := o.Config.Hosts[hostName]
	entry := catalogue.Lookup(hostName, host, id)
	if catalogue.Find(host.Kind, id).Window > 0 && host.API != config.Anthropic {
		return entry
	}
	if stated == 0 {
		stated = o.Windows.Window(host, id)
	}
	entry.Window = cmp.Or(capacity.Least(stated, host.Models[id].Context), assumedWindow(host, id))
	return entry
}
