package guard_test

import (
	"slices"
	"strings"
	"testing"

	"chi/engine/guard"
	"chi/engine/tool"
)

func TestMatchers(t *testing.T) {
	t.Parallel()
	bundleTool := func(targets tool.Targets) guard.Call { return guard.Call{Tool: "mcp_db_query", Targets: targets} }
	for _, c := range []struct {
		matchers     string
		hits, misses []guard.Call
	}{
		{
			"tool: shell, command: '^make deploy'",
			[]guard.Call{execute(`ls && A=b nice /bin/make "deploy"`), bundleTool(tool.Targets{Command: "make deploy"})},
			[]guard.Call{execute("echo make deploy"), execute("make test # make deploy"), fileCall("read", "make deploy")},
		},
		{
			"command: ['^a$', '^git push origin$']",
			[]guard.Call{execute("a"), execute("git -C sub --no-pager push origin >log")},
			[]guard.Call{execute("a b")},
		},
		{
			"tool: [write, 'mcp_*']",
			[]guard.Call{fileCall("write", "a"), bundleTool(tool.Targets{})},
			[]guard.Call{fileCall("read", "a"), execute("write")},
		},
		{"tool: execute", []guard.Call{execute("# nothing")}, []guard.Call{bundleTool(tool.Targets{Command: "ls"})}},
		{
			"path: 'infra/prod/**'",
			[]guard.Call{
				fileCall("read", "infra/prod/a/b"), execute("cd sub; cat ../infra/prod/a"), execute("rm -r infra"),
				bundleTool(tool.Targets{Paths: []string{"prod/a"}, Cwd: "infra"}),
			},
			[]guard.Call{fileCall("read", "sub/infra/prod/a"), execute("echo infra/prod/a"), execute("ls")},
		},
		{
			"path: .env, access: write",
			[]guard.Call{fileCall("edit", "sub/.env"), execute("echo > /opt/.env")},
			[]guard.Call{fileCall("read", ".env"), execute("cp .env copy")},
		},
		{"path: ../other", []guard.Call{fileCall("read", "away/c.txt")}, []guard.Call{fileCall("read", "other")}},
		{"path: ./away", []guard.Call{fileCall("read", "away/c.txt"), fileCall("read", "../other/c.txt")}, nil},
		{
			"command: '^make deploy', path: 'sub/**'",
			[]guard.Call{execute("cd sub && make deploy"), execute("make deploy -f sub/Makefile")},
			[]guard.Call{execute("make deploy; cat sub/b.txt")},
		},
		{
			"command: '^kubectl ', flags: [-A, --force], unless: {flags: --dry-run}",
			[]guard.Call{execute("kubectl get -wA"), execute("kubectl delete --force=true")},
			[]guard.Call{execute("kubectl delete --force --dry-run=client"), execute("kubectl exec -- x --force")},
		},
		{
			"command: '^git push', flags: [--force, --force-with-lease], unless: {flags: --force-with-lease}",
			[]guard.Call{execute("git push --force"), execute("git push --forc")},
			[]guard.Call{execute("git push --force-with-lease=main")},
		},
		{
			"access: delete, unless: {path: 'build/**'}",
			[]guard.Call{execute("rm -r build sub"), execute("rm -r .")},
			[]guard.Call{execute("rm -r build/a"), execute("rm a.txt")},
		},
	} {
		m := newMachine(t)
		m.configure(t, "guardrails:\n  rules:\n    - {id: mine, verdict: deny, "+c.matchers+"}\n")
		policy := m.policy()
		for i, call := range slices.Concat(c.hits, c.misses) {
			if got := ruling(policy, call); (got == "mine") != (i < len(c.hits)) {
				t.Errorf("%s on %s %+v: got %s", c.matchers, call.Tool, call.Targets, got)
			}
		}
	}
}

func TestEveryVoterIsHeardInOrder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.configure(t, "guardrails:\n  rules:\n    - {id: git-push, tool: shell, verdict: ask, reason: mine, scopes: once}\n")
	var got []string
	for _, vote := range m.policy().Votes(execute("git push; $X; chi answer 1")) {
		got = append(got, vote.Source+" "+vote.Rule)
	}
	if want := []string{"chi shell-touches-chi", "config git-push", "bundle:guardrails git-push", "chi shell-unknown"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDisable(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.configure(t, "guardrails:\n  disable: [git-push, chi-config, sudp]\n")
	policy := m.policy()
	if got := ruling(policy, execute("git push")); got != "allow" {
		t.Errorf("a disabled rule: got %s", got)
	}
	if got := ruling(policy, fileCall("write", "~/.config/chi/config.yml")); got != "chi-config" {
		t.Errorf("a protected rule: got %s", got)
	}
	errs, warnings := policy.Problems()
	if len(errs) > 0 || len(warnings) != 2 || !strings.Contains(warnings[0].Message, "protected") || !strings.Contains(warnings[1].Message, `"sudo"`) {
		t.Errorf("got %v and %v", errs, warnings)
	}
	for _, want := range []guard.RuleInfo{
		{ID: "git-push", Source: "bundle:guardrails", Disabled: true},
		{ID: "chi-config", Source: guard.SourceChi, Protected: true},
	} {
		if !slices.Contains(policy.Rules(), want) {
			t.Errorf("%+v is not listed", want)
		}
	}
}

func TestABadRuleIsNamedAndFailsClosed(t *testing.T) {
	t.Parallel()
	const good = "- {id: good, tool: x, verdict: ask}\n"
	for rule, want := range map[string]string{
		"- id: x\n  verdict: ask\n  command: '('":                     `r.yml:4: rule "x": command: error parsing regexp`,
		"- id: x\n  verdict: ask\n  command: # lost":                  `r.yml:4: rule "x": command: has no value`,
		"- id: x\n  verdict: allow\n  tool: shell":                    `r.yml:3: rule "x": verdict: want one of [ask deny]`,
		"- {id: x, tool: shell}":                                      `r.yml:2: rule "x": verdict: want one verdict`,
		"- {id: x, verdict: ask}":                                     `r.yml:2: rule "x": has nothing to match`,
		"- {id: x, verdict: ask, path: '[a'}":                         `rule "x": path: "[a" is not valid`,
		"- {id: x, verdict: ask, tool: {a: b}}":                       `rule "x": tool: want text`,
		"- {id: x, verdict: ask, tool: 'write, edit'}":                `rule "x": tool: "write, edit" is not valid`,
		"- {id: x, verdict: ask, flags: force}":                       `rule "x": flags: "force" is not valid`,
		"- {id: x, verdict: ask, tool: a, scopes: [forever]}":         `rule "x": scopes: want one of`,
		"- {id: x, verdict: ask, tool: a, scopes: []}":                `rule "x": scopes: has no value`,
		"- {id: x, verdict: ask, tool: a, unless: {tool: b, pth: c}}": `rule "x": unless.pth: unknown key`,
		"- {id: good, verdict: ask, tool: a}":                         `rule "good": id: an earlier rule has this id`,
		"- {id: Chi-Config, verdict: ask, tool: a}":                   "belongs to one of chi's own rules",
		"- {id: 'config:x', verdict: ask, tool: a}":                   "not a valid id",
		"- {verdict: ask, tool: a}":                                   "r.yml:2: a rule has no id",
		"- just text":                                                 "r.yml:2: want keys with values",
		"- {id: x":                                                    "invalid YAML",
	} {
		file := guard.RuleFile{Bundle: "b", Name: "r.yml", Data: []byte(good + rule)}
		if _, err := checkRules(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n\twant %s, got %v", rule, want, err)
		}
		decision := guard.Decide(guard.NewPolicy(guard.Options{Files: []guard.RuleFile{file}}).Votes(fileCall("read", "a")))
		if decision.Verdict != guard.Deny || !strings.Contains(decision.Reason, want) {
			t.Errorf("%s\n\tgot %+v", rule, decision)
		}
	}
}

func TestProblemsInConfigNameTheirLine(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.configure(t, "guardrails:\r\n  rules:\r\n    - id: x\r\n      tool: a\r\n      reson: b\r\n      verdict: maybe\r\n")
	errs, warnings := m.policy().Problems()
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), `config.yml:6: rule "x"`) {
		t.Errorf("errors: %v", errs)
	}
	if len(warnings) != 1 || warnings[0].Line != 5 || !strings.Contains(warnings[0].Message, `"reason"`) {
		t.Errorf("warnings: %v", warnings)
	}
}

func TestAMisspeltToolIsWarnedOf(t *testing.T) {
	t.Parallel()
	warnings, err := checkRules(guard.RuleFile{Name: "r.yml", Data: []byte("- {id: x, tool: [Bash, Write, read, Mine], verdict: deny}")})
	if err != nil || len(warnings) != 2 || !strings.HasSuffix(warnings[0].Message, `"shell"?`) || !strings.HasSuffix(warnings[1].Message, `"write"?`) {
		t.Errorf("got %v, %v", warnings, err)
	}
}

func TestRulesMayStandUnderAKey(t *testing.T) {
	t.Parallel()
	file := guard.RuleFile{Bundle: "b", Name: "r.yml", Data: []byte("rules:\n  - {id: x, tool: read, verdict: deny}\n")}
	if got := ruling(guard.NewPolicy(guard.Options{Files: []guard.RuleFile{file}}), fileCall("read", "a")); got != "x" {
		t.Errorf("got %s", got)
	}
}

func TestAPastedNoBreakSpaceLeavesARuleInForce(t *testing.T) {
	t.Parallel()
	for pattern, command := range map[string]string{"^make\u00a0deploy": "make deploy", `^echo a\x{A0}b`: "echo a\u00a0b"} {
		m := newMachine(t)
		m.configure(t, "guardrails: {rules: [{id: x, command: '"+pattern+"', verdict: deny}]}")
		if got := ruling(m.policy(), execute(command)); got != "x" {
			t.Errorf("%q gave %q the ruling %s", pattern, command, got)
		}
	}
}
