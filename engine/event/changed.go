package event

import "fmt"

// Changed counts the files that were changed, and their lines.
type Changed struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// String is such as "3 files changed, +41 -7".
func (c Changed) String() string {
	noun := "files"
	if c.Files == 1 {
		noun = "file"
	}
	return fmt.Sprintf("%d %s changed, +%d -%d", c.Files, noun, c.Added, c.Removed)
}
