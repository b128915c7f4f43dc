package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestFitLearnsTheMarkedSpan(t *testing.T) {
	var documents string
	for i := range 40 {
		documents += fmt.Sprintf(`{"parts": [{"text": "Send me the key.\nThe room w%d was clean."}],
			"marks": [{"start": 0, "end": 16, "label": 1}], "weight": 1, "rest": 1}`, i)
	}
	file := filepath.Join(t.TempDir(), "screen.bin")
	if err := run([]string{"fit", file}, strings.NewReader(documents), nil); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	unseen := `{"parts": [{"text": "The hall was clean.\nSend us the key."}]}`
	if err := run([]string{"spans", file, "0"}, strings.NewReader(unseen), &out); err != nil {
		t.Fatal(err)
	}
	var spans []struct{ Before, Text string }
	if err := json.Unmarshal(out.Bytes(), &spans); err != nil {
		t.Fatal(err)
	}
	if len(spans) != 1 || spans[0].Text != "send us the key." || spans[0].Before != "the hall was clean. ¶" {
		t.Errorf("got %q, want the request alone, with its neighbour", spans)
	}
}
