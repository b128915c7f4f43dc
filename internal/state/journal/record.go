// Package journal is the log of decisions: JSON Lines that hold no checked
// text, each line chained to the one before by a hash.
package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"picket/internal/effect"
	"picket/internal/jsondoc"
	"picket/internal/judge"
	"picket/internal/policy"
)

// Version is the format of the records that this release writes.
const Version = 1

// The kinds of record that are a person's act, not a decision on an event.
const (
	Approval policy.Kind = "approval"
	Refusal  policy.Kind = "refusal"
	Trust    policy.Kind = "trust"
)

// A Record is one line of the journal.
type Record struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Source  string    `json:"source"` // the front: hook, proxy, mcp, http or cli
	Client  string    `json:"client,omitempty"`
	Session string    `json:"session,omitempty"`
	Cwd     string    `json:"cwd,omitempty"`
	policy.Facts

	// Action is the verdict. Applied is what was done instead, if shadow mode,
	// an approval or a client that cannot replace a result made that differ.
	Action  policy.Action `json:"action"`
	Applied policy.Action `json:"applied,omitempty"`
	Rules   []string      `json:"rules,omitempty"`
	Mode    policy.Mode   `json:"mode,omitempty"`
	Policy  string        `json:"policy,omitempty"` // the policy's digest
	// Approved is the id of the held decision that a person answered.
	Approved string `json:"approved,omitempty"`

	Deep        string  `json:"deep,omitempty"`
	DeadlineMS  float64 `json:"deadline_ms,omitzero"`
	WaitedMS    float64 `json:"waited_ms,omitzero"`
	MandatoryMS float64 `json:"mandatory_ms,omitzero"`
	ElapsedMS   float64 `json:"elapsed_ms,omitzero"`

	Judge *judge.Usage `json:"judge,omitempty"`

	// Seq counts from 1. [Journal.Append] adds it, and the hash, to the line.
	Seq uint64 `json:"seq,omitzero"`
}

// Outcome words what became of the event.
func (r *Record) Outcome() string {
	switch {
	case !r.Decision():
		return "by user"
	case r.Applied == "":
		return string(r.Action)
	case r.Approved != "":
		return "approved"
	case r.Mode == policy.Shadow:
		return "would " + string(r.Action)
	case r.Applied == policy.Annotate:
		return "warned only"
	case r.Fault != "":
		return "failed open"
	}
	return string(r.Applied)
}

// Subject names the tool, with its server unless that is the client itself.
func (r *Record) Subject() string {
	if r.Server == effect.BuiltIn || r.Server == "" {
		return r.Tool
	}
	return strings.TrimSuffix(r.Server+"/"+r.Tool, "/")
}

// NewID returns a name for a record: ten hexadecimal digits.
func NewID() string { return strconv.FormatUint(1<<40|rand.Uint64N(1<<40), 16)[1:] }

// ValidID reports whether id could come from [NewID], and so is safe as a file's name.
func ValidID(id string) bool {
	_, err := hex.DecodeString(id)
	return err == nil && len(id) == 10
}

// Milliseconds converts d, keeping microseconds.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Parse decodes one line.
func Parse(line []byte) (Record, error) {
	var r Record
	err := r.decode(line)
	return r, err
}

func (r *Record) decode(line []byte) error {
	*r = Record{}
	if err := jsondoc.Unmarshal(line, r); err != nil {
		return err
	}
	if r.Version != Version {
		return fmt.Errorf("the record has format %d, and this picket reads %d", r.Version, Version)
	}
	return nil
}

// Decision reports whether r is a decision on an event, not a person's act.
func (r *Record) Decision() bool { return r.Kind != Approval && r.Kind != Refusal && r.Kind != Trust }

// A link is the place of a record in the chain. The zero link precedes the first.
type link struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

const (
	seqMark  = `,"seq":`
	hashMark = `,"hash":"`
	hashLen  = 32
)

// hash covers the previous hash and the line up to its own.
func (previous link) hash(body []byte) string {
	h := sha256.New()
	h.Write([]byte(previous.Hash))
	h.Write(body)
	return hex.EncodeToString(h.Sum(nil)[:hashLen/2])
}

// seal appends an encoded record to lines, as the line that follows previous, and returns its link.
func (previous link) seal(lines, object []byte) ([]byte, link) {
	start := len(lines)
	lines = append(append(lines, object[:len(object)-1]...), seqMark...)
	lines = strconv.AppendUint(lines, previous.Seq+1, 10)
	sealed := link{previous.Seq + 1, previous.hash(lines[start:])}
	return append(lines, hashMark+sealed.Hash+"\"}\n"...), sealed
}

// Seq returns the number of the record on a line, without decoding it, and whether the line is whole.
func Seq(line []byte) (seq uint64, whole bool) {
	l, _, whole := unseal(line)
	return l.Seq, whole
}

// unseal reads the link at the end of a line, and the bytes that its hash covers.
func unseal(line []byte) (l link, body []byte, ok bool) {
	line, ok = bytes.CutSuffix(bytes.TrimRight(line, "\r\n"), []byte(`"}`))
	if !ok || len(line) < hashLen {
		return l, nil, false
	}
	body, ok = bytes.CutSuffix(line[:len(line)-hashLen], []byte(hashMark))
	at := bytes.LastIndex(body, []byte(seqMark))
	if !ok || at < 0 {
		return l, nil, false
	}
	seq, err := strconv.ParseUint(string(body[at+len(seqMark):]), 10, 64)
	return link{seq, string(line[len(line)-hashLen:])}, body, err == nil
}
