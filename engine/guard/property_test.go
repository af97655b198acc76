package guard_test

import (
	"slices"
	"strings"
	"testing"

	"chi/engine/guard"

	"pgregory.net/rapid"
)

// forSeeds checks a property on the same generated cases in every run.
func forSeeds[T any](cases *rapid.Generator[T], check func(T)) {
	for seed := range 1000 {
		check(cases.Example(seed))
	}
}

func TestNoOrderOfVotesWeakensAVerdict(t *testing.T) {
	t.Parallel()
	vote := rapid.Custom(func(t *rapid.T) guard.Vote {
		return guard.Vote{
			Verdict:   rapid.SampledFrom([]guard.Verdict{guard.Allow, guard.Ask, guard.Deny}).Draw(t, "verdict"),
			Scopes:    rapid.SliceOfN(rapid.SampledFrom(guard.AllScopes()), 0, 4).Draw(t, "scopes"),
			Protected: rapid.Bool().Draw(t, "protected"),
		}
	})
	orders := rapid.Custom(func(t *rapid.T) [2][]guard.Vote {
		votes := rapid.SliceOfN(vote, 1, 5).Draw(t, "votes")
		return [2][]guard.Vote{votes, rapid.Permutation(votes).Draw(t, "order")}
	})
	forSeeds(orders, func(votes [2][]guard.Vote) {
		one, other := guard.Decide(votes[0]), guard.Decide(votes[1])
		if one.Verdict != other.Verdict || !slices.Equal(one.Scopes, other.Scopes) {
			t.Fatalf("%v gives %v, but %v gives %v", votes[0], one, votes[1], other)
		}
		for _, vote := range votes[0] {
			if vote.Verdict > one.Verdict || vote.Verdict == guard.Ask && one.Verdict == guard.Ask && vote.Protected && !one.Protected {
				t.Fatalf("%v is weaker than %v", one, vote)
			}
		}
	})
}

func TestWrappingACommandNeverWeakensItsVerdict(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.configure(t, "guardrails:\n  rules:\n    - {id: no-deploy, command: '^make deploy', verdict: deny}\n")
	policy := m.policy()
	commands := []string{"make deploy", "cd sub; env make deploy"}
	for _, sample := range samples(t) {
		if sample.rule != "allow" && !strings.Contains(sample.command, "unterminated") && sample.rule != "shell-unparsed" {
			commands = append(commands, sample.command)
		}
	}
	// CODE stands for the command, and QUOTED for the command as one word.
	wrappers := []string{
		"( CODE\n)", "{ CODE\n} 2>/dev/null", "ls; CODE", "CODE\nls", "true || { CODE\n}", "generate | { CODE\n} | cat", "{ CODE\n} &",
		"echo \"$( CODE\n)\"", "cat <( CODE\n)", "if ls; then CODE\nfi", "for n in 1 2; do CODE\ndone", "while ls; do CODE\ndone",
		"case a in a) CODE\n;; esac", "time { CODE\n}", "eval QUOTED", "sh -c QUOTED", "sudo -u x env A=b timeout 5 bash -ec QUOTED",
		"printf %s QUOTED > /dev/null; bash <<< QUOTED", "code=QUOTED; eval \"$code\"", "trap QUOTED EXIT", "ls | xargs sh -c QUOTED",
		"find . -name x -exec env A=b ls \\; ; nohup sh -c QUOTED",
	}
	cases := rapid.Custom(func(t *rapid.T) [2]string {
		command := rapid.SampledFrom(commands).Draw(t, "command")
		wrapped := command
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 1, 3).Draw(t, "wrappers") {
			quoted := "'" + strings.ReplaceAll(wrapped, "'", `'\''`) + "'"
			wrapped = strings.NewReplacer("CODE", wrapped, "QUOTED", quoted).Replace(wrapper)
		}
		return [2]string{command, wrapped}
	})
	forSeeds(cases, func(c [2]string) {
		bare, wrapped := guard.Decide(policy.Votes(execute(c[0]))), guard.Decide(policy.Votes(execute(c[1])))
		if wrapped.Verdict < bare.Verdict || bare.Protected && !wrapped.Protected {
			t.Errorf("%q gets %v, but %q gets %v", c[0], bare, c[1], wrapped)
		}
	})
}

func FuzzVotes(f *testing.F) {
	policy := newMachine(f).policy()
	for _, sample := range samples(f) {
		f.Add(sample.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		// Whatever follows a push, and however it is broken, the line is an ask.
		if ruling(policy, execute("git push\n"+command)) == "allow" {
			t.Errorf("%q hides the command before it", command)
		}
	})
}
