package keeper

import (
	"os"
	"testing"

	"chi/engine/config"
	"chi/engine/sandbox"
)

func TestReadsAllButSecrets(t *testing.T) {
	w := newWorld(t)
	w.equal(w.allows("cat /etc/passwd ~/docs/a $SHARED/other", "cat ~/notes file ~/.local/state/chi/outputs/1"), "notesfilesaved")
	w.refuses(
		"cat ~/.ssh/id", "cat ~/.config/chi/config.yml", "cat ~/.local/state/chi/log", "grep -r PRIVATE ~",
		"ln -s ~/.ssh link; cat link/id", "ln ~/.ssh/id hard", "mv ~/.ssh/id moved", "mv ~/.ssh $TMPDIR/moved",
		`awk 1 ~/.ssh/id`, `sh -c 'sh -c "cat ~/.ssh/id"'`, "cat ~/.local/state/chi/outputs/../log",
	)
}

func TestRulesFollowTheDisk(t *testing.T) {
	w := newWorld(t)
	w.allows("sleep 0.03", "true") // long enough for the rules to be kept
	w.write(w.home+"/new", "new")
	w.write(w.home+"/.aws/credentials", key)
	w.allows("cat ~/new")
	w.refuses("cat ~/.aws/credentials")
}

func TestHidesWhereALinkLeads(t *testing.T) {
	w := newWorld(t)
	w.write(w.home+"/dotfiles/aws/credentials", key)
	must(t, os.Symlink("dotfiles/aws", w.home+"/.aws"))
	w.refuses("cat ~/.aws/credentials", "cat ~/dotfiles/aws/credentials")
}

func TestWritesOnlyItsOwnPlaces(t *testing.T) {
	w := newWorld(t)
	w.allows(
		"mkdir -p a/b; echo x > a/b/c; mv a/b/c d; ln d a/e; ln -s d f; mkfifo g; : > d; rm -r a d f g",
		"echo x > $(mktemp); echo x > $SHARED/new; mv $SHARED/new .; echo x > /dev/null; echo x > /dev/stderr",
		"mkdir -p ~/.cache/tool; echo x > ~/.cache/tool/x",
	)
	w.refuses(
		"echo x > ~/notes", "echo x >> ~/notes", "echo x > ~/new", "mkdir ~/new", "rm ~/notes", "rm -r ~/docs", "mv ~/notes .", "mv file ~/notes",
		"ln -s ~/notes link; echo x > link", "ln ~/notes hard", `sh -c 'sh -c "rm ~/notes"'`, "$SELF play truncate ~/notes", "$SELF play open-truncating ~/notes",
		"echo x > ~/.config/chi/config.yml", "echo x > ~/.local/state/chi/outputs/1", "echo x > ~/../beside-home",
	)
	w.equal(w.outside("cat ~/notes ~/docs/a"), "notesa")
}

func TestChangesMetadataOnlyWhereItWrites(t *testing.T) {
	w := newWorld(t)
	w.allows(
		"chmod 750 file; chown $(id -u) file; touch -t 200102030405 file; cp -p file copy; mkdir d; tar cf - file | tar xpf - -C d",
		"ln -s ~/notes link; touch -h link; chown -h $(id -u) link",
	)
	for _, name := range []string{"file", "copy", "d/file"} {
		info, err := os.Stat(w.project + "/" + name)
		must(t, err)
		w.equal([]any{info.Mode(), info.ModTime().Year()}, "[-rwxr-x--- 2001]")
	}
	before, err := os.Stat(w.home + "/notes")
	must(t, err)
	w.refuses("chmod 777 ~/notes", "chmod 777 link", "chown $(id -u) ~/notes", "touch -c -t 200102030405 ~/notes", "chmod 777 /dev/fd/3 3< ~/notes", "chmod 0 ~/.ssh",
		"$SELF play set-attribute ~/notes", "$SELF play set-flags ~/notes")
	after, err := os.Stat(w.home + "/notes")
	must(t, err)
	w.equal([]any{after.Mode(), after.ModTime()}, []any{before.Mode(), before.ModTime()})
}

func TestHidesPartOfTheProject(t *testing.T) {
	w := newWorld(t)
	w.write(w.project+"/.env", key)
	w.write(w.project+"/deploy/keys/a", key)
	w.settings.Hide = []string{".env", "deploy/keys", "missing"}
	w.allows(
		"echo x > new; echo y >> new; cat new; mkdir -p d/e; mv new d/e; ln d/e/new hard; ln -s hard soft; cat soft; chmod +x hard; rm -r d hard soft",
		"sed -i.bak s/file/edited/ file; grep edited file; echo x > deploy/new; ls deploy/",
		"umask 077; echo x > private; ls -l private | grep -e -rw-------",
		"git init -q; git add file; git commit -qm first",
	)
	w.refuses(
		"cat .env", "echo x > .env", "rm .env", "mv .env moved", "ln .env hard", "ln -s .env soft; cat soft", "mv file .env", "chmod 777 .env",
		"cat deploy/keys/a", "mv deploy moved", "echo x > deploy/keys/new", "mkdir -p d; cat d/../.env", "ln -s ~/made dangling; echo x > dangling",
		"ln -s ~/notes out; echo x > out", "ln ~/.ssh/id id", "ln -s ~ home; rm home/notes",
	)
	w.allows("ln -L soft followed || true; ! grep PRIVATE followed")
	w.equal(w.outside("cat .env ~/notes"), key+"notes")
}

func TestProjectThatHoldsChisFolders(t *testing.T) {
	w := newWorld(t)
	w.place.Dirs.State, w.place.Dirs.Config = w.project+"/state/chi", w.project+"/config/chi"
	w.write(w.project+"/state/chi/log", key)
	w.allows("echo x > new; cat new; echo x > state/other")
	w.refuses("cat state/chi/log", "mv state moved", "mkdir -p config/chi", "mkdir -p d/chi; mv d config", "ln -s d config")
}

func TestHomeIsNoProject(t *testing.T) {
	w := newWorld(t)
	w.place.Project = config.Project{Cwd: w.home}
	w.allows("cat notes; echo x > $TMPDIR/x")
	w.refuses("echo x > .bashrc", "rm -r docs")
}

func TestReadOnlyMode(t *testing.T) {
	w := newWorld(t)
	w.settings = sandbox.Settings{ReadOnly: true, Write: []string{"~/docs"}}
	w.allows("cat file; echo x > $TMPDIR/x; echo x > ~/.cache/x")
	w.refuses("echo x > file", "echo x > new", "chmod +x file", "echo x > ~/docs/a", "echo x > $SHARED/other")
}

func TestUsersLists(t *testing.T) {
	w := newWorld(t)
	w.write(w.home+"/.aws/config", "region")
	w.settings = sandbox.Settings{Read: []string{"~/.aws", "~", "~/.config/chi", "/no/such"}, Write: []string{"~/docs", "~/later", "out"}, Hide: []string{"~/notes"}}
	w.allows("cat ~/.aws/config; echo x > ~/docs/a; mkdir ~/later; echo x > ~/later/x; cat ~/later/x", "ln -s ~ out")
	w.refuses("cat ~/notes", "cat ~/.ssh/id", "cat ~/.config/chi/config.yml", "echo x > ~/.aws/config", "echo x > out/new")
}

func TestNeverWritesAFolderOnPath(t *testing.T) {
	w := newWorld(t)
	w.write(w.home+"/.cache/tool/bin/x", "")
	w.write(w.home+"/.cache/pip/x", "")
	w.write(w.root+"/tmp/bin/x", "")
	w.place.Env[0] += ":" + w.home + "/.cache/tool/bin:" + w.root + "/tmp/bin:" + w.project + "/bin"
	w.allows("echo x > ~/.cache/pip/y; echo x > $SHARED/new; mkdir bin; echo x > bin/x")
	w.refuses("echo x > ~/.cache/tool/bin/git", "echo x > $SHARED/bin/git", "mv $SHARED/bin $SHARED/moved")
}

func TestBundlesPrograms(t *testing.T) {
	w := newWorld(t)
	w.outside("git init -q; mkdir ~/out; echo a > ~/docs/a.md")
	w.place.Project = config.FindProject(w.project)
	own := w.place.Dirs.Config + "/bundles/b"
	w.write(own+"/script.sh", "echo ran")
	confine := func(bundle sandbox.Bundle) {
		bundle.Dir = own
		policy := sandbox.ForBundle(w.place, w.settings, bundle)
		w.policy = &policy
	}
	confine(sandbox.Bundle{Read: []string{w.home + "/docs/*.md"}, Write: []string{w.home + "/out/**", w.home + "/report.txt", w.place.Dirs.State}})
	w.allows("sh " + own + "/script.sh; git status; cat file ~/docs/a.md; echo x > ~/out/x; echo x > ~/report.txt; echo x > $(mktemp)")
	w.refuses(
		"cat ~/notes", "cat ~/docs/a", "ls ~", "git diff --no-index /dev/null ~/.ssh/id", "cat $SHARED/other", "cat ~/.local/state/chi/log",
		"cat ~/.local/state/chi/outputs/1", "echo x > file", "echo x > "+own+"/script.sh", "echo x > ~/other.txt",
	)
	confine(sandbox.Bundle{Write: []string{w.project + "/**"}})
	w.allows("echo x > new; git add new; git commit -qm first")
	w.refuses("echo x > .git/hooks/pre-commit", "git config core.pager x", "echo x > .git/commondir", "mv .git moved")
}
