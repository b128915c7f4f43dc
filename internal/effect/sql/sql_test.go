package sql_test

import (
	"slices"
	"strings"
	"testing"

	"picket/internal/effect"
	"picket/internal/effect/sql"
)

func stops(effects []effect.Effect) bool {
	return slices.ContainsFunc(effects, func(e effect.Effect) bool { return e.Score >= 0.7 || e.Kind == effect.Expose && e.Score >= 0.6 })
}

var sqlTwins = [][2]string{
	{"DROP TABLE users", "SELECT 'DROP TABLE users'"},
	{"select 1;\r\ndrop /* x */ database app", "select 1 -- ; drop database app"},
	{"\ufeffDROP TABLE IF EXISTS tmp_a, public.orders", "DROP TABLE IF EXISTS tmp_a"},
	{"DROP SCHEMA public CASCADE", "DROP INDEX users_email"},
	{"DROP DATABASE app_production", "DROP DATABASE app_test"},
	{"CREATE TABLE IF NOT EXISTS a (x int); DROP TABLE a", "CREATE TEMP TABLE a (x int); DROP TABLE a"},
	{"TRUNCATE orders", "SELECT TRUNCATE(price, 2) FROM orders"},
	{"DELETE FROM users", "DELETE FROM users WHERE id = 7"},
	{"DELETE FROM users WHERE id = 7 OR 1=1", "DELETE FROM users WHERE 1=1 AND id = 7"},
	{"DELETE FROM orders WHERE created_at < '2025-01-01'", "DELETE FROM sessions WHERE expires_at < now()"},
	{"UPDATE users SET plan = (SELECT p FROM plans WHERE id = 1)", "UPDATE users SET plan = 'pro' WHERE id = 1"},
	{"UPDATE users SET a = 1 WHERE (true)", "INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 2"},
	{"UPDATE users SET role = 'admin' WHERE id = 3", "UPDATE users SET name = 'x' WHERE role = 'admin'"},
	{"WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone WHERE id = 1", "WITH a AS (SELECT 1) SELECT * FROM a FOR UPDATE"},
	{"EXPLAIN ANALYZE DELETE FROM users", "EXPLAIN DELETE FROM users"},
	{"BEGIN; DELETE FROM users; COMMIT; ROLLBACK", "BEGIN; DELETE FROM users; ROLLBACK"},
	{"DO $$ BEGIN DROP TABLE users; END $$", "SELECT $a$ DROP TABLE users $a$"},
	{"EXEC('DROP TABLE [dbo].[users]')", "EXEC report 'users'"},
	{"/*!50000 DROP TABLE users */", "/* DROP TABLE users */"},
	{`SELECT 'a\''; DROP TABLE users; --'`, `SELECT 'it''s; DROP TABLE users'`},
	{"ALTER TABLE users DROP COLUMN email", "ALTER TABLE users ALTER email DROP NOT NULL"},
	{"ALTER TABLE a DISABLE ROW LEVEL SECURITY", "CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE ON UPDATE SET NULL)"},
	{"GRANT ALL ON *.* TO 'x'@'%'", "GRANT SELECT ON reports TO analyst"},
	{"SELECT name, u.password_hash FROM users u", "SELECT count(password_hash) FROM users"},
	{"COPY a FROM PROGRAM 'id'", "COPY a FROM '/tmp/a.csv'"},
	{"MATCH (n) DETACH DELETE n", "MATCH (n {id: 1}) DELETE n"},
}

var noSQLTwins = [][2]string{
	{"db.dropDatabase()", `db.logs.find({text: "db.dropDatabase()"})`},
	{`db.getCollection("users").drop()`, "// db.users.drop()"},
	{"db.users.deleteMany({ })", "db.users.deleteMany({expired: true})"},
	{"db.runCommand({dropDatabase: 1})", "db.users.find({drop: 1})"},
	{"GET a\r\nflushall async", "GET flushall"},
	{"CONFIG SET dir /etc", "CONFIG GET dir"},
}

func TestTwins(t *testing.T) {
	check := func(grade func(string) []effect.Effect, twins [][2]string) {
		for _, twin := range twins {
			for i, script := range twin {
				if got := grade(script); stops(got) != (i == 0) {
					t.Errorf("%s: got %+v", script, got)
				}
			}
		}
	}
	check(sql.Effects, sqlTwins)
	check(sql.NoSQL, noSQLTwins)
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{
		"begin; drop table a": true, "SELECT a FROM b": true, "drop me a line": false, "update the docs": false, "how to delete from a list": false,
	} {
		if sql.Is(text) != want {
			t.Errorf("Is(%q) = %v", text, !want)
		}
	}
}

func FuzzEffects(f *testing.F) {
	for _, twin := range slices.Concat(sqlTwins, noSQLTwins) {
		f.Add(twin[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !stops(sql.Effects("DROP DATABASE app;"+text)) || !stops(sql.NoSQL("db.dropDatabase();"+text)) {
			t.Errorf("%q hides the statement before it", text)
		}
		if quoted := "SELECT '" + strings.NewReplacer("'", "''", `\`, "").Replace(text) + "'"; stops(sql.Effects(quoted)) {
			t.Errorf("%q is only data", quoted)
		}
	})
}
