package terminal

import (
	"context"
	"fmt"
)

// Line asks for one line, which may be empty. It reports false if ctx or the input ends first.
func (t *Terminal) Line(ctx context.Context, invitation string) (string, bool) {
	fmt.Fprint(t.out, invitation)
	return t.readLine(ctx)
}
