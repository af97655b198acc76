package toolcall

import (
	"context"
	"slices"

	"chi/engine/guard"
	"chi/engine/hostname"
)

// newHosts returns the names of the hosts among a call's targets that nothing allows yet.
func (c *Caller) newHosts(call guard.Call) (names []string) {
	for _, text := range call.Targets.Hosts {
		if host, _ := hostname.Parse(text); !c.Sandbox.Allows(host) && !slices.Contains(names, host.Name) {
			names = append(names, host.Name)
		}
	}
	return names
}

// hostVotes returns an ask for each new host.
func (c *Caller) hostVotes(call guard.Call) (votes []guard.Vote) {
	for _, name := range c.newHosts(call) {
		votes = append(votes, c.Bundles.Rules().SandboxVote(guard.RuleNetwork, "connects to "+name)...)
	}
	return votes
}

// admitHosts asks about each new host apart from the call, so that an answer
// holds for that host whatever connects to it, a command too.
func (c *Caller) admitHosts(ctx context.Context, call guard.Call) error {
	for _, name := range c.newHosts(call) {
		err := c.Sandbox.Admit(ctx, name, func() error { return c.askHost(ctx, "call", call.Tool+" "+string(call.Args), name) })
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return deny("connecting to " + name + ": " + err.Error() + " (rule " + guard.RuleNetwork + ")")
		}
	}
	return nil
}
