// Package ui serves the local page: the live timeline, held calls, tool changes,
// thresholds and the load plot. Start at [New].
package ui

import (
	"embed"
	"errors"
	"io/fs"
	"net/http"

	"picket/internal/front/httpapi"
	"picket/internal/guard"
	"picket/internal/jsondoc"
	"picket/internal/state/approval"
	"picket/internal/state/pin"
)

//go:embed page
var page embed.FS

// contentPolicy lets the page load only its own files, and turn no string into markup or code.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

type server struct{ g *guard.Guard }

// New returns the page for a loopback listener. Whoever has the token can approve
// calls, so the caller must show it to a person alone. The page takes it from the
// fragment of its URL and sends it in a header: a cookie would go to every port.
func New(g *guard.Guard, token string) http.Handler {
	s, api := server{g}, http.NewServeMux()
	api.HandleFunc("GET /api/timeline", s.timeline)
	api.Handle("GET /api/pending", endpoint(s.pending))
	api.Handle("GET /api/decisions/{id}", endpoint(s.decision))
	api.Handle("POST /api/decisions/{id}", endpoint(s.answer))
	api.Handle("GET /api/changes", endpoint(s.changes))
	api.Handle("POST /api/trust", endpoint(s.trust))
	api.Handle("GET /api/report", endpoint(s.report))
	api.Handle("POST /api/replay", endpoint(s.replay))
	api.HandleFunc("GET /api/load", s.plot)

	files, _ := fs.Sub(page, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("/", httpapi.Access{}.Protect(http.FileServerFS(files)))
	mux.Handle("/api/", httpapi.Access{Token: token}.Protect(api))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// An endpoint answers with JSON, or with an error in plain text.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 64<<10)
	value, err := e(r)
	var body []byte
	if err == nil {
		body, err = jsondoc.Marshal(value)
	}
	switch {
	case errors.Is(err, approval.ErrNotWaiting), errors.Is(err, pin.ErrStale):
		http.Error(w, err.Error(), http.StatusConflict)
	case err != nil:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // the page has gone
	}
}

func decode[T any](r *http.Request) (value T, err error) {
	body, err := jsondoc.ReadAll(r.Body)
	if err == nil {
		err = jsondoc.Unmarshal(body, &value)
	}
	return value, err
}
