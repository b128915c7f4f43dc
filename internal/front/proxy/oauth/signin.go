package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// patience is how long the person has to sign in.
const patience = 5 * time.Minute

// signIn runs the authorization code flow. The SDK does discovery, registration,
// PKCE and the checks of state and issuer.
func (c *Client) signIn(ctx context.Context, refusal *http.Response) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", c.Port))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	var resource string
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           "http://" + listener.Addr().String() + "/callback",
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true, // it must still match
		Client:                &http.Client{Timeout: 30 * time.Second},
		ScopeFilter: func(asked []string) []string {
			c.mu.Lock()
			defer c.mu.Unlock()
			if refusal.StatusCode == http.StatusForbidden { // a step up keeps what was granted before
				asked = slices.Compact(slices.Sorted(slices.Values(slices.Concat(asked, c.grant.Scopes))))
			}
			return asked
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err != nil || page.Scheme != "https" && page.Scheme != "http" {
				return nil, errors.New("the sign-in page is not a web address")
			}
			resource = page.Query().Get("resource")
			return c.awaitRedirect(ctx, listener, page)
		},
		NewTokenSource: func(_ context.Context, from *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.store(grant{
				Resource: resource, TokenURL: from.Endpoint.TokenURL, ClientID: from.ClientID, ClientSecret: from.ClientSecret,
				SecretInBody: from.Endpoint.AuthStyle == oauth2.AuthStyleInParams, Scopes: from.Scopes,
			}.with(token))
			return oauth2.StaticTokenSource(token), nil
		},
	}
	switch {
	case strings.HasPrefix(c.ID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: c.ID}
	case c.ID != "":
		if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: c.ID}); c.Secret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.Secret}
		}
	default:
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "picket", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The query may hold a key, and is no part of the resource's name.
	server := *c.URL
	server.User, server.RawQuery, server.Fragment = nil, "", ""
	return handler.Authorize(ctx, &http.Request{URL: &server}, &http.Response{StatusCode: refusal.StatusCode, Header: refusal.Header, Body: http.NoBody})
}

func (c *Client) awaitRedirect(ctx context.Context, listener net.Listener, page *url.URL) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		// Any web page can call this port, but only the sign-in knows the state.
		if r.URL.Path != "/callback" || query.Get("state") != page.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "picket has the answer. You can close this page.\n")
		select {
		case answers <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with the sign-in
	defer func() {
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_, _ = server.Shutdown(ctx), server.Close()
	}()
	c.Report("sign in at " + page.String())
	c.Browse(page.String())
	select {
	case query := <-answers:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused (%.100q)", query.Get("error"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, errors.New("nobody signed in; run the same picket proxy command with --login in a terminal")
	}
}

// Browse opens page with the program that $BROWSER names, or else the system's.
// No shell sees the address. If nothing opens, the person still has it on standard error.
func Browse(page string) {
	argv := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(argv) > 0:
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		argv = []string{"xdg-open"}
	}
	go func() { _ = exec.Command(argv[0], append(argv[1:], page)...).Run() }()
}
