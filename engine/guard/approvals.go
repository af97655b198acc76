package guard

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"chi/engine/config"
	"chi/engine/fspath"
)

// An Approval is one stored answer. Its texts come from the call, so a front
// end must make them safe to show.
type Approval struct {
	// Number names the approval for good; it is never given to another.
	Number  int       `json:"number"`
	Scope   Scope     `json:"scope"`
	Granted time.Time `json:"granted"`
	// Project is the config.Project.Key of where it holds, and Root the folder
	// of that project in which it was given.
	Project string `json:"project"`
	Root    string `json:"root"`
	Session string `json:"session,omitempty"`
	// Asks are the objections that it answers.
	Asks []AskID `json:"asks"`
	// Digest identifies the approved call, and Call sums it up for a reader.
	// Both are "" in the scope Rule.
	Digest string `json:"digest,omitempty"`
	Call   string `json:"call,omitempty"`
	// Host is set if the call is a connection to it.
	Host string `json:"host,omitempty"`
}

// An AskID tells one objection from all others, whatever they are named.
type AskID struct {
	// Source is as in RuleInfo, or "handler" if Rule is a bundle's name.
	Source string `json:"source"`
	Rule   string `json:"rule"`
	// Reason is set for a handler, which may ask about many things under one name.
	Reason string `json:"reason,omitempty"`
}

func askID(vote Vote) AskID {
	if vote.Source == "" {
		return AskID{"handler", vote.Rule, string([]rune(vote.Reason))} // as JSON will store it
	}
	return AskID{Source: vote.Source, Rule: vote.Rule}
}

// Approvals is the store as one session sees it. It is safe for concurrent use,
// also by several processes, and sees their grants and revocations at once.
type Approvals struct {
	dirs    config.Dirs
	project config.Project
	session string
	now     func() time.Time
	warn    func(error)
	// unreadable keeps a lasting fault from being reported at every ask.
	unreadable sync.Once
}

// OpenApprovals does not touch the disk. The session is "" outside of one.
func OpenApprovals(dirs config.Dirs, project config.Project, sessionID string, now func() time.Time, warn func(error)) *Approvals {
	return &Approvals{dirs: dirs, project: project, session: sessionID, now: now, warn: warn}
}

// Uncovered returns the votes less the asks that stored approvals cover. An
// approval covers only an ask that offers its scope, and never a deny.
func (a *Approvals) Uncovered(call Call, votes []Vote) []Vote {
	if !slices.ContainsFunc(votes, func(vote Vote) bool { return vote.Verdict == Ask }) {
		return votes
	}
	approvals, err := a.List()
	if err != nil {
		a.unreadable.Do(func() { a.warn(fmt.Errorf("stored approvals are ignored: %w", err)) })
	}
	project, digest := a.project.Key(), a.digest(call)
	approvals = slices.DeleteFunc(approvals, func(stored Approval) bool {
		reaches := stored.Scope == Rule ||
			stored.Digest == digest && (stored.Scope == Repo || stored.Scope == Session && stored.Session == a.session)
		return stored.Project != project || !reaches
	})
	return slices.DeleteFunc(slices.Clone(votes), func(vote Vote) bool {
		return vote.Verdict == Ask && slices.ContainsFunc(approvals, func(stored Approval) bool {
			offered := len(vote.Scopes) == 0 || slices.Contains(vote.Scopes, stored.Scope)
			return offered && slices.Contains(stored.Asks, askID(vote))
		})
	})
}

// Grant stores the user's answer to the question that Decide makes of asks.
// Once stores nothing, and Rule covers only the rule that the question named.
func (a *Approvals) Grant(call Call, asks []Vote, scope Scope) error {
	question := Decide(asks)
	switch {
	case scope == Once:
		return nil
	case !slices.Contains(question.Scopes, scope) || scope == Session && a.session == "":
		return fmt.Errorf("this call cannot be approved with the scope %q", scope)
	}
	approval := Approval{Scope: scope, Granted: a.now().UTC(), Project: a.project.Key(), Root: a.project.Root()}
	if scope == Rule {
		asks = []Vote{question}
	} else {
		approval.Digest, approval.Call, approval.Host = a.digest(call), call.summary(), call.Host
	}
	if scope == Session {
		approval.Session = a.session
	}
	for _, ask := range asks {
		approval.Asks = append(approval.Asks, askID(ask))
	}
	return a.update(func(store *approvalStore) error {
		store.add(approval)
		return nil
	})
}

// digest identifies a call by its tool, arguments and folder. Paths inside the
// project count from its root, so that the call is the same in every worktree.
func (a *Approvals) digest(call Call) string {
	type place struct {
		InProject bool
		Path      string
	}
	locate := func(path string) place {
		path = resolve(path)
		if rest, found := below(a.project.Root(), path); found {
			return place{true, rest}
		}
		return place{false, path}
	}
	folder := call.folder(a.project, a.dirs.Home)
	var args map[string]any
	decoder, opaque := json.NewDecoder(bytes.NewReader(call.Args)), []byte(nil)
	decoder.UseNumber()
	if decoder.Decode(&args) != nil {
		opaque = call.Args
	}
	delete(args, "timeout_ms")
	if args["cwd"] == call.Targets.Cwd {
		delete(args, "cwd")
	}
	for name, arg := range args {
		if text, ok := arg.(string); ok && name == "path" && slices.Contains(call.Targets.Paths, text) {
			args[name] = locate(fspath.Abs(text, folder, a.dirs.Home))
		}
	}
	// Decoded JSON and strings always encode.
	canonical, _ := json.Marshal([]any{call.Tool, args, opaque, call.Targets.Command, locate(folder)})
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

func (c Call) summary() string {
	switch {
	case c.Targets.Command != "":
		return detail(c.Tool + " " + c.Targets.Command)
	case len(c.Targets.Paths) > 0:
		return detail(c.Tool + " " + strings.Join(c.Targets.Paths, " "))
	}
	return detail(c.Tool + " " + string(c.Args))
}
