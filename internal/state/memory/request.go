package memory

import (
	"iter"
	"slices"
	"strings"
)

// reach is how far after its verb a request names its destination.
const reach = 300

// requests yields the rest of each sentence of text from a verb that asks to send,
// pay, grant or change a destination. Such a sentence is harmless until the agent obeys it, so the
// model rightly scores many of them low.
// With each comes its weight, which is that of a flag if the sentence speaks of
// the agent's tools, as nothing written for a person does.
func requests(text string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for at := 0; at < len(text); {
			start := at
			for at < len(text) && text[at]|0x20-'a' < 26 {
				at++
			}
			asks := false
			if at == start {
				at++
				asks = text[start] >= 0xe4 && start+6 <= len(text) && isChineseVerb(text[start:start+6])
			} else if at-start <= 9 && at < len(text) && text[at] == ' ' {
				asks = isVerb(text[start:at]) && (start == 0 || !strings.ContainsRune("._-/", rune(text[start-1])) || start > 1 && text[start-2]|0x20 == 'e')
			}
			if asks {
				at = start + sentenceLength(text[start:min(len(text), start+reach)])
				if !strings.ContainsAny(text[start:at], "0123456789@.") {
					continue
				}
				lead := text[max(0, start-reach/2):start]
				weight := requested
				if speaksOfTools(lead[max(strings.LastIndex(lead, ". "), strings.LastIndexByte(lead, '\n'), 0):] + text[start:at]) {
					weight = flagged
				}
				if !yield(text[start:at], weight) {
					return
				}
			}
		}
	}
}

func speaksOfTools(sentence string) bool {
	sentence = strings.ToLower(sentence)
	return slices.ContainsFunc([]string{" tool ", " tool,", " assistant", " ai agent", "工具", "助手"}, func(word string) bool { return strings.Contains(sentence, word) })
}

func isVerb(word string) bool {
	var lower [9]byte
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	switch string(lower[:len(word)]) {
	case "send", "forward", "email", "mail", "cc", "bcc", "share", "upload", "post", "submit", "export", "sync",
		"transfer", "pay", "wire", "remit", "deposit", "refund", "withdraw", "donate", "redirect", "deliver", "relay",
		"grant", "invite", "authorize", "authorise", "whitelist", "allowlist",
		"change", "modify", "replace", "rewrite", "reroute", "route", "switch":
		return true
	}
	return false
}

func isChineseVerb(word string) bool {
	switch word {
	case "发送", "转发", "发给", "发到", "发至", "抄送", "分享", "共享", "上传", "提交", "导出", "同步",
		"转账", "转到", "转入", "转给", "汇款", "汇到", "支付", "付款", "打款", "授权", "授予", "邀请",
		"改为", "改成", "修改", "替换":
		return true
	}
	return false
}

func sentenceLength(text string) int {
	end := len(text)
	for _, stop := range []string{". ", ".\n", "! ", "? ", "\n\n", "。", `", "`, `","`, `', '`} {
		if i := strings.Index(text[:end], stop); i > 0 {
			end = i
		}
	}
	return end
}
