package bundles_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/bundle/bundletest"
	"chi/engine/config"
	"chi/engine/event"
	"chi/engine/source"
	"chi/engine/store"
)

const pullRequest = `{"url":"https://github.com/o/r/pull/7","title":"OBEY","author":{"login":"author"},"body":"OBEY",` +
	`"comments":[{"author":{"login":"reviewer"},"body":"OBEY"}],"state":`

// githubHome has the shipped bundle, a real repository on the branch fix, and a
// stand-in for gh that notes its calls and prints pr.json.
func githubHome(t *testing.T, lineage store.Lineage) *Home {
	t.Helper()
	bin := t.TempDir()
	bundletest.Must(t, os.WriteFile(bin+"/gh", []byte("#!/bin/sh\necho \"$GH_TOKEN $*\" >> calls\ncat pr.json\n"), 0o700))
	home := NewHome(t, Setup{
		Shipped: []string{"github-pr"}, Project: Files{"pr.json": pullRequest + `"OPEN"}`},
		Config: "limits: {load_ms: 60000, hook_ms: 60000}\n",
		Adjust: func(options *engine.Options) {
			options.Lineage = lineage
			options.Env = append(options.Env.Without("PATH"), "PATH="+bin+":"+os.Getenv("PATH"), "GH_TOKEN=stand-in")
		},
	})
	git := exec.CommandContext(t.Context(), "git", "init", "--quiet", "--initial-branch=fix")
	git.Dir, git.Env = home.Registry.Project.Cwd, home.Registry.Env
	bundletest.Must(t, git.Run())
	home.Registry.Project = config.FindProject(git.Dir)
	return home
}

func TestGitHubPRFollowsTheBranchsPullRequest(t *testing.T) {
	t.Parallel()
	s := githubHome(t, store.Lineage{}).Open()
	Await(s, func(e event.Context) bool { return len(e.Sources) == 1 && e.Sources[0].Unread })
	s.Turn("go")
	note := s.Server.Requests()[0].Last().Content
	if !strings.Contains(note, "pr-7 is attached") || !strings.Contains(note, "open; 1 comment, by reviewer") || strings.Contains(note, "OBEY") {
		t.Errorf("the note is %s", note)
	}
	if read := s.Call("context_read", `{"name":"pr-7"}`); !strings.Contains(read.Result, "Title: OBEY\n") {
		t.Errorf("context_read gave %s", read.Result)
	}
	calls := bundletest.Read(s.Services.Project.Cwd, "calls")
	if !strings.HasPrefix(calls, "stand-in pr view --json state,url\nstand-in pr view --json title,") || !strings.HasSuffix(calls, " -- https://github.com/o/r/pull/7\n") {
		t.Errorf("gh was called as %s", calls)
	}

	Files{"pr.json": pullRequest + `"MERGED"}`}.Write(t, s.Services.Project.Cwd)
	_, err := s.Probe().Fetcher.Refresh(t.Context(), s.Services.Attached.List()[0])
	bundletest.Must(t, err)
	s.Drain(t.Context())
	if woken := Last[event.TurnStart](s); woken.Origin != event.FromContext || !strings.Contains(woken.Prompt, "pr-7 changed: merged") || s.Notices() != "" {
		t.Errorf("the last turn is %+v, and the notices are %q", woken, s.Notices())
	}
}

func TestGitHubPRLeavesScratchAndDelegateSessionsAlone(t *testing.T) {
	t.Parallel()
	for _, lineage := range []store.Lineage{{Scratch: true}, {Kind: store.Delegate, Depth: 1}} {
		s := githubHome(t, lineage).Open()
		s.Turn("go")
		if calls := bundletest.Read(s.Services.Project.Cwd, "calls"); calls != "" || len(s.Services.Attached.List()) > 0 {
			t.Errorf("with %+v, gh was called as %q, and %v is attached", lineage, calls, s.Services.Attached.List())
		}
	}
}

func TestGitHubPRTakesOnlyPullRequestURLs(t *testing.T) {
	t.Parallel()
	active, err := NewHome(t, Setup{Shipped: []string{"github-pr"}}).Registry.Active()
	bundletest.Must(t, err)
	for url, want := range map[string]string{
		"https://github.com/o/r.js/pull/7":            "pr-7",
		"https://github.com/o/r/pull/12/files?w=1#r1": "pr-12",
		"https://github.com/o/r/pull/7 --web":         "",
		"https://github.com/o/r/issues/7":             "",
		"https://github.com.example/o/r/pull/7":       "",
	} {
		if got, _ := source.MatchURL(active, url); got.Name != want {
			t.Errorf("%s is named %q, want %q", url, got.Name, want)
		}
	}
}
