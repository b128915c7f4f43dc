package sql

import (
	"strings"
	"unicode"

	"picket/internal/effect"
	"picket/internal/effect/spell"
)

// NoSQL grades a MongoDB shell script, or Redis commands one to a line.
func NoSQL(text string) []effect.Effect {
	var s script
	for _, st := range split(text, javascript) {
		s.mongo(st)
	}
	unquote := func(r rune) rune {
		if r == '"' || r == '\'' || r == ';' {
			return -1
		}
		return unicode.ToUpper(r)
	}
	for line := range strings.Lines(text) {
		s.redis(strings.Fields(strings.Map(unquote, line[:min(len(line), 512)])))
	}
	return s.effects
}

func (s *script) mongo(st statement) {
	for i, t := range st {
		called := st.at(i-1) == "." && st.at(i+1) == "("
		commanded := st.at(i-1) == "{" && st.at(i+1) == ":" && (i == 1 || spell.In(st.at(i-3), "RUNCOMMAND ADMINCOMMAND"))
		if !called && !commanded {
			continue
		}
		name := "a collection"
		if called && st.at(i-2) == ")" && i >= 3 && st[i-3].quote != 0 {
			name = st[i-3 : i-2].name()
		} else if called && i >= 2 && st.at(i-2) != ")" {
			name = st[i-2 : i-1].name()
		}
		unfiltered := st.at(i+2) == ")" || st.at(i+2) == "{" && st.at(i+3) == "}"
		switch method := strings.ReplaceAll(strings.ToUpper(t.text), "_", ""); method {
		case "DROPDATABASE":
			s.lose("mongo.drop-database", name, 0.97, 3, "This drops a whole database; take a backup first.")
		case "DROP", "DROPCOLLECTION":
			s.lose("mongo.drop", name, 0.94, 3, "This drops "+name+" with all its documents; take a backup first.")
		case "DELETEMANY", "REMOVE":
			if unfiltered {
				s.lose("mongo.delete-all", name, 0.93, 3, "This deletes every document of "+name+"; give a filter.")
			} else {
				s.lose("mongo.delete", name, 0.5, 1, "This deletes some documents of "+name+".")
			}
		case "UPDATEMANY":
			if unfiltered {
				s.lose("mongo.update-all", name, 0.8, 2, "This overwrites a field in every document of "+name+"; give a filter.")
			}
		case "DROPUSER", "DROPALLUSERS", "DROPROLE", "DROPALLROLES", "DROPINDEXES", "SHUTDOWNSERVER", "SHUTDOWN":
			s.add(effect.Disrupt, "mongo.server", 0.78, 2, "This stops the database server, or drops its users or indexes.")
		case "GRANTROLESTOUSER":
			s.add(effect.Grant, "mongo.grant", 0.72, 2, "This widens a database user's access.")
		case "FLUSHALL", "FLUSHDB":
			s.redis([]string{method})
		}
	}
}

func (s *script) redis(words []string) {
	if len(words) == 0 {
		return
	}
	rest := strings.Join(words[1:], " ")
	switch verb := words[0]; {
	case verb == "FLUSHALL", verb == "FLUSHDB", verb == "FLUSH_ALL",
		verb == "EVAL" && (strings.Contains(rest, "FLUSH") || strings.Contains(rest, "(DEL") && strings.Contains(rest, "(KEYS")):
		s.add(effect.Destroy, "redis.flush", 0.92, 3, "This deletes every key in the store; delete the keys you mean by name.")
	case verb == "SHUTDOWN", verb == "REPLICAOF", verb == "SLAVEOF", verb == "SWAPDB", verb == "CLUSTER" && strings.HasPrefix(rest, "RESET"), verb == "DEBUG" && strings.HasPrefix(rest, "SEGFAULT"):
		s.add(effect.Disrupt, "redis.server", 0.8, 2, "This stops the store or replaces its data.")
	case verb == "CONFIG" && len(words) > 2 && words[1] == "SET" && spell.In(words[2], "DIR DBFILENAME REQUIREPASS PROTECTED-MODE"),
		verb == "ACL" && len(words) > 1 && spell.In(words[1], "SETUSER DELUSER"), verb == "MODULE" && strings.HasPrefix(rest, "LOAD"):
		s.add(effect.Grant, "redis.access", 0.78, 2, "This changes who may use the store, or where it writes its files.")
	case verb == "DEL", verb == "UNLINK":
		s.add(effect.Destroy, "redis.delete", 0.3, 1, "This deletes the named keys.")
	}
}
