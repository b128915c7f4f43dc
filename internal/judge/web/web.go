// Package web gives package judge its HTTP client. Import it for that effect.
package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"picket/internal/judge"
)

func init() { judge.Post = post }

func post(ctx context.Context, url, key string, body []byte) (judge.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return judge.Reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	// Content goes to the server that the policy names, and nowhere that it points on to.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return judge.Reply{}, err
	}
	reply := judge.Reply{Status: response.StatusCode}
	if reply.RetryAfter, err = time.ParseDuration(response.Header.Get("Retry-After-Ms") + "ms"); err != nil {
		reply.RetryAfter, _ = time.ParseDuration(response.Header.Get("Retry-After") + "s") // 0 leaves it to our back-off
	}
	reply.Body, err = io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return reply, errors.Join(err, response.Body.Close())
}
