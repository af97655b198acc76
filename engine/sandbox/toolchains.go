package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"

	"chi/engine/fspath"
)

// A cache is where a toolchain keeps what it fetched or built.
type cache struct {
	path string
	// program, if it is installed, has the folder made: a confined one could not make it in the home folder.
	program string
}

// dir returns the folder that a variable names, or else the one below home.
func (place Place) dir(variable, belowHome string) string {
	if paths := filepath.SplitList(place.Env.Get(variable)); len(paths) > 0 && filepath.IsAbs(paths[0]) {
		return paths[0]
	}
	return filepath.Join(place.Dirs.Home, belowHome)
}

// caches lists the general cache folder first, and then each toolchain's, for when that cannot be opened whole.
func (place Place) caches() []cache {
	general := place.dir("XDG_CACHE_HOME", ".cache")
	native, data := general, place.dir("XDG_DATA_HOME", ".local/share")
	if runtime.GOOS == "darwin" {
		native = filepath.Join(place.Dirs.Home, "Library/Caches")
	}
	named := func(variable, dir, name string) string {
		return cmp.Or(place.Env.Get(variable), filepath.Join(dir, name))
	}
	home, goPath, cargo, gradle := place.Dirs.Home, place.dir("GOPATH", "go"), place.dir("CARGO_HOME", ".cargo"), place.dir("GRADLE_USER_HOME", ".gradle")
	return []cache{
		{general, "sh"},
		{named("GOCACHE", native, "go-build"), "go"},
		{named("GOMODCACHE", goPath, "pkg/mod"), "go"},
		{goPath + "/pkg/sumdb", "go"},
		{native + "/golangci-lint", "golangci-lint"},
		{cargo + "/registry", "cargo"},
		{cargo + "/git", "cargo"},
		{cargo + "/.package-cache", ""},
		{cargo + "/.package-cache-mutate", ""},
		{cmp.Or(place.Env.Get("NPM_CONFIG_CACHE"), named("npm_config_cache", home, ".npm")), "npm"},
		{native + "/node-gyp", "npm"},
		{general + "/node", "corepack"},
		{named("YARN_CACHE_FOLDER", native, "yarn"), "yarn"},
		{home + "/.yarn/berry", ""},
		{native + "/pnpm", "pnpm"},
		{data + "/pnpm/store", "pnpm"},
		{home + "/Library/pnpm/store", ""},
		{place.dir("BUN_INSTALL", ".bun") + "/install/cache", "bun"},
		{named("DENO_DIR", native, "deno"), "deno"},
		{named("PIP_CACHE_DIR", native, "pip"), "python3"},
		{named("UV_CACHE_DIR", general, "uv"), "uv"},
		{native + "/pypoetry", "poetry"},
		{home + "/.m2/repository", "mvn"},
		{gradle + "/caches", "gradle"},
		{gradle + "/daemon", "gradle"},
		{gradle + "/native", "gradle"},
		{gradle + "/wrapper", "gradle"},
		{gradle + "/.tmp", "gradle"},
		{named("NUGET_PACKAGES", home, ".nuget/packages"), "dotnet"},
		{home + "/.bundle/cache", ""},
		{native + "/composer", "composer"},
		{named("CCACHE_DIR", native, "ccache"), "ccache"},
		{general + "/zig", "zig"},
	}
}

// openCaches makes the caches writable, except one that holds programs on PATH, a home, the project or something hidden.
func (p *Policy) openCaches(place Place) {
	searchPath := place.searchPath()
	precious := slices.Concat(searchPath, place.homes(), p.ReadOnly, []string{place.Project.Root()})
	for _, c := range place.caches() {
		// A link inside a folder that is open already may be a command's.
		if !filepath.IsAbs(c.path) || p.Writable(filepath.Clean(c.path)) {
			continue
		}
		path := filepath.Clean(c.path)
		if longest(path, place.projectFolders()) == 0 {
			path = fspath.Resolve(path)
		}
		hides := func(hidden string) bool {
			return fspath.Within(hidden, path) || fspath.Within(path, hidden) && exists(hidden)
		}
		installed := func(dir string) bool { return c.program != "" && exists(filepath.Join(dir, c.program)) }
		switch {
		case holds(path, precious), slices.ContainsFunc(p.Hide, hides):
		case exists(path):
			p.Write = append(p.Write, path)
		case slices.ContainsFunc(searchPath, installed):
			p.Write, p.Create = append(p.Write, path), append(p.Create, path)
		}
	}
}

// system lists what any program needs to run, and the toolchains that are installed in the home folder.
func (place Place) system() []string {
	paths := []string{
		"/bin", "/sbin", "/usr", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/proc", "/sys", "/nix", "/gnu", "/snap",
		"/run/current-system", "/var/lib/dpkg", "/var/cache/fontconfig", "/home/linuxbrew",
		"/System", "/Library", "/Applications", "/private/var/db", "/private/var/select",
		place.Env.Get("GOROOT"), place.Env.Get("JAVA_HOME"), place.Env.Get("VIRTUAL_ENV"), place.Env.Get("CONDA_PREFIX"),
		place.Env.Get("SSL_CERT_FILE"), place.Env.Get("SSL_CERT_DIR"), place.Env.Get("NODE_EXTRA_CA_CERTS"),
		place.dir("CARGO_HOME", ".cargo"), place.dir("RUSTUP_HOME", ".rustup"), place.dir("PYENV_ROOT", ".pyenv"),
		place.dir("NVM_DIR", ".nvm"), place.dir("VOLTA_HOME", ".volta"), place.dir("ASDF_DATA_DIR", ".asdf"),
		place.dir("RBENV_ROOT", ".rbenv"), place.dir("SDKMAN_DIR", ".sdkman"), place.dir("BUN_INSTALL", ".bun"),
		place.dir("GIT_CONFIG_GLOBAL", ".gitconfig"),
	}
	for dir, names := range map[string][]string{
		place.Dirs.Home:                            {".local/lib", ".local/pipx", ".gitignore", ".gitignore_global", ".tool-versions"},
		place.dir("XDG_CONFIG_HOME", ".config"):    {"git", "go", "mise"},
		place.dir("XDG_DATA_HOME", ".local/share"): {"mise", "uv", "pipx", "pnpm", "fnm"},
	} {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	homes := place.homes()
	for _, dir := range place.searchPath() {
		paths = append(paths, dir)
		// A toolchain keeps its libraries beside its bin folder.
		if prefix := filepath.Dir(dir); filepath.Base(dir) == "bin" && !holds(prefix, homes) {
			paths = append(paths, prefix+"/lib", prefix+"/libexec", prefix+"/include", prefix+"/pyvenv.cfg")
			if exists(prefix + "/pkg/tool") { // Go's
				paths = append(paths, prefix)
			}
		}
	}
	paths = slices.DeleteFunc(resolveAll(paths), func(path string) bool { return holds(path, homes) || !exists(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}
