// Package term writes for a person at a terminal, and asks that person.
package term

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/term"

	"picket/internal/policy"
)

// Safe spells out every character that a terminal would act on or not show.
// Line breaks and tabs stay.
func Safe(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) && !unicode.Is(unicode.Variation_Selector, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

// Line is [Safe] for text that must stay on one line.
func Line(text string) string { return strings.ReplaceAll(Safe(text), "\n", `\n`) }

// A Color is a terminal's code for a style.
type Color string

// The colours that picket uses.
const (
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "1;31"
	Green  Color = "32"
	Yellow Color = "1;33"
	Cyan   Color = "36"
)

// ColorOf returns the colour in which an action is shown.
func ColorOf(action policy.Action) Color {
	switch action {
	case policy.Pass:
		return Green
	case policy.Block, policy.Withhold:
		return Red
	}
	return Yellow
}

// A Printer writes to a file, in colour if that is a terminal. It keeps the first error.
type Printer struct {
	w     io.Writer
	color bool
	Err   error
}

// NewPrinter returns a printer on w.
func NewPrinter(w io.Writer) *Printer {
	return &Printer{w: w, color: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether stream is a file that is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Printf prints. Checked text must have been through [Safe] or [Line].
func (p *Printer) Printf(format string, args ...any) {
	if p.Err == nil {
		_, p.Err = fmt.Fprintf(p.w, format, args...)
	}
}

// Paint returns text in a colour.
func (p *Printer) Paint(c Color, text string) string {
	if !p.color {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// ErrNoTerminal means that no person can be reached.
var ErrNoTerminal = errors.New("this needs a person at a terminal\n" +
	"hint: run it in your own terminal, or set approvals.require_terminal: false in your policy")

// A Console is the controlling terminal. An agent that runs picket gets its
// standard streams, but neither reads what is written here nor answers.
type Console struct {
	*Printer
	in, out *os.File
	lines   *bufio.Reader
}

// OpenConsole opens the controlling terminal, or returns [ErrNoTerminal].
func OpenConsole() (*Console, error) {
	input, output := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		input, output = "CONIN$", "CONOUT$"
	}
	in, err := os.OpenFile(input, os.O_RDWR, 0)
	if err != nil {
		return nil, ErrNoTerminal
	}
	out, err := os.OpenFile(output, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(ErrNoTerminal, in.Close())
	}
	return &Console{NewPrinter(out), in, out, bufio.NewReader(in)}, nil
}

// Confirm asks a question. Anything but a yes is a no.
func (c *Console) Confirm(question string) bool {
	c.Printf("%s [y/N] ", question)
	answer, _ := c.lines.ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return c.Err == nil && (answer == "y" || answer == "yes")
}

// Close lets go of the terminal.
func (c *Console) Close() { _, _ = c.in.Close(), c.out.Close() }
