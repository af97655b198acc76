package catalogue

import (
	"fmt"
	"strconv"
	"strings"
)

// WindowText spells the window briefly, such as 272k or 1M. It is "" if that is unknown.
func (e Entry) WindowText() string {
	switch {
	case e.Window == 0:
		return ""
	case e.Window >= 1e6:
		return fmt.Sprintf("%gM", float64(e.Window/1e5)/10)
	case e.Window >= 1e5:
		return strconv.Itoa(e.Window/1e3) + "k"
	}
	return strconv.Itoa(e.Window)
}

// Dollars spells a price with its cents, and more digits if it has them.
func Dollars(usd float64) string {
	text := strconv.FormatFloat(usd, 'f', 4, 64)
	return "$" + text[:len(text)-2] + strings.TrimRight(text[len(text)-2:], "0")
}
