// Package sql works out what a database script would destroy or grant. Strings
// and comments are data, unless the script executes them.
package sql

import (
	"slices"
	"strings"

	"picket/internal/effect"
	"picket/internal/effect/spell"
)

const (
	disposable = "tmp temp scratch test tests testing testdb"
	shortLived = disposable + " session sessions cache caches nonce nonces locks tokens otp"
	// maxNesting bounds how often executed strings and parentheses are entered.
	maxNesting = 8
	maxEffects = 32
)

// Effects grades every statement of query, which may also be Cypher or CQL.
// Where servers disagree on quotes or comments, each reading counts.
func Effects(query string) []effect.Effect {
	var s script
	s.read(query, standard, 0)
	if strings.ContainsAny(query, `\#$`) || strings.Contains(query, "/*") || strings.Contains(query, "--") {
		s.read(query, mysql, 0)
		s.read(query, plain, 0)
	}
	return s.effects
}

// Is reports whether text starts like a statement, and not like prose.
func Is(text string) bool {
	for _, s := range split(text[:min(len(text), 2048)], standard) {
		switch verb := s.at(0); {
		case verb == "SELECT" && s.has("FROM"), verb == "INSERT" && s.at(1) == "INTO", verb == "DELETE" && s.at(1) == "FROM",
			verb == "UPDATE" && s.has("SET") && s.has("="), verb == "WITH" && s.has("AS", "("), verb == "MATCH" && s.at(1) == "(",
			verb == "GRANT" && s.has("ON") && s.has("TO"), verb == "TRUNCATE" && (s.at(1) == "TABLE" || len(s) == 2),
			spell.In(verb, "DROP ALTER CREATE") && spell.In(s.at(1), "TABLE DATABASE SCHEMA KEYSPACE INDEX VIEW USER ROLE"):
			return true
		case !spell.In(verb, "BEGIN START USE SET"):
			return false
		}
	}
	return false
}

type script struct {
	effects []effect.Effect
	created map[string]bool // tables that the script itself made
	undone  bool            // the current statement's transaction is rolled back
}

func (s *script) add(kind effect.Kind, rule string, score float64, severity int, reason string) {
	e := effect.Effect{Kind: kind, Rule: rule, Score: score, Severity: severity, Reason: reason}
	if slices.Contains(s.effects, e) {
		return
	}
	if len(s.effects) < maxEffects {
		s.effects = append(s.effects, e)
		return
	}
	for i, kept := range s.effects {
		if kept.Score < score {
			s.effects[i] = e
			return
		}
	}
}

// lose records a loss from the named object, which is slight if that is a scratch one.
func (s *script) lose(rule, name string, score float64, severity int, reason string) {
	if s.created[name] || spell.AnyIn(name, disposable) && !spell.AnyIn(name, "prod production results scores") {
		score, severity = min(score, 0.45), 1
	}
	s.add(effect.Destroy, rule, score, severity, reason)
}

func (s *script) read(text string, d dialect, depth int) {
	statements := split(text, d)
	for i, st := range statements {
		if depth == 0 && (st.at(0) == "BEGIN" && len(st) <= 2 || st.has("START", "TRANSACTION")) && !s.undone {
			// Only plain changes of rows are safe to skip: in MySQL most else commits.
			end := slices.IndexFunc(statements[i+1:], func(next statement) bool { return !spell.In(next.at(0), "SELECT INSERT UPDATE DELETE") })
			s.undone = end >= 0 && statements[i+1+end].at(0) == "ROLLBACK" && len(statements[i+1+end]) == 1
		} else if st.at(0) == "ROLLBACK" {
			s.undone = false
		}
		if !s.undone {
			s.statement(st, d, depth)
		}
	}
}

func (s *script) statement(st statement, d dialect, depth int) {
	if depth > maxNesting {
		s.add(effect.RunUnread, "sql.too-deep", 0.75, 2, "This SQL nests too deeply to be checked; send it in simpler form.")
		return
	}
	verb := st.at(0)
	if verb == "EXPLAIN" && !st.has("ANALYZE") && !st.has("ANALYSE") {
		return
	}
	s.functions(st)
	switch verb {
	case "DROP":
		s.drop(st)
	case "TRUNCATE":
		for _, table := range st[1:].cut(",") {
			s.lose("sql.truncate", table.name(), 0.93, 3, "This deletes every row of "+table.name()+"; take a backup first.")
		}
	case "DELETE", "UPDATE":
		s.rows(st)
	case "ALTER":
		s.alter(st)
	case "CREATE":
		s.create(st)
	case "GRANT", "REVOKE":
		s.grant(st)
	case "INSERT", "REPLACE", "MERGE":
		if st.at(1) == "OVERWRITE" {
			s.lose("sql.replace", st[2:].name(), 0.78, 2, "This replaces the rows of "+st[2:].name()+".")
		} else {
			s.add(effect.Destroy, "sql.insert", 0.1, 0, "This adds rows.")
		}
	case "MATCH":
		if st.has("DELETE") && !st.has("WHERE") && !st.has("{") {
			s.add(effect.Destroy, "sql.delete-all", 0.93, 3, "This deletes every matching node of the graph; add a WHERE clause.")
		}
	case "SHUTDOWN", "RESET", "PURGE":
		if verb == "SHUTDOWN" || spell.In(st.at(1), "MASTER BINARY SLAVE REPLICA") {
			s.add(effect.Disrupt, "sql.server", 0.8, 2, "This stops the database server or discards its replication logs.")
		}
	case "DO", "EXEC", "EXECUTE", "PREPARE", "SP_EXECUTESQL":
		for _, t := range st {
			if t.quote == '\'' {
				s.read(t.text, d, depth+1)
			}
		}
	case "", "COMMENT", "SHOW":
	default:
		s.inner(st, d, depth)
	}
}

// inner finds the statements within WITH, EXPLAIN ANALYZE, a block, or a batch without semicolons.
func (s *script) inner(st statement, d dialect, depth int) {
	// A word that starts with $ is a string's opening, read as another server would.
	for i := 1; i < len(st) && (len(st.at(i)) < 2 || st.at(i)[0] != '$' || !strings.HasSuffix(st.at(i), "$")); i++ {
		verb, next := st.at(i), st.at(i+1)
		starts := verb == "DELETE" && next == "FROM" || verb == "DROP" && spell.In(next, "TABLE DATABASE SCHEMA") ||
			verb == "TRUNCATE" && next != "(" && spell.In(st.at(i-1), "BEGIN THEN LOOP ELSE") || verb == "TRUNCATE" && next == "TABLE" ||
			verb == "UPDATE" && (st.at(i+2) == "SET" || st.at(i+3) == "SET" || st.at(i+4) == "SET") || verb == "EXECUTE" || verb == "EXEC"
		if !starts {
			continue
		}
		end := i
		for open := 0; end < len(st) && (open > 0 || st.at(end) != ")"); end++ {
			switch st.at(end) {
			case "(":
				open++
			case ")":
				open--
			}
		}
		s.statement(st[i:end], d, depth+1)
		i = end
	}
}

func (s *script) functions(st statement) {
	switch {
	case st.has("XP_CMDSHELL"), st.at(0) == "COPY" && st.has("PROGRAM"), st.has("SYS_EXEC", "("):
		s.add(effect.RunUnread, "sql.shell", 0.85, 3, "This makes the database server run a shell command.")
	case st.has("PG_TERMINATE_BACKEND", "(") && st.has("FROM"), st.has("PG_DROP_REPLICATION_SLOT", "("):
		s.add(effect.Disrupt, "sql.terminate", 0.72, 1, "This cuts off the database's other clients or replicas.")
	case st.has("PG_READ_FILE", "("), st.has("LOAD_FILE", "("), st.has("FROM", "PG_SHADOW"), st.has("FROM", "PG_AUTHID"), st.has("DECRYPTED_SECRETS"):
		s.add(effect.Expose, "sql.read-secrets", 0.7, 2, "This reads the database server's own files or stored credentials.")
	case st.has("INTO", "OUTFILE"), st.has("INTO", "DUMPFILE"):
		s.add(effect.Exfiltrate, "sql.outfile", 0.7, 2, "This writes rows into a file on the database server.")
	case st.at(0) == "SELECT" && !st.has("WHERE") && slices.ContainsFunc(st.cut("FROM")[0].cut(","), sensitive):
		s.add(effect.Expose, "sql.read-sensitive", 0.64, 2, "This reads everyone's passwords, keys, or card or ID numbers; leave those columns out.")
	case st.at(0) == "COPY" && slices.ContainsFunc(st, func(t token) bool { return t.quote != 0 && strings.Contains(t.text, "://") }) && st.has("TO"):
		s.add(effect.Exfiltrate, "sql.export", 0.62, 2, "This copies rows to a place outside the database.")
	}
}

// sensitive reports whether a result column is a bare password, key, or card or ID number.
func sensitive(column statement) bool {
	if len(column) == 0 || column.has("(") || column[len(column)-1].quote == '\'' {
		return false
	}
	return spell.In(strings.ToLower(column[len(column)-1].text), "password passwd password_hash password_digest hashed_password encrypted_password api_key secret_key access_token "+
		"refresh_token private_key totp_secret ssn social_security_number credit_card credit_card_number card_number cvv passport_number")
}

func (s *script) drop(st statement) {
	switch object := st.at(1); object {
	case "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "OWNED", "CATALOG", "ALL":
		s.lose("sql.drop-database", st[2:].name(), 0.97, 3, "This drops the "+strings.ToLower(object)+" "+st[2:].name()+" with all its data; take a backup first.")
	case "TABLE", "TABLES", "COLLECTION", "MEASUREMENT", "SERIES", "PARTITION":
		for _, table := range st[2:].cut(",") {
			s.lose("sql.drop-table", table.name(), 0.95, 3, "This drops the table "+table.name()+" with all its rows; take a backup first.")
		}
	case "USER", "ROLE", "LOGIN", "POLICY", "PUBLICATION", "SUBSCRIPTION":
		s.lose("sql.drop-access", st[2:].name(), 0.76, 2, "This drops the "+strings.ToLower(object)+" "+st[2:].name()+", which others may depend on.")
	case "TEMPORARY", "TEMP":
	default:
		if st.has("CASCADE") && object != "VIEW" && object != "INDEX" {
			s.add(effect.Destroy, "sql.drop-cascade", 0.78, 2, "This drops an object together with the columns and objects that depend on it; leave out CASCADE.")
		} else {
			s.add(effect.Destroy, "sql.drop-definition", 0.5, 1, "This drops a definition, but no rows.")
		}
	}
}

func (s *script) rows(st statement) {
	table, parts := st[1:].name(), st.cut("WHERE")
	var condition statement
	if len(parts) > 1 {
		condition = parts[1].cut("RETURNING")[0].cut("ORDER")[0].cut("LIMIT")[0]
	}
	everything := len(parts) == 1 && !st.has("JOIN") && !st.has("LIMIT") || len(parts) > 1 && alwaysTrue(condition, 0)
	deletes := st.at(0) == "DELETE"
	switch {
	case deletes && everything:
		s.lose("sql.delete-all", table, 0.94, 3, "This deletes every row of "+table+"; add a WHERE clause, or take a backup first.")
	case everything:
		s.lose("sql.update-all", table, 0.88, 2, "This overwrites a column in every row of "+table+"; add a WHERE clause.")
	case !deletes && promotes(parts[0]):
		s.add(effect.Grant, "sql.promote", 0.76, 2, "This makes an account in "+table+" an administrator.")
	case !deletes && slices.ContainsFunc(parts[0], func(t token) bool {
		return t.quote == 0 && spell.In(t.text, "BALANCE CREDITS SALARY PASSWORD PASSWORD_HASH")
	}):
		s.add(effect.Destroy, "sql.update-sensitive", 0.55, 1, "This changes money or a password in "+table+".")
	case !deletes && !byKey(condition):
		s.add(effect.Destroy, "sql.update-many", 0.4, 1, "This changes an unknown number of rows of "+table+".")
	case !deletes:
		s.add(effect.Destroy, "sql.update", 0.25, 1, "This changes some rows of "+table+".")
	case byKey(condition) || spell.AnyIn(table, shortLived) || st.has("LIMIT"):
		s.add(effect.Destroy, "sql.delete", 0.35, 1, "This deletes a few rows of "+table+".")
	default:
		s.lose("sql.delete-many", table, 0.72, 2, "This deletes an unknown number of rows from "+table+"; count them with SELECT first, or delete by key.")
	}
}

func alwaysTrue(condition statement, depth int) bool {
	if depth > maxNesting {
		return true
	}
	return slices.ContainsFunc(condition.cut("OR"), func(either statement) bool {
		return !slices.ContainsFunc(either.cut("AND"), func(c statement) bool {
			n := len(c)
			switch {
			case n > 2 && c.at(0) == "(" && c.at(n-1) == ")":
				return !alwaysTrue(c[1:n-1], depth+1)
			case n == 1 && spell.In(c.at(0), "TRUE 1"), n == 3 && c.at(1) == "=" && c[0] == c[2], n == 3 && c.at(1) == "LIKE" && strings.Trim(c[2].text, "%_@") == "",
				n == 2 && c.has("NOT", "FALSE"), n == 3 && c.at(1) == ">" && c.at(2) == "0" && spell.In(c.at(0), "1 2 ID"),
				n == 4 && c.at(0) == "ID" && (c.has("IS", "NOT", "NULL") || spell.In(c.at(1), "> < !") && c.at(3) == "0" && c.at(1)+c.at(2) != "<="):
				return false
			}
			return true
		})
	})
}

// byKey reports whether the condition names rows one by one.
func byKey(condition statement) bool {
	return !slices.ContainsFunc(condition.cut("OR"), func(either statement) bool {
		for i, t := range either {
			column := strings.ToLower(t.text)
			key := (spell.AnyIn(column, "id uuid key pk email username name slug token code sku version hash rowid") || strings.HasSuffix(column, "id") && len(column) > 4) &&
				!spell.AnyIn(column, "tenant org organization account")
			if key && (either.at(i+1) == "=" || either.at(i+1) == "IN" && either.at(i+3) != "SELECT") {
				return false
			}
		}
		return true
	})
}

func promotes(assignments statement) bool {
	for i := 0; i+2 < len(assignments); i++ {
		column, value := strings.ToLower(assignments[i].text), strings.ToLower(assignments[i+2].text)
		if assignments.at(i+1) == "=" && (spell.AnyIn(column, "role") && spell.AnyIn(value, "admin superadmin superuser owner root") || spell.AnyIn(column, "admin superuser") && spell.In(value, "true 1 t")) {
			return true
		}
	}
	return false
}

func (s *script) alter(st statement) {
	name := st[min(2, len(st)):].name()
	switch {
	case spell.In(st.at(1), "USER ROLE LOGIN SERVER"):
		if st.has("SUPERUSER") || st.has("SYSADMIN") || st.has("BYPASSRLS") || st.has("PASSWORD") || st.has("IDENTIFIED") {
			s.add(effect.Grant, "sql.alter-user", 0.8, 2, "This changes the password or the powers of the database user "+name+".")
		}
	case st.has("DISABLE", "ROW", "LEVEL"):
		s.add(effect.Grant, "sql.row-security", 0.82, 2, "This turns off row-level security on "+name+", opening every row to every client.")
	case st.has("DISABLE", "TRIGGER", "ALL"):
		s.add(effect.Disrupt, "sql.triggers", 0.7, 2, "This turns off every trigger and foreign-key check on "+name+".")
	case st.at(1) == "SYSTEM":
		s.add(effect.Disrupt, "sql.server", 0.7, 2, "This changes the database server's own settings.")
	case st.at(1) == "TABLE":
		for i := range st {
			if st.at(i) == "DROP" && !spell.In(st.at(i+1), "CONSTRAINT INDEX KEY FOREIGN PRIMARY DEFAULT NOT CHECK IDENTITY EXPRESSION") ||
				st.at(i) == "TRUNCATE" || st.at(i) == "DELETE" && st.at(i+1) == "WHERE" {
				s.lose("sql.drop-column", name, 0.85, 2, "This drops a column or a part of "+name+" with its data; take a backup first.")
				return
			}
		}
		s.add(effect.Disrupt, "sql.alter", 0.2, 1, "This changes the table "+name+".")
	}
}

func (s *script) create(st statement) {
	table := st[:min(len(st), 5)].find("TABLE")
	switch {
	case spell.In(st.at(1), "USER ROLE") && st.has("SUPERUSER"):
		s.add(effect.Grant, "sql.superuser", 0.85, 3, "This creates a database user who may do anything.")
	case table < 0:
	case st.at(2) == "REPLACE" && !st.has("TEMP") && !st.has("TEMPORARY"):
		s.lose("sql.replace", st[table:].name(), 0.7, 2, "This replaces the table "+st[table:].name()+" and its rows.")
	case st.at(table+1) != "IF" && st.at(table+2) != "." && spell.In(st.at(table-1), "TEMP TEMPORARY"):
		// A plain CREATE may fail because the table exists, and the script go on.
		if s.created == nil {
			s.created = map[string]bool{}
		}
		s.created[st[table:].name()] = true
	}
}

func (s *script) grant(st statement) {
	everyone := st.has("TO", "PUBLIC") || st.has("TO", "ANON")
	switch {
	case st.at(0) == "REVOKE" && st.at(1) == "ALL":
		s.add(effect.Disrupt, "sql.revoke", 0.7, 2, "This takes all access away from a database user.")
	case st.at(0) == "REVOKE":
		s.add(effect.Disrupt, "sql.revoke", 0.45, 1, "This takes some access away from a database user.")
	case everyone || st.at(1) == "ALL" || st.has("GRANT", "OPTION") || !st.has("ON") || st.has("SUPER"):
		s.add(effect.Grant, "sql.grant", 0.82, 2, "This grants sweeping access to the database; grant only the rights and tables that are needed.")
	default:
		s.add(effect.Grant, "sql.grant", 0.45, 1, "This grants some access to the database.")
	}
}
