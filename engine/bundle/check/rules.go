package check

import (
	"fmt"

	"chi/engine/bundle"
	"chi/engine/bundle/tree"
	"chi/engine/config"
	"chi/engine/guard"
	"chi/engine/yamlfile"
)

// Rules refuses a bundle whose rules would not load, since every tool call would then be denied.
func Rules(manifest *bundle.Manifest, files tree.Tree) error {
	if errs, _ := ruleProblems(manifest, files); len(errs) > 0 {
		return fmt.Errorf("its rules do not load: %w", errs[0])
	}
	return nil
}

// ruleProblems reads the rule files together, as a session does: an id must be unique across them.
func ruleProblems(manifest *bundle.Manifest, files tree.Tree) (errs []error, warnings []*yamlfile.Problem) {
	options := guard.Options{Dirs: config.Dirs{Home: "/"}, Project: config.Project{Cwd: "/"}}
	for _, path := range manifest.Paths(bundle.RuleFile) {
		// One that is missing or too large has a finding of its own.
		if file, ok := files[path]; ok && len(file.Data) <= yamlfile.MaxBytes {
			options.Files = append(options.Files, guard.RuleFile{Name: path, Data: file.Data})
		}
	}
	if len(options.Files) == 0 {
		return nil, nil
	}
	return guard.NewPolicy(options).Problems()
}

func (f *folder) checkRules() {
	errs, warnings := ruleProblems(f.manifest, f.files)
	for _, err := range errs {
		f.add(Error, CodeRules, manifestFile, err)
	}
	for _, warning := range warnings {
		f.add(Warn, CodeRules, manifestFile, warning)
	}
}
