package source

import (
	"fmt"
	"strings"
	"time"
)

// markPrefix ends in the version of the marks' format, since they are stored in session logs.
const markPrefix = "context:1:"

// A telling is a source as the model was last told of it.
type telling struct {
	id, digest string
	scope      Scope
	revision   int
	failed     bool
}

// A ledger is what the model knows, by source name. It is built from marks alone.
type ledger struct {
	told map[string]telling
	read map[string]string // the digest of the text
	woke map[string]time.Time
	// rewound holds, by source ID, the latest revision whose news was told and then rewound.
	rewound map[string]int
}

func newLedger() ledger {
	return ledger{map[string]telling{}, map[string]string{}, map[string]time.Time{}, map[string]int{}}
}

const toldFormat = "%s %s %d %t %s" // the digest is last, since it may be empty

func toldMark(s Source) string {
	return mark("told", s.Name, fmt.Sprintf(toldFormat, s.Scope(), s.ID, s.Snapshot.Revision, s.Error != "", s.Snapshot.Digest))
}

func readMark(s Source) string { return mark("read", s.Name, s.Snapshot.Digest) }

func goneMark(name string) string { return mark("gone", name, "") }

func wokeMark(name string, at time.Time) string {
	return mark("woke", name, at.UTC().Format(time.RFC3339Nano))
}

func mark(kind, name, detail string) string {
	return strings.TrimSpace(markPrefix + kind + ":" + name + " " + detail)
}

// enter takes in a mark. It ignores other feeds' marks, and kinds from a newer chi.
func (l ledger) enter(mark string) {
	mark, ours := strings.CutPrefix(mark, markPrefix)
	if !ours {
		return
	}
	kind, rest, _ := strings.Cut(mark, ":")
	name, detail, _ := strings.Cut(rest, " ")
	switch kind {
	case "told":
		var t telling
		if fields, _ := fmt.Sscanf(detail, toldFormat, &t.scope, &t.id, &t.revision, &t.failed, &t.digest); fields >= 4 {
			l.told[name] = t
		}
	case "gone":
		delete(l.told, name)
		delete(l.read, name)
	case "read":
		l.read[name] = detail
	case "woke":
		if at, err := time.Parse(time.RFC3339Nano, detail); err == nil {
			l.woke[name] = at
		}
	}
}

// restoredLedger returns the ledger of a conversation's marks, and of those that were rewound.
func restoredLedger(told, forgotten []string) ledger {
	lost := newLedger()
	for _, mark := range forgotten {
		lost.enter(mark)
	}
	restored := newLedger()
	for _, t := range lost.told {
		restored.rewound[t.id] = t.revision
	}
	for _, mark := range told {
		restored.enter(mark)
	}
	return restored
}

func isWokeMark(mark string) bool { return strings.HasPrefix(mark, markPrefix+"woke:") }
