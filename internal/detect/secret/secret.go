// Package secret finds credentials in text: by a vendor's format, or by the
// name, flag or URL that holds them.
//
// Package scan calls each finder at the places where it could succeed. A finder
// returns a Finding, whose Kind is empty if there is none, and the offset before
// which it need not be called again. A span covers the whole value and nothing else.
package secret

import "strings"

// The kinds of secret that are known by their surroundings.
const (
	kindPassword   = is + "password"
	kindAPIKey     = is + "generic_api_key"
	kindBearer     = is + "bearer_token"
	kindBasic      = is + "basic_auth"
	kindCookie     = is + "session_cookie"
	kindConnection = is + "connection_string"
	kindPrivateKey = is + "private_key"
	kindAWSSecret  = is + "aws_secret_key"
)

// Family returns the name under which a policy selects a rule: aws_key,
// github_token, private_key, jwt, slack_token, bearer_token, connection_string,
// generic_api_key or provider_key. The rule may keep its "secret:" prefix.
func Family(rule string) string {
	switch rule = strings.TrimPrefix(rule, is); rule {
	case "aws_key", "github_token", "private_key", "jwt", "slack_token", "bearer_token", "connection_string", "generic_api_key":
		return rule
	case "aws_secret_key", "aws_bedrock_key":
		return "aws_key"
	case "age_key":
		return "private_key"
	case "slack_webhook":
		return "slack_token"
	case "basic_auth", "session_cookie":
		return "bearer_token"
	case "password":
		return "generic_api_key"
	}
	return "provider_key"
}

// Issuer reports whether host, a name with no port, belongs to the service that
// issues the rule's tokens. The rule may keep its "secret:" prefix.
func Issuer(rule, host string) bool {
	rule, host = strings.TrimPrefix(rule, is), strings.TrimSuffix(strings.ToLower(host), ".")
	// Anyone can rent a name under these and read what is sent to it.
	if strings.HasSuffix(host, ".amazonaws.com") && (strings.Contains(host, ".execute-api.") || strings.Contains(host, ".compute") ||
		strings.Contains(host, ".elb.") || strings.Contains(host, ".s3")) || host == "script.google.com" || host == "docs.google.com" {
		return false
	}
	domains := ""
	switch rule {
	case "aws_secret_key":
		domains = "amazonaws.com"
	case "slack_webhook":
		domains = "slack.com"
	case "discord_webhook":
		domains = "discord.com discordapp.com"
	case "teams_webhook":
		domains = "webhook.office.com"
	case "telegram_token":
		domains = "api.telegram.org"
	case "terraform_token":
		domains = "terraform.io"
	case "azure_secret":
		domains = "login.microsoftonline.com"
	case "airtable_token":
		domains = "airtable.com"
	case "mailchimp_key":
		domains = "mailchimp.com"
	}
	for i := 0; i < len(formats) && domains == ""; i++ {
		if formats[i].kind[len(is):] == rule {
			domains = formats[i].hosts
		}
	}
	for domain := range strings.FieldsSeq(domains) {
		if sub, ok := strings.CutSuffix(host, domain); ok && (sub == "" || sub[len(sub)-1] == '.') {
			return true
		}
	}
	return false
}
