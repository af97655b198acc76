package host

import (
	"testing"

	"github.com/dop251/goja"
)

// BenchmarkPrepare is what every host spends on its globals.
func BenchmarkPrepare(b *testing.B) {
	for b.Loop() {
		preparedLoop()
	}
}

func BenchmarkMatchAll(b *testing.B) {
	l := preparedLoop()
	for b.Loop() {
		count, err := l.vm.RunString(`[...("é" + "token=abc\n".repeat(20000)).matchAll(/token=(\w+)/g)].length`)
		if err != nil || count.ToInteger() != 20000 {
			b.Fatal(count, err)
		}
	}
}

func preparedLoop() *loop {
	l := &loop{vm: goja.New(), modules: map[string]*goja.Object{}}
	l.prepare()
	return l
}
