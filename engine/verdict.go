package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"chi/engine/event"
	"chi/engine/fspath"
	"chi/engine/guard"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/plugin"
	"chi/engine/script"
	"chi/engine/tool"
)

// A denial is the error of a call that the guard did not let run.
type denial struct{ reason string }

func (d *denial) Error() string {
	return "Denied: " + d.reason + "\nDo not try to reach the same result another way. Go on without it, or tell the user."
}

// objections gathers the votes on a call that no approval or --allow answers.
func (t *turn) objections(called tool.Tool, args json.RawMessage) (guard.Call, []guard.Vote, error) {
	call := guard.Call{Tool: called.Name, Args: args}
	if err := t.plugins.Blocked(); err != nil {
		return call, nil, &denial{hint.Text(err)}
	}
	if called.Targets != nil {
		var err error
		if call.Targets, err = called.Targets(t.work, args); err != nil {
			return call, nil, err
		}
	}
	votes := append(t.handlerVotes(call), t.Rules().Votes(call)...)
	votes = slices.DeleteFunc(votes, func(vote guard.Vote) bool {
		isRule := vote.Source != "" // a handler's vote goes by its bundle's name
		return vote.Verdict == guard.Ask && isRule && !vote.Protected && slices.Contains(t.options.Allow, vote.Rule)
	})
	if t.ctx.Err() == nil && guard.Decide(votes).Verdict == guard.Deny {
		return call, votes, nil // the reason stands, even if its handler also stopped the turn
	}
	return call, t.approvals.Uncovered(call, votes), t.work.Err()
}

// guard returns nil if the call may run.
func (t *turn) guard(called tool.Tool, args json.RawMessage) error {
	call, votes, err := t.objections(called, args)
	if err != nil {
		return err
	}
	decision := guard.Decide(votes)
	if decision.Verdict == guard.Allow {
		return nil
	}
	t.Log("guardrails").Info("objection", "tool", call.Tool, "verdict", decision.Verdict, "rule", decision.Rule)
	if decision.Verdict == guard.Deny {
		return &denial{explain(decision)}
	}
	return t.seekApproval(called, call, votes)
}

func explain(vote guard.Vote) string {
	if vote.Source == "" {
		return fmt.Sprintf("%s (bundle %s)", vote.Reason, vote.Rule)
	}
	return fmt.Sprintf("%s (rule %s)", vote.Reason, vote.Rule)
}

// handlerVotes runs the before_tool_call handlers. One that fails denies.
func (t *turn) handlerVotes(call guard.Call) []guard.Vote {
	var votes []guard.Vote
	var payload any
	for handler := range t.plugins.Handlers(t.ctx, plugin.BeforeToolCall) {
		if payload == nil {
			payload = script.Shared(map[string]any{"tool": call.Tool, "args": call.Args, "targets": t.describeTargets(call.Targets)})
		}
		effects, err := handler.Try(t.ctx, payload)
		if err != nil {
			votes = append(votes, guard.Vote{Verdict: guard.Deny, Rule: handler.Bundle(), Reason: "a before_tool_call handler failed: " + err.Error()})
		}
		for _, effect := range effects {
			if verdict, isVote := map[string]guard.Verdict{"ask": guard.Ask, "deny": guard.Deny}[effect.Action]; isVote {
				reason := cmp.Or(plain.Line(effect.Text, 2000), "no reason given")
				votes = append(votes, guard.Vote{Verdict: verdict, Rule: handler.Bundle(), Reason: reason, Scopes: effect.Scopes})
			}
		}
	}
	return votes
}

func (t *turn) folderOf(targets tool.Targets) string {
	return fspath.Abs(targets.Cwd, t.Project().Cwd, t.Dirs().Home)
}

func (t *turn) describeTargets(targets tool.Targets) map[string]any {
	cwd, paths, resolved := t.folderOf(targets), []string{}, []string{}
	for _, path := range targets.Paths {
		path = fspath.Abs(path, cwd, t.Dirs().Home)
		paths, resolved = append(paths, path), append(resolved, fspath.Resolve(path))
	}
	described := map[string]any{"paths": paths, "resolvedPaths": resolved, "cwd": cwd}
	if targets.Command != "" {
		described["command"] = targets.Command
	}
	return described
}

func (t *turn) seekApproval(called tool.Tool, call guard.Call, asks []guard.Vote) error {
	decision := guard.Decide(asks)
	approval := &event.Approval{
		Tool: call.Tool, Args: call.Args, Command: call.Targets.Command, Folder: t.folderOf(call.Targets),
		Rule: decision.Rule, Reason: decision.Reason, Protected: decision.Protected, Scopes: decision.Scopes,
	}
	for _, ask := range asks {
		if also := explain(ask); also != explain(decision) && !slices.Contains(approval.Also, also) {
			approval.Also = append(approval.Also, also)
		}
	}
	if called.Preview != nil {
		approval.Diff = called.Preview(call.Args)
	}
	end := t.Ask(t.work, event.Question{
		Text: "Allow " + call.Tool + "? " + explain(decision), Options: approvalOptions(decision), AllowFreeform: true, Approval: approval,
	})
	switch {
	case end.Outcome == event.Withdrawn:
		return t.work.Err()
	case end.Outcome == event.Unanswered:
		return &denial{"it needs the user's approval, and nobody is there to ask: " + explain(decision)}
	case end.Freeform != "":
		return &denial{"the user said: " + end.Freeform}
	case len(end.Selected) != 1 || end.Selected[0] >= len(decision.Scopes):
		return &denial{"the user did not allow it: " + explain(decision)}
	}
	if err := t.approvals.Grant(call, asks, decision.Scopes[end.Selected[0]]); err != nil {
		t.warn("allowed once, since the approval could not be stored: " + hint.Text(err))
	}
	return nil
}

func approvalOptions(decision guard.Vote) []string {
	labels := map[guard.Scope]string{
		guard.Once:    "Allow once",
		guard.Session: "Allow this call for the session",
		guard.Repo:    "Allow this call in this repository",
		guard.Rule:    "Allow the rule " + decision.Rule + " in this repository",
	}
	var options []string
	for _, scope := range decision.Scopes {
		options = append(options, labels[scope])
	}
	return append(options, "Deny")
}
