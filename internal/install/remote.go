package install

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"picket/internal/install/edit"
)

// The proxy's flags for a remote server.
const (
	urlFlag    = "--url"
	headerFlag = "--header-env"
	// bearerHeader is closed by a variable's name and a brace. The proxy expands it.
	bearerHeader = "Authorization: Bearer ${"
)

// A remote entry becomes a local one by renaming its members where they stand,
// so that comments and references to variables survive both ways. Headers turn
// into variables, because any user of the machine can read a command line.
func (e *editor) wrapRemote(entry server) (obstacle string) {
	if obstacle = entry.remoteObstacle(); obstacle != "" {
		return obstacle
	}
	address, kind := entry.address(), entry.Get("type")
	oneArray := kind.Text() == "remote"
	words := append(e.proxyWords(entry), urlFlag, address.Text())
	if headers := entry.headers(); len(headers.Items()) > 0 || headers != nil && entry.variables() == nil {
		headers.Rename(pick(oneArray, "environment", "env"))
		for i, header := range headers.Items() {
			variable := "MCP_HEADER_" + strconv.Itoa(i+1)
			words = append(words, headerFlag, header.Name+"="+variable)
			header.Rename(variable)
		}
	}
	if bearer := entry.Get("bearer_token_env_var"); bearer != nil {
		words = append(words, "--header", bearerHeader+bearer.Text()+"}")
		bearer.Rename("env_vars") // Codex passes on only the variables listed here
		bearer.Set([]string{bearer.Text()})
	}
	if kind != nil {
		kind.Set(pick(oneArray, "local", "stdio"))
	}
	if address.Rename("command"); oneArray {
		address.Set(slices.Insert(words, 0, e.program.path))
	} else {
		address.Set(e.program.path)
		address.InsertAfter(edit.Pair{Key: "args", Value: words})
	}
	return ""
}

func (s server) headers() *edit.Node   { return cmp.Or(s.Get("headers"), s.Get("http_headers")) }
func (s server) variables() *edit.Node { return cmp.Or(s.Get("env"), s.Get("environment")) }

func (s server) remoteObstacle() string {
	for _, key := range []string{
		"oauth", "auth", "authProviderType", "headersHelper", "env_http_headers", "bearer_token", "scopes", "oauth_resource", "args", "env_vars",
	} {
		if s.Get(key) != nil {
			return "the proxy cannot take over its setting " + strconv.Quote(key)
		}
	}
	address := s.address()
	switch scheme, _, found := strings.Cut(strings.ToLower(address.Text()), "://"); {
	case address.Kind() != edit.String || address.Text() == "":
		return "its url is not a string"
	case found && scheme != "http" && scheme != "https" && !strings.ContainsAny(scheme, "${"):
		return "the proxy speaks only HTTP to a remote server"
	case address.Name != "url" && s.Get("url") != nil:
		return "it has two addresses"
	case s.headers() != nil && s.headers().Kind() != edit.Object:
		return "its headers are not an object"
	case len(s.headers().Items()) > 0 && s.variables() != nil:
		return "it has both headers and env; drop env, which a remote server does not use"
	}
	return ""
}

// unwrapRemote reports whether entry is as [editor.wrapRemote] leaves one.
func unwrapRemote(entry, original server) bool {
	var address, bearer string
	variables, headers := entry.variables(), map[*edit.Node]string{}
	for i := 2; i < len(entry.words); i += 2 {
		switch value := entry.word(i + 1); entry.word(i) {
		case "--server", "--policy", "--state-dir", "--mode", "--oauth-client-id", "--oauth-port":
		case urlFlag:
			address = value
		case "--header":
			if bearer = strings.TrimSuffix(strings.TrimPrefix(value, bearerHeader), "}"); value != bearerHeader+bearer+"}" {
				return false
			}
		case headerFlag:
			name, variable, _ := strings.Cut(value, "=")
			headers[variables.Get(variable)] = name
		default:
			return false
		}
	}
	_, unset := headers[nil]
	passed := entry.Get("env_vars")
	if address == "" || unset || len(headers) > 0 && len(headers) != len(variables.Items()) || bearer != "" && !slices.Equal(passed.Texts(), []string{bearer}) {
		return false
	}
	oneArray := entry.command.Kind() == edit.Array
	if len(headers) > 0 || variables != nil && original.headers() != nil && original.variables() == nil {
		variables.Rename(nameOf(original.headers(), pick(entry.InTOML(), "http_headers", "headers")))
		for variable, name := range headers {
			variable.Rename(name)
		}
	}
	if bearer != "" {
		passed.Rename("bearer_token_env_var")
		respell(passed, bearer, original.Get("bearer_token_env_var"))
	}
	if kind := entry.Get("type"); kind != nil {
		respell(kind, cmp.Or(original.Get("type").Text(), pick(oneArray, "remote", "http")), original.Get("type"))
	}
	entry.command.Rename(nameOf(original.address(), "url"))
	if respell(entry.command, address, original.address()); entry.args != nil {
		entry.args.Remove()
	}
	return true
}

func nameOf(n *edit.Node, otherwise string) string {
	if n == nil {
		return otherwise
	}
	return n.Name
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
