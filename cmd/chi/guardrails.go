package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"chi/engine/guard"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/tool"
)

func guardrailsCommand() command {
	return command{
		name:    "guardrails",
		summary: "Explain verdicts, and list or revoke stored approvals.",
		subcommands: []command{
			{
				name: "explain", operands: "COMMAND...",
				summary: "Print the rules' verdict on a command line, without running it.",
				details: "Put -- before the command, and quote it to keep your shell from acting on it:\n  chi guardrails explain -- 'cd sub && git push'\n" +
					"Approvals stored for this repository count. Bundles' handlers do not run.",
				setup: withJSON(workspace.explain),
			},
			{name: "list", summary: "List the stored approvals.", setup: withJSON(workspace.listApprovals)},
			{
				name: "revoke", operands: "N", summary: "Remove the stored approval with that number.",
				setup: withoutFlags(workspace.revoke),
			},
		},
	}
}

func (w workspace) approvals() *guard.Approvals {
	return guard.OpenApprovals(w.dirs, w.project, "", w.now, w.warn)
}

func (w workspace) explain(_ context.Context, words []string, asJSON bool) error {
	line := joinCommand(words)
	if strings.TrimSpace(line) == "" {
		return usagef("COMMAND is empty")
	}
	active, err := w.registry().Active()
	if err != nil {
		return err
	}
	rules := w.rules(active)
	errs, warnings := rules.Problems()
	for _, warning := range warnings {
		w.warn(warning.Error())
	}
	args, _ := json.Marshal(map[string]string{"command": line})
	call := guard.Call{Tool: "execute", Args: args, Targets: tool.Targets{Command: line, Cwd: w.project.Cwd}}
	decision := guard.Decide(w.approvals().Uncovered(call, rules.Votes(call)))

	if asJSON {
		err = writeJSON(w.stdout, struct {
			Verdict string        `json:"verdict"`
			Rule    string        `json:"rule"`
			Reason  string        `json:"reason"`
			Scopes  []guard.Scope `json:"scopes"`
		}{decision.Verdict.String(), decision.Rule, decision.Reason, append([]guard.Scope{}, decision.Scopes...)})
	} else {
		_, err = fmt.Fprint(w.stdout, describeDecision(decision))
	}
	return cmp.Or(append(errs, err)...)
}

func describeDecision(decision guard.Vote) string {
	text := fmt.Sprintln("verdict:", decision.Verdict)
	if decision.Verdict != guard.Allow {
		text += fmt.Sprintf("rule: %s\nreason: %s\n", plain.Visible(decision.Rule), plain.Visible(decision.Reason))
	}
	if decision.Verdict == guard.Ask {
		text += fmt.Sprintln("scopes:", strings.ReplaceAll(strings.Trim(fmt.Sprint(decision.Scopes), "[]"), " ", ", "))
	}
	return text
}

// joinCommand takes one word as a whole command line. Of several, it quotes
// again those that the user's shell must have found quoted.
func joinCommand(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\#") {
			quoted[i] = plain.ShellQuote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func (w workspace) listApprovals(_ context.Context, _ []string, asJSON bool) error {
	approvals, err := w.approvals().List()
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeJSON(w.stdout, append([]guard.Approval{}, approvals...))
	case len(approvals) == 0:
		_, err = fmt.Fprintln(w.stdout, "No approvals are stored.")
		return err
	}
	table := newTable(w.stdout)
	fmt.Fprintln(table, "N\tGRANTED\tSCOPE\tWHERE\tRULES\tCALL")
	for _, approval := range approvals {
		where := approval.Root
		if approval.Session != "" {
			where = "session " + approval.Session
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", approval.Number, approval.Granted.Local().Format(time.DateOnly), approval.Scope,
			plain.Line(where, 200), approvedRules(approval), plain.Line(plain.Visible(cmp.Or(approval.Call, "any")), 100))
	}
	return table.Flush()
}

func approvedRules(approval guard.Approval) string {
	var rules []string
	for _, ask := range approval.Asks {
		rules = append(rules, ask.Rule)
	}
	return plain.Line(strings.Join(rules, ","), 200)
}

func (w workspace) revoke(_ context.Context, operands []string) error {
	number, err := strconv.Atoi(operands[0])
	if err != nil || number < 1 {
		return hint.With(usagef("want an approval's number, got %q", operands[0]), "chi guardrails list shows the numbers")
	}
	approval, err := w.approvals().Revoke(number)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w.stdout, "Revoked approval %d (%s).\n", approval.Number, approvedRules(approval))
	return err
}
