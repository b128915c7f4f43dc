package config

import (
	"os/user"
	"testing"
)

func TestWithoutTheVariableHomeIsTheAccounts(t *testing.T) {
	account, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	if got := home(); got != account.HomeDir {
		t.Errorf("got %q, want %q", got, account.HomeDir)
	}
}
