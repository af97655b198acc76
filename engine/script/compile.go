package script

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"chi/engine/script/wire"
)

// A Program is a bundle's modules joined into one function, ready for a VM. It means nothing to chi itself.
type Program []byte

// maxImportedText bounds a file that is no module. A larger one is a program or data, and cannot be imported.
const maxImportedText = 1 << 20

// minCompileTime covers the start of the host too, however low limits.load_ms is set.
const minCompileTime = 5 * time.Second

// Compile has the host join the ES modules named by entries, and what they
// import. files holds all that may be imported, by path inside the bundle. It
// must come before Load, so that no script has a say in the result.
func (vm *VM) Compile(ctx context.Context, files map[string][]byte, entries []string) (Program, error) {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name string, data []byte) bool {
		return len(data) > maxImportedText && !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".json"}, path.Ext(name))
	})
	body, err := json.Marshal(wire.Source{Files: files, Entries: entries})
	pending := vm.begin(wire.Compile, Call{What: "compiling", Timeout: max(vm.limits.Load.Duration(), minCompileTime)}, body, err)
	err = pending.Wait(ctx, nil)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Fatal {
		return nil, &Error{
			Fatal: true, Message: "its source cannot be compiled within the bundle's limits",
			Hint: "look for a huge or very deeply nested expression, or raise limits.memory_mb and limits.load_ms",
		}
	} else if err != nil {
		return nil, err
	}
	return pending.result, nil
}
