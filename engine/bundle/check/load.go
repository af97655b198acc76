package check

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"chi/engine/bundle"
	"chi/engine/grant"
	"chi/engine/hint"
	"chi/engine/plugin"
	"chi/engine/script"
	"chi/engine/script/wire"
)

// Loaded returns the findings for the faults of loading b with no permission
// granted.
func Loaded(b *bundle.Bundle, faults []error) []Finding {
	var findings []Finding
	for _, fault := range faults {
		findings = append(findings, fromFault(b.Manifest, fault))
	}
	return findings
}

func fromFault(manifest *bundle.Manifest, err error) Finding {
	finding := Finding{Level: Error, Code: CodeLoad, File: manifestFile, Line: 1, Message: err.Error(), Fix: hint.Of(err)}
	fault, ok := errors.AsType[*script.Error](err)
	if !ok {
		return finding
	}
	if fault.Site != "" {
		finding.File, finding.Line = splitSite(fault.Site)
	}
	unplaced := *fault
	unplaced.Site = ""
	finding.Message = unplaced.Error()
	switch {
	case fault.Name == "PermissionError" && mayGrant(manifest.Permissions, fault.Permission):
		finding.Level, finding.Code = Warn, bundle.CodePermission
		finding.Message = "the load was not checked past this call, since check grants no permission: " + finding.Message
		finding.Fix = "make the call in a session_start handler, or cover it with chi bundle test"
	case fault.Name == "PermissionError":
		finding.Code = bundle.CodePermission
	case fault.Kind == plugin.NameClash:
		finding.Code = CodeNameClash
	case fault.Kind == wire.UnknownEvent:
		finding.Code = bundle.CodeUnknownEvent
	}
	return finding
}

// mayGrant reports whether the manifest asks for anything under the permission's key.
func mayGrant(asked grant.Permissions, key string) bool {
	keys := keysOf(asked)
	return keys[key] != nil || key == "run" && asked.Shell
}

// keysOf returns the permissions by their keys, without those that are not asked for.
func keysOf(asked grant.Permissions) (keys map[string]any) {
	data, _ := json.Marshal(asked) // only strings and booleans
	_ = json.Unmarshal(data, &keys)
	return keys
}

// splitSite reads file:line, or a file alone.
func splitSite(site string) (file string, line int) {
	colon := strings.LastIndexByte(site, ':')
	if line, err := strconv.Atoi(site[colon+1:]); colon > 0 && err == nil {
		return site[:colon], line
	}
	return site, 1
}
