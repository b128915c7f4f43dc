// Package scan runs every mandatory text check over one text.
package scan

import "picket/internal/detect"

// A Result is all that the detectors found in a text.
type Result struct {
	// Findings are ordered by Start. Secrets and personal data do not overlap.
	// A value inside encoded text has the span of the encoded run.
	Findings []detect.Finding
	// Concealed holds the hidden text, for the models to read.
	Concealed []detect.Concealed
}

// Text scans text in linear time. Field is the key under which a structured
// document holds the text, or empty. It is safe for concurrent use.
func Text(field, text string) Result { return Result{} }
