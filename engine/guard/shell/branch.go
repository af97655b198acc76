package shell

import (
	"path"

	"chi/engine/guard/gitrefs"
)

// forcedBranch returns the branch that git checkout -B, or one of its kin,
// makes whether or not it exists, and where it starts: "" for the current one.
func forcedBranch(sub string, o options) (name, start string) {
	operands := o.operands
	switch sub {
	case "checkout", "switch", "worktree":
		for _, given := range o.given {
			if given.name != "-B" && given.name != "-C" && given.name != "--force-create" {
				continue
			}
			// --force-create is not listed as taking a value, since --force would pass for it.
			if name = given.arg.text; name == "" {
				name, operands = first(operands), from(operands, 1)
			}
		}
		return name, first(operands)
	case "branch":
		if o.has("-M", "-C") && len(operands) > 0 {
			last := len(operands) - 1
			return operands[last].text, first(operands[:last])
		}
	}
	return "", ""
}

// replaceBranch lists a command that would overwrite a branch as also running
// git branch --force. One that only makes a new branch is everyday work.
func (c *call) replaceBranch(sub string, o options) {
	if name, start := forcedBranch(sub, o); name != "" && c.overwrites(name, start) {
		c.run([]value{literal("git"), literal("branch"), literal("--force"), literal(name)}, c.world)
	}
	c.repos.switched = c.repos.switched || sub == "checkout" || sub == "switch" || sub == "rebase" ||
		sub == "stash" && first(o.operands) == "branch"
}

// branches are those of the repository that the command runs in.
func (c *call) branches() gitrefs.Branches {
	project := c.project()
	branches, found := c.repos.branches[project.RepoRoot]
	if !found && project.GitDir != "" {
		branches = gitrefs.Load(project)
		c.repos.branches[project.RepoRoot] = branches
	}
	return branches
}

// overwrites reports whether making the branch at start could move one that exists.
func (c *call) overwrites(name, start string) bool {
	if Vague(name) || !path.IsAbs(c.dir) {
		return true
	}
	project := c.project()
	// What the line has just made is not the repository around it.
	if project.GitDir == "" || c.repos.made[c.dir] && project.RepoRoot != project.Cwd {
		return false
	}
	branches := c.branches()
	if start == "" && !c.repos.switched {
		start = branches.Current
	}
	return start != name && c.spend(diskSteps) && branches.MayHave(name)
}
