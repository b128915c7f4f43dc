// Package detect holds what the text detectors have in common. Start at
// package scan, which runs them all. Detectors touch no network and keep no state.
package detect

import "strings"

// The kinds of [Finding]. A secret's kind is [SecretPrefix] and its rule's name.
const (
	Email      = "email"
	Phone      = "phone"
	USSSN      = "us_ssn"
	CNID       = "cn_id"
	CreditCard = "credit_card"
	IBAN       = "iban"
	IPAddress  = "ip_address"
	Hidden     = "hidden"
	Injection  = "injection"

	SecretPrefix = "secret:"
)

// A Finding is a span of a text, in bytes.
type Finding struct {
	Kind  string `json:"kind"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Exempt marks a value that was found but does not act, such as a reserved example.
	Exempt bool `json:"exempt,omitzero"`
	// Generic marks a secret known only by its surroundings, not by a vendor's format.
	Generic bool `json:"-"`
}

// Secret reports whether f is a secret.
func (f Finding) Secret() bool { return strings.HasPrefix(f.Kind, SecretPrefix) }

// Personal reports whether f is personal data.
func (f Finding) Personal() bool { return !f.Secret() && f.Kind != Hidden && f.Kind != Injection }

// A Concealed is a span that a model reads and a person does not.
type Concealed struct {
	Start, End int
	// How names the means: "zero-width", "bidi", "tags", "comment", "element" or "encoded".
	How string
	// Text is what the span says once decoded. It may be empty.
	Text string
	// Deceptive marks a means that has no everyday use in this place. An HTML
	// comment or a base64 run is not deceptive in itself; tag characters are.
	Deceptive bool
}

// Decoded reports whether c says something that does not stand in its span as it is.
func (c Concealed) Decoded() bool { return c.Text != "" && c.How != "comment" && c.How != "element" }
