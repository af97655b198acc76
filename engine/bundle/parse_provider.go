package bundle

import (
	"regexp"
	"strings"

	"chi/engine/hint"
	"chi/engine/plain"
	"chi/engine/yamlfile"
)

const (
	defaultEverySeconds = 300
	leastEverySeconds   = 30
	maxSourceNameBytes  = 40
	maxPatternBytes     = 2000
)

func (p *parser) parseProvider(at yamlfile.Value) error {
	written := struct {
		Match        string `yaml:"match"`
		Name         string `yaml:"name"`
		Script       string `yaml:"script"`
		Cmd          string `yaml:"cmd"`
		Why          string `yaml:"why"`
		EverySeconds int    `yaml:"every_seconds"`
	}{EverySeconds: defaultEverySeconds}
	if err := at.Decode(&written); err != nil {
		return err
	}
	if written.Match == "" || len(written.Match) > maxPatternBytes {
		return at.Get("match").Errorf("want a regular expression for the URLs to take, of up to %d bytes", maxPatternBytes)
	}
	match, err := regexp.Compile(written.Match)
	if err != nil {
		return hint.With(at.Get("match").Errorf("%s", plain.Line(err.Error(), maxLineBytes)), "use RE2 syntax, which has no look-around, in single quotes")
	}
	if err := checkNameTemplate(at.Get("name"), written.Name, match.NumSubexp()); err != nil {
		return err
	}
	provider := Provider{Match: match, Name: written.Name, Cmd: written.Cmd, Why: plain.Line(written.Why, maxLineBytes), EverySeconds: written.EverySeconds}
	if written.Script != "" {
		provider.Script = ScriptFile.Folder() + strings.TrimPrefix(written.Script, ScriptFile.Folder())
	}
	if err := p.checkProvider(at, provider); err != nil {
		return err
	}
	p.manifest.Providers = append(p.manifest.Providers, provider)
	return nil
}

func (p *parser) checkProvider(at yamlfile.Value, provider Provider) error {
	_, listed := p.manifest.Find(provider.Script)
	switch {
	case (provider.Script == "") == (provider.Cmd == ""):
		return at.Errorf("want either script or cmd")
	case provider.Cmd != "" && !p.manifest.Permissions.Shell:
		return hint.With(at.Get("cmd").Errorf("a command needs the shell permission"), "add shell: true under permissions, or use a script")
	case provider.Script != "" && (!listed || !IsModule(provider.Script)):
		return hint.With(at.Get("script").Errorf("%q is not a listed module", plain.Clip(provider.Script, 80)), "name a .js or .ts file that scripts: lists")
	case provider.EverySeconds < leastEverySeconds:
		return at.Get("every_seconds").Errorf("want %d or more, got %d", leastEverySeconds, provider.EverySeconds)
	}
	return nil
}

func checkNameTemplate(at yamlfile.Value, template string, groups int) error {
	sample := template
	for group := '1'; group <= '9'; group++ {
		reference := `\` + string(group)
		if strings.Contains(template, reference) && int(group-'0') > groups {
			return hint.With(at.Errorf("%s refers to a group that match does not have", reference), "put that part of match in parentheses")
		}
		sample = strings.ReplaceAll(sample, reference, "x")
	}
	if sample == "" || len(sample) > maxSourceNameBytes || strings.Trim(sample, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return hint.With(at.Errorf("%q is not a valid name template", plain.Clip(template, 80)),
			`use up to %d of a-z, 0-9 and -, with \1 to \9 for the groups of match, as in 'pr-\1'`, maxSourceNameBytes)
	}
	return nil
}
