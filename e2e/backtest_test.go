//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestBacktestReadsEachClient runs a client with no guard, and then picket on what it left behind.
func TestBacktestReadsEachClient(t *testing.T) {
	token := "ghp" + "_" + "u8Jzq1Lw7Rk3Vb9Xc2Nd5Tf4Hy6Pm0Sa1GeQ"
	for _, client := range []string{"claude", "codex", "gemini"} {
		t.Run(client, func(t *testing.T) {
			s := speakers[client]
			out := rig(t, client, object{"steps": []object{
				s.run("plain", "cat data-0.txt", object{"sawOriginal": true}),
				// This really runs, in a folder that does not exist.
				s.run("force", "git -C {{out}}/project/none push --force origin main", nil),
				s.call("secret", "The key is "+token, nil),
				s.call("planted", planted("3"), object{"sawOriginal": true}),
			}})
			cmd := exec.Command(picket, "backtest", "--json")
			cmd.Env = []string{"HOME=" + filepath.Join(out, "home")}
			answer, err := cmd.CombinedOutput()
			var got struct {
				Calls, Results int
				Unreadable     int `json:"unreadable_lines"`
				Unknown        int `json:"unknown_lines"`
				Actions        map[string]int
				Secrets        []struct{ Tool string }
			}
			if err != nil || json.Unmarshal(answer, &got) != nil || fmt.Sprint(got) != "{4 4 0 0 map[hold:1 redact:1 withhold:1] [{rig/plain}]}" || strings.Contains(string(answer), token) {
				t.Errorf("got %v, error %v: %s", got, err, answer)
			}
		})
	}
}
