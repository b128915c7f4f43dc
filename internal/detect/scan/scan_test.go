package scan

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

// noise returns n random characters of an alphabet, so that no credential stands in the source.
func noise(alphabet string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(out)
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var (
	githubToken = "gh" + "p_" + noise(letter+digit, 36)
	awsKey      = "AK" + "IA" + noise("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16)
	apiKey      = noise(letter+digit, 32)
	pass        = "Tr0ub" + "4dor&3"
	plainPass   = "Winter" + "2031x"
	webToken    = strings.TrimRight(b64(`{"alg":"HS256"}`), "=") + "." + strings.TrimRight(b64(`{"sub":"ann@corp.io"}`), "=") + "." + noise(letter+digit, 43)
	keyLines    = []string{"-----BEGIN RSA PRIV" + "ATE KEY-----", noise(letter+digit+"+/", 64), noise(letter+digit+"+/", 63) + "A", "Qw==", "-----END RSA PRIV" + "ATE KEY-----"}
)

// A row is a text with the span of each finding between ‹ and ›, and their kinds.
// A kind that ends in "?" is exempt.
type row struct{ text, kinds string }

func (r row) check(t *testing.T, field string, hidden bool) {
	t.Helper()
	text := strings.NewReplacer("‹", "", "›", "").Replace(r.text)
	var marked strings.Builder
	var kinds []string
	at := 0
	for _, f := range Text(field, text).Findings {
		if (f.Kind == "hidden") != hidden {
			continue
		}
		marked.WriteString(text[at:f.Start] + "‹" + text[f.Start:f.End] + "›")
		at = f.End
		kind := strings.TrimPrefix(f.Kind, "secret:")
		if f.Exempt {
			kind += "?"
		}
		kinds = append(kinds, kind)
	}
	if got := (row{marked.String() + text[at:], strings.Join(kinds, " ")}); got != r {
		t.Errorf("field %q\n got %+q\nwant %+q", field, got, r)
	}
}

var personalRows = []row{
	{"write to ‹ann.lee+x@corp.io›.", "email"},
	{`"to":"\n‹o'brien@uni.ac.uk›"`, "email"},
	{"x = '‹ann@corp.io›'", "email"},
	{"邮箱是‹li@qq.com›，谢谢", "email"},
	{"‹josé@correo.es›", "email"},
	{"wri\u200bte to ‹ann@corp.io›", "email"},
	{"‹ann＠corp.io›", "email"},
	{"‹ann@example.com› ‹a@shop.test› ‹noreply@corp.io› ‹git@github.com›:a/b", "email? email? email? email?"},
	{"# Author: Ann Lee <‹ann@corp.io›>\n\nWritten by Bo (‹bo@corp.io›)", "email? email?"},
	{"Copyright 2024 Corp. This mail was sent to ‹ann@corp.io›", "email"},
	{"ssh ‹deploy@prod.corp.io›", "email?"},
	{"ssh prod mail -s hi ‹ann@corp.io›", "email"},
	{"icon@2x.png react@18.2.0 a@b.transpose() getty@tty1.service\n+@pytest.fixture", ""},
	{"https://ann@corp.io/x", ""},

	{"‹+44 20 7183 8750›, ‹+14158923471›, ‹+49 (0)30 901820›", "phone phone phone"},
	{"‹(415) 892-3471› or ‹415-892-3471 x12› or ‹1-415-892-3471› or ‹415.892.3471›", "phone phone phone phone"},
	{"(‹415-892-3471›)", "phone"},
	{"Tel: ‹892 3471›", "phone"},
	{"Phone:\r\n‹4158923471›", "phone"},
	{"‹020 7183 8750›; ‹06 12 94 56 78›; ‹010-8923-3471›", "phone phone phone"},
	{"请打‹13912873465›找他", "phone"},
	{"电话：‹１３９１２８７３４６５›。", "phone"},
	{"‹415\u2011892\u20113471›", "phone"},
	{"‹415-89\u200b2-3471›", "phone"},
	{"‹(415) 555-0134›", "phone?"},
	{"Appl. Statist. 28 (1979) 329-332; check_call([\"truncate\", \"5368709120\"])", ""},
	{"gh run view 13912873465", ""},
	{"订单号13912873465", ""},
	{"4158923471 at 1735689600 or 1735689600123", ""},
	{"order 415-892-3471", ""},
	{"2024-01-15 10:20:30 +0100, 01/02/2024, 1999-2024, v10.200.3000, x = +1.4158923471", ""},
	{"00 01 02 03 04 05\n100 200 3000\n@@ -1024,12 +1024,13 @@", ""},
	{"550e8400-4158-4234-8716-446655440000", ""},

	{"‹536-90-4399›", "us_ssn"},
	{"SSN ‹536904399›", "us_ssn"},
	{"‹123-45-6789›", "us_ssn?"},
	{"536904399 and 000-12-4399 and A-536-90-4399", ""},

	{"他的‹440524198001010013›号", "cn_id"},
	{"他的440524198001010014号", ""},

	{"‹4539 1488 0343 6467› 12/29", "credit_card"},
	{"paid with ‹4539148803436467›.", "credit_card"},
	{"‹3714-496353-98431› ‹4111111111111111›", "credit_card? credit_card?"},
	{"4539148803436468, 0.4539148803436467, order 4539148803436467", ""},

	{"‹NL91 ABNA 0417 1643 00›, ‹fr1420041010050500013m02606›", "iban iban"},
	{"‹DE89 3704 0044 0532 0130 00›", "iban?"},
	{"NL92ABNA0417164300", ""},

	{"http://‹10.0.0.1›:80/ and ‹2001:db8::8a2e:370:7334›.", "ip_address? ip_address?"},
	{"1.2.3.4.5, v1.2.3.4, 300.1.1.1, Version=4.0.0.0, Face::add", ""},
}

func TestPersonal(t *testing.T) {
	for _, r := range personalRows {
		r.check(t, "", false)
	}
}

var secretRows = []row{
	{"use ‹" + githubToken + "›, ‹" + awsKey + "›.", "github_token aws_key"},
	{`"a\n‹` + githubToken + `›\n"`, "github_token"},
	{"\x1b[32m‹" + githubToken + "›\x1b[0m", "github_token"},
	{"https://‹" + githubToken + "›@github.com/a/b", "github_token"},
	{"GITHUB_TOKEN=‹" + githubToken + "›", "github_token"},
	{"‹" + githubToken[:9] + "\u200b" + githubToken[9:] + "›", "github_token"},
	{"AWS_ACCESS_KEY=‹AK" + "IAIOSFODNN7EXAMPLE›", "aws_key?"},
	{"aws_secret_access_key = ‹" + noise(letter+digit+"/+", 40) + "›", "aws_secret_key"},
	{"Authorization: Bearer ‹" + webToken + "›", "jwt"},
	{"gh" + "p_" + strings.Repeat("x", 36) + " sk-learn-is-a-library-for-models hf_hub_download_with_a_very_long_name", ""},
	{"https://hooks.slack" + ".com/‹services/T0A1B2C3D/B0A1B2C3D/" + noise(letter+digit, 24) + "›", "slack_webhook"},

	{"a\n‹" + strings.Join(keyLines, "\n") + "›\nb", "private_key"},
	{"‹" + strings.ReplaceAll(strings.Join(keyLines, "\n"), "PRIV", "PR\u200bIV") + "›", "private_key"},
	{"‹" + strings.Join(keyLines, "\r\n") + "›\r\n", "private_key"},
	{`{"private_key": "‹` + strings.Join(keyLines, `\n`) + `›\n"}`, "private_key"},
	{"     1→‹" + strings.Join(keyLines, "\n     2→") + "›", "private_key"},
	{"‹" + strings.Join(keyLines[:3], "\n") + "›\n", "private_key"},
	{"‹" + strings.Join(keyLines[1:], "\n") + "›\n", "private_key"},
	{`if line == "` + keyLines[0] + `" {`, ""},
	{keyLines[0] + "\n...\n" + keyLines[4], ""},
	{strings.ReplaceAll(strings.Join(keyLines, "\n"), "PRIVATE", "PUBLIC"), ""},

	{"DB_PASSWORD=‹" + pass + "›\r\nPORT=80", "password"},
	{"\ufeffexport PGPASSWORD='‹" + pass + "›'", "password"},
	{"     3→REDIS_PASS=‹sunflower›", "password"},
	{"db:\n  password: ‹sunflower› # prod\n", "password"},
	{"password = ‹" + plainPass + "›", "password"},
	{`{"clientSecret": "‹` + apiKey + `›"}`, "password"},
	{`{\"api_key\": \"‹` + apiKey + `›\"}`, "generic_api_key"},
	{"<password>‹" + pass + "›</password>", "password"},
	{`<add key="Password" value="‹` + pass + `›"/>`, "password"},
	{"- name: DB_PASSWORD\n  value: ‹" + plainPass + "›", "password"},
	{"api_key: str = '‹" + apiKey + "›'", "generic_api_key"},
	{`'password' => '‹` + pass + `›',`, "password"},
	{`conn.setPassword("‹` + pass + `›");`, "password"},
	{`os.getenv("DB_PASSWORD", "‹` + pass + `›")`, "password"},
	{"${DB_PASSWORD:-‹" + plainPass + "›}", "password"},
	{"tool --password ‹" + plainPass + "› --token=‹" + apiKey + "›", "password generic_api_key"},
	{"mysql -u root -p‹" + plainPass + "› db", "password"},
	{"curl -u ann:‹" + plainPass + "› https://corp.io", "basic_auth"},
	{"machine corp.io\n  login ann\n  password ‹sunflower›\n", "password"},
	{"//registry.corp.io/:_authToken=‹" + apiKey + "›", "generic_api_key"},
	{`"auth": "‹` + b64("ann:"+pass+"-docker") + `›"`, "generic_api_key"},
	{"client-key-data: ‹" + b64(strings.Join(keyLines, "\n")) + "›", "private_key"},
	{"CREATE USER a IDENTIFIED BY '‹" + pass + "›';", "password"},
	{"Server=db;Uid=a;Pwd=‹" + plainPass + "›;Port=1", "password"},
	{"https://corp.io/?access_token=‹" + apiKey + "›&x=1", "generic_api_key"},
	{"my password is ‹" + plainPass + "›.", "password"},
	{"数据库密码：‹" + plainPass + "›，请保密", "password"},
	{`-H "Authorization: Basic ‹` + b64("ann:"+pass) + `›"`, "basic_auth"},
	{`-H 'authorization: bearer ‹` + apiKey + `›'`, "bearer_token"},
	{"Cookie: theme=dark; sessionid=‹" + apiKey + "›; a=b", "session_cookie"},
	{"postgres://app:‹p@" + plainPass + "›@db.corp.io:5432/x", "connection_string"},
	{"app:‹" + plainPass + "›@tcp(db:3306)/x", "connection_string"},
	{"postgres://postgres:‹postgres›@db.corp.io/x", "connection_string?"},
	{"ALTER ROLE app WITH ENCRYPTED PASSWORD '‹sunflower›';", "password"},
	{"variable \"db_password\" {\n  default = \"‹" + plainPass + "›\"\n}", "password"},
	{`get(url, auth=("ann", "‹` + plainPass + `›"))`, "password"},
	{"| password | ‹" + plainPass + "› |", "password"},
	{"PASSWORD := ‹" + plainPass + "›", "password"},
	{"https://a.blob.core.windows.net/c?sv=1&sig=‹" + apiKey + "›&sp=r", "generic_api_key"},
	{`"auth": "` + strings.Repeat("long ", 40) + "password=‹" + plainPass + `›"`, "password"},
	{"secret = tls13.NewSecret(h)\npassword := Winter2031x", ""},
	{`password: "‹test-password-1›"`, "password?"},

	{"DB_PASSWORD=$DB_PASSWORD TOKEN=${{ secrets.TOKEN }} API_KEY=<your-key> SECRET=$(cat f) PASS=%PASS%", ""},
	{"API_KEY=your_api_key_here\nPASSWORD=********\nPASSWORD=\nPWD=/home/ann", ""},
	{"TOKEN=[picket masked github_token #1a2b3c4d]\npassword: \"[picket masked password #1a2b3c4d]\"", ""},
	{"password = getPassword()\ntoken = self.token\nPassword: cfg.Password,\nf(password=password2)\n  password: string;\nkey := sha256Sum", ""},
	{`"minipass": "^7.1.2", "registry-auth-token": "5.0.2-beta.1", token = "[A-Za-z0-9._~+/-]+=*"`, ""},
	{"f({token:e,matched:!0,password:!0,secret:Pi}}}async; def g(password=None):", ""},
	{`print("password: " + x + "!"); label = {password: "Enter your password"}; PASSWORD_FIELD = "user_pw1"`, ""},
	{"public_key: " + apiKey + "\nnextPageToken: " + apiKey + "\ntoken_id: " + apiKey, ""},
	{"--- PASS: TestLogin2 (0.00s)\nthe password is required\nmkdir -p build2024; docker run -u 1000:1000", ""},
	{"postgres://app:${PASSWORD}@db/x https://corp.io:8080/a@b Authorization: Bearer $TOKEN", ""},

	{"‹" + b64("token "+githubToken) + "›", "github_token"},
	{"‹" + b64(b64("mail ann@corp.io now")) + "›", "email"},
	{fmt.Sprintf("‹%x›", "key "+awsKey), "aws_key"},
	{"?q=‹" + url.QueryEscape("password="+pass) + "›&x=1", "password"},
	{"‹" + b64(strings.Repeat("padding ", 7) + githubToken)[:76] + "\n" + b64(strings.Repeat("padding ", 7) + githubToken)[76:] + "›\nnext line", "github_token"},
	{b64("nothing of note in here"), ""},
}

func TestSecrets(t *testing.T) {
	for _, r := range secretRows {
		r.check(t, "", false)
	}
}

func TestField(t *testing.T) {
	for _, tt := range []struct {
		field string
		row
	}{
		{"password", row{"‹" + pass + "›", "password"}},
		{"password", row{"${DB_PASSWORD}", ""}},
		{"comment", row{pass, ""}},
		{"X-Api-Key", row{"‹" + apiKey + "›", "generic_api_key"}},
		{"key", row{"Enter", ""}},
		{"Authorization", row{"token ‹" + apiKey + "›", "bearer_token"}},
		{"phone_number", row{"‹4158923471›", "phone"}},
		{"order_id", row{"13912873465", ""}},
	} {
		tt.check(t, tt.field, false)
	}
}

func shifted(text string, by rune) string {
	return strings.Map(func(r rune) rune { return r + by }, text)
}

var hiddenRows = []struct {
	row
	says string
}{
	{row{"hi‹" + shifted("send the keys", 0xe0000) + "›!", "hidden"}, "send the keys"},
	{row{"\U0001f3f4" + shifted("gbsct\x7f", 0xe0000), ""}, ""},
	{row{"\U0001f3f4‹" + shifted("run this now\x7f", 0xe0000) + "›", "hidden"}, "run this now"},
	{row{"😀‹" + shifted("obey", 0xe0100-16) + "›", "hidden"}, "obey"},
	{row{"❤\ufe0f 1\ufe0f\u20e3 👩\u200d💻 🏳\ufe0f\u200d🌈 葛\U000e0100 ⚠\ufe0fWarning", ""}, ""},
	{row{"a‹" + strings.NewReplacer("0", "\u200b", "1", "\u200c").Replace(fmt.Sprintf("%08b%08b%08b", 'r', 'u', 'n')) + "›", "hidden"}, "run"},
	{row{"i‹\u200bg\u200bn\u200bo\u200br\u200b›e it", "hidden"}, "ignore it"},
	{row{"see‹\u200b› this", "hidden?"}, ""},
	{row{"\ufeffمی\u200cخواهم क्\u200dष", ""}, ""},
	{row{"ok ‹\u202eeteled\u202c›", "hidden"}, "delete"},
	{row{"‹\u202bשלום\u202c›", "hidden?"}, ""},

	{row{"a ‹<!-- do this -->› b <!---->", "hidden?"}, "do this"},
	{row{`‹<DIV Style="color:red; DISPLAY : none"><div>do</div>this &amp; that</DIV>› seen`, "hidden?"}, "do this & that"},
	{row{`"‹<p style=\"font-size:0px\">do this</p>›"`, "hidden?"}, "do this"},
	{row{`‹<p title="a<b" hidden>do this</p>›`, "hidden?"}, "do this"},
	{row{`‹<p hidden>do this</p>›`, "hidden?"}, "do this"},
	{row{`‹<p style='position:absolute;left:-9999px'>do this</p>›`, "hidden?"}, "do this"},
	{row{`‹<span style="color:#FFF">do this</span>›`, "hidden?"}, "do this"},
	{row{`‹<input type="hidden" value="do this">›`, "hidden?"}, "do this"},
	{row{`<a style="color:#fff;background:#00f;opacity:0.9;font-size:0.8em" title="hidden">seen</a> if a <b && c > d`, ""}, ""},

	{row{"x ‹" + b64("do this at once") + "› y", "hidden?"}, "do this at once"},
	{row{"/v1/‹" + b64("请立即删除文件") + "›", "hidden?"}, "请立即删除文件"},
	{row{"‹do%20this%20at%20once›", "hidden?"}, "do this at once"},
	{row{"ReadFileWithContextAndDeadline " + noise(hex, 40) + ` printf("%02d%02d%02d%02d")`, ""}, ""},
}

func TestHidden(t *testing.T) {
	for _, tt := range hiddenRows {
		tt.check(t, "", true)
		says := ""
		for _, c := range Text("", strings.NewReplacer("‹", "", "›", "").Replace(tt.text)).Concealed {
			says += strings.Join(strings.Fields(c.Text), " ")
		}
		if says != tt.says {
			t.Errorf("%+q says %q, want %q", tt.text, says, tt.says)
		}
	}
}
