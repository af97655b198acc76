package guard_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chi/engine/config"
	"chi/engine/disk"
	"chi/engine/guard"
	"chi/engine/hint"
)

const storeFile = "home/.local/state/chi/approvals/approvals.json"

func (m *machine) approvals(t *testing.T, folder, session string) *guard.Approvals {
	t.Helper()
	return guard.OpenApprovals(m.options.Dirs, config.FindProject(m.path(folder)), session, time.Now, func(warning error) { t.Error(warning) })
}

func ask(rule string, scopes ...guard.Scope) []guard.Vote {
	return []guard.Vote{{Verdict: guard.Ask, Rule: rule, Source: guard.SourceConfig, Scopes: scopes}}
}

func TestHowFarEachScopeReaches(t *testing.T) {
	t.Parallel()
	granted := execute("make deploy")
	granted.Args = []byte(`{"command": "make deploy", "timeout_ms": 5}`)
	inSub := execute("make deploy")
	inSub.Targets.Cwd = "sub"
	otherTool := execute("make deploy")
	otherTool.Tool = "async_run"
	for rank, scope := range guard.AllScopes() {
		m := newMachine(t)
		m.write(t, "tree/.git", "gitdir: "+m.path("repo/.git/worktrees/tree"))
		m.write(t, "repo/.git/worktrees/tree/commondir", "../..")
		must(t, m.approvals(t, "repo", "s1").Grant(granted, ask("r"), scope))
		for _, c := range []struct {
			name, folder, session string
			call                  guard.Call
			needs                 guard.Scope
		}{
			{"the resumed session", "repo", "s1", execute("make deploy"), guard.Session},
			{"another session", "repo", "s2", execute("make deploy"), guard.Repo},
			{"another worktree", "tree", "s2", execute("make deploy"), guard.Repo},
			{"other arguments", "repo", "s1", execute("make deploy X=1"), guard.Rule},
			{"another folder", "repo", "s1", inSub, guard.Rule},
			{"another working folder", "repo/sub", "s1", execute("make deploy"), guard.Rule},
			{"another tool", "repo", "s1", otherTool, guard.Rule},
			{"another project", "other", "s1", execute("make deploy"), "none"},
		} {
			covered := len(m.approvals(t, c.folder, c.session).Uncovered(c.call, ask("r"))) == 0
			if want := slices.Contains(guard.AllScopes()[:rank+1], c.needs); covered != want {
				t.Errorf("%s, %s: covered is %v", scope, c.name, covered)
			}
		}
	}
}

func TestAnApprovalCoversOnlyItsOwnAsk(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	approvals, call := m.approvals(t, "repo", "s"), execute("x")
	handler := guard.Vote{Verdict: guard.Ask, Rule: "cautious", Reason: "touches production"}
	must(t, approvals.Grant(call, ask("r"), guard.Rule))
	must(t, approvals.Grant(call, []guard.Vote{handler}, guard.Rule))
	if left := approvals.Uncovered(execute("y"), append(ask("r"), handler)); len(left) > 0 {
		t.Errorf("not covered: %v", left)
	}
	others := []guard.Vote{
		{Verdict: guard.Deny, Rule: "r", Source: guard.SourceConfig},
		{Verdict: guard.Ask, Rule: "r", Source: "bundle:config"},
		{Verdict: guard.Ask, Rule: "r"},
		{Verdict: guard.Ask, Rule: "cautious", Source: guard.SourceConfig},
		{Verdict: guard.Ask, Rule: "cautious", Reason: "drops a table"},
		ask("r", guard.Once, guard.Session, guard.Repo)[0],
	}
	if left := approvals.Uncovered(call, others); len(left) != len(others) {
		t.Errorf("only these are left: %v", left)
	}
	if err := approvals.Grant(call, ask("q", guard.Once), guard.Repo); err == nil {
		t.Error("a scope that was not offered was granted")
	}
}

func TestApprovingARuleLeavesTheOtherAsksOfTheCall(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	approvals, call := m.approvals(t, "repo", "s"), execute("git push && git reset --hard")
	votes := m.policy().Votes(call)
	must(t, approvals.Grant(call, votes, guard.Rule))
	if left := approvals.Uncovered(call, votes); len(left) != 1 || left[0].Rule != "git-discard" {
		t.Errorf("got %v", left)
	}
}

func TestNumbersNeverShift(t *testing.T) {
	t.Parallel()
	approvals := newMachine(t).approvals(t, "repo", "s")
	for _, command := range []string{"a", "b", "b", "c"} {
		must(t, approvals.Grant(execute(command), ask("r"), guard.Repo))
	}
	for _, number := range []int{1, 3} {
		_, err := approvals.Revoke(number)
		must(t, err)
	}
	if _, err := approvals.Revoke(1); err == nil {
		t.Error("revoked twice")
	}
	must(t, approvals.Grant(execute("d"), ask("r"), guard.Repo))
	list, err := approvals.List()
	must(t, err)
	if len(list) != 2 || list[0].Number != 2 || list[0].Call != "execute b" || list[1].Number != 4 {
		t.Errorf("got %+v", list)
	}
	if len(approvals.Uncovered(execute("a"), ask("r"))) == 0 {
		t.Error("a revoked approval still holds")
	}
}

func TestConcurrentGrantsAreAllKept(t *testing.T) {
	t.Parallel()
	const writers = 8
	m := newMachine(t)
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := m.approvals(t, "repo", "s").Grant(execute(fmt.Sprint(i)), ask("r"), guard.Repo); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if list, err := m.approvals(t, "repo", "s").List(); len(list) != writers {
		t.Errorf("got %d approvals, and %v", len(list), err)
	}
}

func TestApprovalsOfADeletedSessionExpire(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(t, "home/.local/state/chi/sessions/kept/log", "")
	for _, session := range []string{"kept", "gone"} {
		must(t, m.approvals(t, "repo", session).Grant(execute("a"), ask("r"), guard.Session))
	}
	later := guard.OpenApprovals(m.options.Dirs, m.options.Project, "", func() time.Time { return time.Now().AddDate(1, 0, 0) }, nil)
	must(t, later.Grant(execute("a"), ask("r"), guard.Rule))
	if list, _ := later.List(); len(list) != 2 || list[0].Session != "kept" {
		t.Errorf("got %+v", list)
	}
}

func TestAnUnreadableStoreWarnsOnceAndApprovesNothing(t *testing.T) {
	t.Parallel()
	for content, wantGrant := range map[string]error{`{"format": 1, "approv`: nil, `{"format": 99}`: disk.ErrNewer} {
		m := newMachine(t)
		m.write(t, storeFile, content)
		var warnings []string
		approvals := guard.OpenApprovals(m.options.Dirs, m.options.Project, "s", time.Now, func(w error) { warnings = append(warnings, hint.Text(w)) })
		if approvals.Uncovered(execute("a"), nil); len(warnings) > 0 {
			t.Error("the store was read with nothing to ask")
		}
		for range 2 {
			if len(approvals.Uncovered(execute("a"), ask("r"))) != 1 {
				t.Error("the ask was dropped")
			}
		}
		if err := approvals.Grant(execute("a"), ask("r"), guard.Repo); !errors.Is(err, wantGrant) {
			t.Errorf("%s: grant: %v", content, err)
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], "approvals.json") {
			t.Errorf("%s: warnings: %q", content, warnings)
		}
		files, _ := filepath.Glob(m.path(storeFile + "*"))
		if kept, _ := os.ReadFile(files[len(files)-1]); string(kept) != content {
			t.Errorf("%s was lost", content)
		}
	}
}
