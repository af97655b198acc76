package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/proc"
)

// A Remote is a git repository, and the branch, tag or commit to read.
type Remote struct {
	URL string
	Ref string // "" for the default branch
}

// ParseRemote reads URL or URL#ref, and reports whether source is such a thing.
func ParseRemote(source string) (Remote, bool) {
	url, ref, _ := strings.Cut(source, "#")
	if scheme, _, ok := strings.Cut(url, "://"); ok {
		return Remote{strings.TrimPrefix(url, "git+"), ref}, slices.Contains([]string{"https", "http", "ssh", "git", "file"}, strings.TrimPrefix(scheme, "git+"))
	}
	login, _, ok := strings.Cut(url, ":")
	return Remote{url, ref}, ok && strings.Contains(login, "@") && !strings.Contains(login, "/") && login[0] != '-'
}

// PublicURL is the URL without a password or token, to be shown and stored.
func (r Remote) PublicURL() string {
	scheme, rest, _ := strings.Cut(r.URL, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if at < 0 || scheme == "ssh" && !strings.Contains(authority[:at], ":") {
		return r.URL
	}
	return scheme + "://" + rest[at+1:]
}

// Read fetches the remote with the git on env's PATH, into a folder under temp
// that it removes again. Nothing is checked out, so no hook or filter runs, and
// the files are the committed bytes whatever the user's settings for line endings.
func (r Remote) Read(ctx context.Context, temp string, env []string) (files Tree, commit string, err error) {
	return r.read(ctx, temp, env, maxDownloadBytes)
}

func (r Remote) read(ctx context.Context, temp string, env []string, limit int64) (files Tree, commit string, err error) {
	if strings.HasPrefix(r.Ref, "-") || strings.HasPrefix(r.Ref, "+") || strings.ContainsAny(r.Ref, ": *^~") {
		return nil, "", hint.With(fmt.Errorf("%q is not a branch, tag or commit", r.Ref), "write the source as URL#v1.2.0")
	}
	dir, err := os.MkdirTemp(temp, "chi-git-*")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	clone := &clone{remote: r, dir: dir, env: append(slices.DeleteFunc(slices.Clone(env), namesRepository), "GIT_TERMINAL_PROMPT=0")}
	defer clone.group.Close()
	err = limitDownload(ctx, dir, limit, func(ctx context.Context) (err error) {
		commit, err = clone.fetch(ctx)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	files, err = clone.read(ctx, commit)
	return files, commit, err
}

// namesRepository is true of what git sets for its hooks, in which chi may be running.
func namesRepository(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	}, name)
}

type clone struct {
	remote Remote
	dir    string
	env    []string
	group  proc.Group
}

func (c *clone) fetch(ctx context.Context) (commit string, err error) {
	depth := []string{"--depth=1"}
	start := func() error {
		return c.git(ctx, nil, slices.Concat([]string{"clone", "--quiet", "--bare", "--template=", "--origin=origin"}, depth, []string{"--", c.remote.URL, "."})...)
	}
	if err = start(); err != nil && strings.Contains(err.Error(), "shallow") {
		depth = nil // a plain web server cannot give part of a history
		err = start()
	}
	if err != nil {
		return "", err
	}
	revision := "HEAD"
	if ref := c.remote.Ref; ref != "" {
		revision = "FETCH_HEAD"
		err = c.inside(ctx, nil, slices.Concat([]string{"fetch", "--quiet"}, depth, []string{"origin", ref})...)
		if err != nil && strings.Trim(ref, "0123456789abcdef") == "" {
			// A server knows no commit by its short name.
			revision = ref
			if depth != nil {
				depth = []string{"--depth=2147483647"}
			}
			err = c.inside(ctx, nil, slices.Concat([]string{"fetch", "--quiet", "--tags"}, depth, []string{"origin", "+refs/heads/*:refs/all/*"})...)
		}
		if err != nil {
			return "", err
		}
	}
	var out strings.Builder
	if err := c.inside(ctx, &out, "rev-parse", "--verify", "--quiet", revision+"^{commit}"); ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", hint.With(fmt.Errorf("it has no commit at %s", revision), "name a branch, tag or commit, as in URL#main")
	}
	return strings.TrimSpace(out.String()), nil
}

func (c *clone) read(ctx context.Context, commit string) (Tree, error) {
	const asCommitted = "* -text -eol -ident -filter -working-tree-encoding -export-ignore -export-subst\n"
	if err := disk.Replace(filepath.Join(c.dir, "info", "attributes"), []byte(asCommitted), disk.FileMode); err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	stream, sink := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- c.inside(running, sink, "archive", "--format=tar", commit)
		sink.Close()
	}()
	files, err := readTar(stream)
	select {
	case failed := <-done:
		if failed != nil {
			return nil, failed
		}
	default: // the tree was refused before its end
		stop()
		stream.Close()
		<-done
	}
	return files, err
}

// inside runs git on the clone.
func (c *clone) inside(ctx context.Context, stdout io.Writer, args ...string) error {
	return c.git(ctx, stdout, append([]string{"--git-dir=."}, args...)...)
}

func (c *clone) git(ctx context.Context, stdout io.Writer, args ...string) error {
	stderr := proc.NewCapture(2000, proc.KeepHead)
	argv := append([]string{"git", "-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false"}, args...)
	exit, err := c.group.Run(ctx, proc.Spec{Argv: argv, Dir: c.dir, Env: c.env, Stdout: stdout, Stderr: stderr})
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return hint.With(err, "install git, or download the bundle and name its folder or archive")
	case err != nil:
		return err
	case exit.Stopped:
		return ctx.Err()
	case exit.Code != 0:
		said := strings.ReplaceAll(stderr.String(), c.remote.URL, c.remote.PublicURL())
		return hint.With(fmt.Errorf("git failed: %s", plain.Line(said, 400)), "check the URL and #ref, and that git can reach it without asking for a password")
	}
	return nil
}
