package httpapi

import "net/http"

// Protect returns next behind a's checks of Host, Origin and token.
func (a Access) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if why := a.check(r); why != nil {
			refuse(w, why)
			return
		}
		next.ServeHTTP(w, r)
	})
}
