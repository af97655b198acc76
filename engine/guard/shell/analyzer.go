package shell

// Analyze is safe for concurrent use.
func Analyze(string, Setting) Analysis { return Analysis{Unparsed: "it was not analysed"} }

func spellsAny(string, []string) bool { return false }
