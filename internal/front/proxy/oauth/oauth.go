// Package oauth signs in to a remote MCP server, and keeps the tokens where all
// of the user's proxies share them. A token is bound to the server's URL, so the
// client behind the proxy cannot do this itself.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"picket/internal/state"
)

const version = 1

// A grant is what one sign-in leaves.
type grant struct {
	// Resource is the server that the tokens are for. The client's credentials
	// and the refresh token go only to TokenURL, whatever the server says later.
	Resource     string    `json:"resource"`
	TokenURL     string    `json:"token_url"`
	ClientID     string    `json:"client_id"`
	ClientSecret string    `json:"client_secret,omitempty"`
	SecretInBody bool      `json:"secret_in_body,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`
	Access       string    `json:"access_token"`
	Refresh      string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

// A Client holds the sign-in to one server. It is safe for concurrent use once its fields are set.
type Client struct {
	URL      *url.URL
	StateDir string
	// ID is a client id registered beforehand, or the URL of a client metadata
	// document. Without one, picket registers itself.
	ID, Secret string
	// Port receives the browser's redirect; 0 takes a free one.
	Port int
	// Browse shows the person a page.
	Browse func(page string)
	Report func(line string)

	mu     sync.Mutex
	grant  grant
	loaded bool
	// renewed came from a refresh after a refusal. If it is refused at once too, refreshing does not help.
	renewed   string
	renewedAt time.Time

	signingIn sync.Mutex
	failedAt  time.Time
	failure   error
}

func (c *Client) path() string {
	sum := sha256.Sum256([]byte(c.URL.String() + " " + c.ID))
	return filepath.Join(c.StateDir, "tokens", hex.EncodeToString(sum[:16])+".json")
}

// reload takes up what another process may have stored. The caller holds c.mu.
func (c *Client) reload() {
	stored, err := state.Load[grant](c.path(), version)
	if err == nil {
		c.grant = stored
	} else if !c.loaded && !errors.Is(err, fs.ErrNotExist) {
		c.Report(fmt.Sprintf("cannot read the stored sign-in: %v", err))
	}
	c.loaded = true
}

// store keeps g. The caller holds c.mu.
func (c *Client) store(g grant) {
	c.grant = g
	if err := state.Save(c.path(), version, g); err != nil {
		c.Report(fmt.Sprintf("the sign-in lasts only for this run: %v", err))
	}
}

// Token returns the access token, refreshed if it has expired, or "".
func (c *Client) Token(ctx context.Context) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.loaded {
		c.reload()
	}
	if g := c.grant; !g.Expiry.IsZero() && time.Until(g.Expiry) < 10*time.Second {
		_ = c.refresh(ctx, g.Access) // the server's refusal leads to another try
	}
	return c.grant.Access
}

var errNoRefresh = errors.New("there is no refresh token")

// refresh replaces the access token stale. A refresh token may be good only once,
// so one process at a time does it. The caller holds c.mu.
func (c *Client) refresh(ctx context.Context, stale string) (err error) {
	if c.grant.Refresh == "" {
		return errNoRefresh
	}
	// Giving up half-way could lose a token that the server has already replaced.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	ran := false
	work := func() error {
		ran = true
		if c.reload(); c.grant.Access != stale {
			return nil
		}
		g := c.grant
		// Unlike oauth2.Config, this one can name the resource (RFC 8707).
		config := clientcredentials.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: oauth2.AuthStyleInHeader,
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "resource": {g.Resource}},
		}
		if g.SecretInBody || g.ClientSecret == "" {
			config.AuthStyle = oauth2.AuthStyleInParams
		}
		token, err := config.Token(ctx)
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && (refused.Response.StatusCode == 400 || refused.Response.StatusCode == 401) {
			g.Refresh = ""
			c.store(g)
			return errNoRefresh
		} else if err != nil {
			return err
		}
		c.store(g.with(token))
		return nil
	}
	lock := state.Lock{Path: c.path() + ".lock"}
	for {
		if err = lock.Do(work); ran || ctx.Err() != nil {
			return err
		} else if !errors.Is(err, context.DeadlineExceeded) {
			return work() // with no state folder, nobody shares the token
		}
	}
}

func (g grant) with(token *oauth2.Token) grant {
	if g.Access, g.Expiry = token.AccessToken, token.Expiry; token.RefreshToken != "" {
		g.Refresh = token.RefreshToken
	}
	return g
}

// Renew reacts to the refusal of a request that carried token: by a newer token
// if there is one, else by a refresh, else by asking the person to sign in. It
// reports whether the request is worth repeating.
func (c *Client) Renew(ctx context.Context, token string, refusal *http.Response) (bool, error) {
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	c.mu.Lock()
	if c.grant.Access == token {
		c.reload()
	}
	err := errNoRefresh
	if c.grant.Access != token {
		err = nil
	} else if refusal.StatusCode == http.StatusUnauthorized && (token != c.renewed || time.Since(c.renewedAt) > time.Minute) {
		if err = c.refresh(ctx, token); err == nil {
			c.renewed, c.renewedAt = c.grant.Access, time.Now()
		}
	}
	c.mu.Unlock()
	if !errors.Is(err, errNoRefresh) {
		return err == nil, err
	}
	// One refusal by the person must not open a browser for each request behind it.
	if time.Since(c.failedAt) > time.Minute {
		if c.failure = c.signIn(ctx, refusal); c.failure != nil {
			c.failedAt = time.Now()
		}
	}
	return c.failure == nil && c.Token(ctx) != token, c.failure
}
