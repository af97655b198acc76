package host

import (
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// mendLanguage replaces the methods of goja's that ignore a locale, or are slow.
func (l *loop) mendLanguage() {
	type call = goja.FunctionCall
	for _, method := range []string{
		"Number.toLocaleString", "BigInt.toLocaleString", "Array.toLocaleString",
		"Date.toLocaleString", "Date.toLocaleDateString", "Date.toLocaleTimeString",
	} {
		class, name, _ := strings.Cut(method, ".")
		l.replaceMethod(class, name, func(c call) goja.Value {
			return l.invoke(l.module("locale"), method, c.This, c.Argument(0), c.Argument(1))
		})
	}
	for name, caser := range map[string]func(language.Tag, ...cases.Option) cases.Caser{"toLocaleUpperCase": cases.Upper, "toLocaleLowerCase": cases.Lower} {
		l.replaceMethod("String", name, func(c call) goja.Value {
			return l.vm.ToValue(caser(l.readLocale(name, c.Argument(0))).String(c.This.String()))
		})
	}

	var collators map[collation]*collate.Collator
	l.replaceMethod("String", "localeCompare", func(c call) goja.Value {
		key := l.readCollation(c.Argument(1), c.Argument(2))
		if collators[key] == nil {
			if len(collators) == 0 || len(collators) > maxCollators {
				collators = map[collation]*collate.Collator{}
			}
			collators[key] = key.collator()
		}
		return l.vm.ToValue(collators[key].CompareString(c.This.String(), c.Argument(0).String()))
	})

	matchAll := l.prototypeOf("String").Get("matchAll")
	l.replaceMethod("String", "matchAll", func(c call) goja.Value { return l.apply(matchAll, l.quickToCompare(c.This), c.Arguments...) })
}

func (l *loop) prototypeOf(class string) *goja.Object {
	return l.vm.Get(class).(*goja.Object).Get("prototype").(*goja.Object)
}

func (l *loop) replaceMethod(class, name string, run func(goja.FunctionCall) goja.Value) {
	l.throwIf(l.prototypeOf(class).DefineDataProperty(name, l.function(name, run), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// quickToCompare returns text in the form that goja gives a Go string. For each match, goja compares the
// text with the last one that it searched. That reads all of a script's own non-ASCII text, and none of this.
func (l *loop) quickToCompare(text goja.Value) goja.Value {
	if goja.IsString(text) {
		if quick := l.vm.ToValue(text.String()); quick.StrictEquals(text) { // a lone surrogate would not survive
			return quick
		}
	}
	return text
}

// readLocale reads a method's locales argument: nothing, a tag, or a list of tags.
func (l *loop) readLocale(method string, locales goja.Value) language.Tag {
	if isObject(locales) {
		locales = property(locales, "0")
	}
	if goja.IsUndefined(locales) {
		return language.Und
	}
	tag, err := language.Parse(locales.String())
	if err != nil && locales.String() != "default" {
		panic(l.newError("RangeError", method+": "+locales.String()+" is not a locale"))
	}
	return tag
}

// maxCollators bounds those kept for the next localeCompare.
const maxCollators = 16

// A collation is the arguments of localeCompare that affect the order.
type collation struct {
	locale      language.Tag
	numeric     bool
	sensitivity string
}

func (l *loop) readCollation(locales, options goja.Value) collation {
	for _, name := range []string{"ignorePunctuation", "caseFirst", "collation"} {
		if value := property(options, name); value.ToBoolean() && value.String() != "false" {
			panic(l.hinted(l.newError("RangeError", "localeCompare: the option "+name+" is not supported"), "a bundle has no Intl; use only numeric and sensitivity"))
		}
	}
	return collation{l.readLocale("localeCompare", locales), property(options, "numeric").ToBoolean(), property(options, "sensitivity").String()}
}

func (c collation) collator() *collate.Collator {
	options := map[string][]collate.Option{"base": {collate.Loose}, "accent": {collate.IgnoreCase}, "case": {collate.IgnoreDiacritics}}[c.sensitivity]
	if c.numeric {
		options = append(options, collate.Numeric)
	}
	return collate.New(c.locale, options...)
}
