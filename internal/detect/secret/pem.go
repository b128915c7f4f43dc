package secret

import (
	"strings"

	"picket/internal/detect"
	"picket/internal/detect/ascii"
)

var pemBytes = &ascii.Set{ascii.DigitBits | 1<<'+' | 1<<'/' | 1<<'=', ascii.LetterBits}

const (
	// pemLine is the shortest run of base64 that is taken for a line of a key.
	pemLine = 20
	// pemGap is the most that may part two lines of a key: a line number, a file name from grep, quotes.
	pemGap = 200
)

// PrivateKey reads the armoured block whose BEGIN or END line has "KEY" at i.
// It follows the lines of base64, whatever stands between them, so a block is
// also found in a string, with line numbers, or with one end cut off. Even
// with no Kind, the finding's End says how far it read.
func PrivateKey(text string, i int) detect.Finding {
	label := text[max(0, i-40):i]
	dashes := strings.LastIndex(label, "--")
	after := strings.TrimPrefix(strings.TrimPrefix(text[i+len("KEY"):], " BLOCK"), " ")
	if dashes < 0 || !strings.HasSuffix(label, "PRIVATE ") || !strings.HasPrefix(after, "----") {
		return detect.Finding{}
	}
	dash := ascii.Set{1 << '-'}
	start := dash.Back(text, i-len(label)+dashes+2, i-len(label)+dashes-3)
	end := dash.Skip(text[:min(len(text), len(text)-len(after)+5)], len(text)-len(after))
	if strings.HasPrefix(strings.TrimSpace(label[dashes+2:]), "END") {
		return keyTail(text, start, end)
	}
	body := 0
	for j := end; j < len(text) && j-end <= pemGap; {
		if strings.HasPrefix(text[j:], "----") {
			if footer := text[j:min(len(text), j+48)]; strings.Contains(footer[:min(len(footer), 9)], "END") && strings.Contains(footer, "KEY") {
				end = j + strings.Index(footer, "KEY")
				end = dash.Skip(text[:min(len(text), end+14)], dash.Find(text[:min(len(text), end+10)], end))
			}
			break
		}
		run := pemBytes.Skip(text, j)
		// A short last line counts when it is padded.
		if run-j >= pemLine && !wordy(text[j:run]) || body > 0 && run-j >= 4 && text[run-1] == '=' && j-end < 16 {
			end, body = run, body+run-j
		}
		j = max(run, j+1)
	}
	if body == 0 {
		return detect.Finding{End: i + len("KEY")}
	}
	return detect.Finding{Kind: kindPrivateKey, Start: start, End: end}
}

// keyTail reads back from the END line text[footer:end] of a key whose start was cut off, as by tail.
func keyTail(text string, footer, end int) detect.Finding {
	start := footer
	for j := footer; j > 0 && start-j <= pemGap/2 && !strings.HasSuffix(text[:j], "----"); {
		run := pemBytes.Back(text, j, 0)
		if j-run >= 2*pemLine && !wordy(text[run:j]) {
			start = run
		}
		j = min(run, j-1)
	}
	if start == footer {
		return detect.Finding{End: end}
	}
	return detect.Finding{Kind: kindPrivateKey, Start: start, End: end}
}

// puttyKey reads the private lines of the PuTTY key file that starts at i.
func puttyKey(text string, i int) (detect.Finding, int) {
	const header = "PuTTY-User-Key-File"
	file := text[i+len(header):]
	if another := strings.Index(file, header); another >= 0 {
		file = file[:another]
	}
	start, end := strings.Index(file, "Private-Lines:"), strings.Index(file, "Private-MAC:")
	if i += len(header); start < 0 || end < start+2*pemLine {
		return detect.Finding{}, i
	}
	return detect.Finding{Kind: kindPrivateKey, Start: i + start, End: ascii.Spaces.Back(text, i+end, 0)}, i + end
}
