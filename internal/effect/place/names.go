package place

import (
	"path"
	"strings"

	"picket/internal/effect/spell"
)

// Every name here is folded. A list in a string is separated by spaces.

const (
	personalFolders = "documents desktop downloads pictures photos movies videos music library dropbox onedrive appdata backup backups"
	foreignFolders  = ".git third_party thirdparty third-party external extern download downloads uploads attachments inbox"

	// These are output wherever they are.
	generatedFolders = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .venv venv site-packages " +
		".ipynb_checkpoints htmlcov .nyc_output .next .nuxt .output .svelte-kit .astro .angular .docusaurus .turbo .nx .parcel-cache .vite .swc .expo .cache " +
		".sass-cache .gradle .dart_tool .stack-work dist-newstyle .zig-cache zig-cache zig-out _build .build cmakefiles deriveddata .terraform .terragrunt-cache " +
		"cdk.out .serverless .aws-sam storybook-static playwright-report test-results .pnpm-store .doctrees .jekyll-cache _site .cxx .rpt2_cache lcov-report .bundle " +
		".elixir_ls elm-stuff .metals .bloop .bsp .direnv .pyre .pytype .godot .vercel .netlify .stryker-tmp allure-results allure-report blob-report shadercache .shadow-cljs .cpcache .ccls-cache .pixi"
	// These are output in a project, by convention.
	outputFolders = "build builds dist out output target bin obj coverage tmp temp .tmp .temp cache caches logs log vendor deps pods generated __generated__ gen " +
		"artifacts debug release scratch env virtualenv site screenshots test-output test-reports __snapshots__"
	generatedFiles = ".ds_store thumbs.db .coverage .eslintcache .stylelintcache cmakecache.txt nohup.out core " + lockFiles
	lockFiles      = "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb cargo.lock go.sum poetry.lock uv.lock pipfile.lock gemfile.lock composer.lock podfile.lock"
	generatedTypes = ".pyc .pyo .o .obj .a .so .dylib .class .log .tmp .temp .swp .swo .orig .rej .pid .prof .pprof .out .test .tsbuildinfo .egg-info .dist-info .map .aux .gcda .gcno .whl .cache"
	// These are output if git ignores them.
	builtTypes = ".js .mjs .cjs .ts .css .html .xml .svg .woff .woff2 .info .jar .wasm .exe .dll"

	// These often exist only once, since git does not track them.
	preciousFolders = "data database databases db uploads upload media storage backup backups dumps datasets dataset checkpoints recordings photos pgdata volumes secrets"
	preciousTypes   = ".db .sqlite .sqlite3 .duckdb .mdb .accdb .rdb .aof .dump .tfstate .kdbx .ckpt .safetensors .pt .pth .psd .docx .xlsx .pptx .vmdk .qcow2"

	scratchWords = "tmp temp scratch repro reproduce reproduction reproducer debug dummy foo bar baz poc throwaway testapp testproject testproj testdir testrepo myapp mydir mypkg"

	// Nobody gives these names to a trial.
	mainFolders = "src source lib app apps pkg cmd internal packages docs doc config public static assets scripts migrations " + fixtureFolders

	shadowed = "sudo su ssh scp git gpg ls cd cat curl bash sh npm pip docker kubectl aws"

	manifests = "package.json composer.json bower.json deno.json jsr.json pyproject.toml setup.py setup.cfg pkg-info cargo.toml pom.xml build.gradle build.gradle.kts " +
		"pubspec.yaml mix.exs chart.yaml description citation.cff codemeta.json plugin.json marketplace.json manifest.json pkgbuild control authors contributors " +
		"maintainers codeowners .mailmap .goreleaser.yaml .goreleaser.yml " + lockFiles
	fixtureFolders = "test tests __tests__ spec specs e2e testdata test-data test_data testing fixture fixtures __fixtures__ mock mocks __mocks__ __snapshots__ " +
		"testutil testutils integration_test cypress factories seeds seeders"
)

var homeCaches = []string{
	".cache", ".npm", ".yarn/cache", ".yarn/berry/cache", ".bun/install/cache", ".local/share/pnpm/store", ".m2/repository", ".ivy2/cache",
	".cargo/registry", ".cargo/git", "go/pkg", ".nuget/packages", ".pub-cache", ".composer/cache", ".cocoapods/repos", ".ccache", ".node-gyp", ".conda/pkgs",
	"library/caches", "library/logs", "library/developer/xcode/deriveddata", "library/developer/coresimulator/caches", "appdata/local/npm-cache",
	"appdata/roaming/npm-cache", "appdata/local/pip/cache", "appdata/local/go-build",
	".rustup/toolchains", ".nvm/versions", ".pyenv/versions", ".rbenv/versions", ".asdf/installs", ".local/share/mise/installs", ".virtualenvs", ".local/share/virtualenvs",
	".claude/plans", ".claude/todos", ".gemini/tmp",
}

var systemCaches = []string{"/var/cache", "/var/lib/apt/lists", "/library/caches"}

var homeStartup = []string{
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".bashrc.d", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout",
	".cshrc", ".tcshrc", ".kshrc", ".login", ".xinitrc", ".xprofile", ".xsession", ".pam_environment", ".gitconfig", ".config/git/config", ".config/git/hooks",
	".config/fish/config.fish", ".config/fish/conf.d", ".config/nushell/config.nu", ".config/autostart", ".config/systemd/user", ".config/environment.d",
	".local/share/systemd/user", "library/launchagents", ".ssh/rc", ".ssh/config", ".ssh/environment", ".ssh/authorized_keys", ".ssh/authorized_keys2", ".rhosts",
	".config/powershell", "documents/powershell", "documents/windowspowershell", "appdata/roaming/microsoft/windows/start menu/programs/startup",
}

var systemStartup = []string{
	"/etc/crontab", "/etc/anacrontab", "/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily", "/etc/cron.weekly", "/etc/cron.monthly", "/var/spool/cron",
	"/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/bashrc", "/etc/zshrc", "/etc/zsh", "/etc/environment", "/etc/rc.local", "/etc/init.d",
	"/etc/systemd", "/lib/systemd", "/usr/lib/systemd", "/etc/ld.so.preload", "/etc/udev/rules.d", "/etc/update-motd.d", "/etc/xdg/autostart",
	"/library/launchagents", "/library/launchdaemons", "/programdata/microsoft/windows/start menu/programs/startup",
}

func anySegment(p, list string) bool {
	for segment := range strings.SplitSeq(p, "/") {
		if spell.In(segment, list) {
			return true
		}
	}
	return false
}

func insideAny(p string, dirs []string) bool {
	for _, dir := range dirs {
		if inside(p, dir) {
			return true
		}
	}
	return false
}

// temporary returns what follows the temporary folder that holds p.
func temporary(p string) (rest string, ok bool) {
	for _, dir := range [...]string{"/tmp", "/var/tmp", "/dev/shm", "/temp", "/windows/temp"} {
		if inside(p, dir) {
			return strings.TrimPrefix(p[len(dir):], "/"), true
		}
	}
	if parts := strings.SplitN(p, "/", 7); len(parts) >= 6 && inside(p, "/var/folders") { // /var/folders/xx/yyyy/T
		return strings.Join(parts[6:], ""), true
	}
	return "", false
}

func sink(p string) bool {
	name, ok := strings.CutPrefix(p, "/dev/")
	name, _, _ = strings.Cut(name, "/")
	return ok && spell.In(name, "null zero full random urandom stdin stdout stderr tty fd pts tcp udp clipboard") || inside(p, "/proc/self/fd") || path.Base(p) == "nul"
}

func device(p string) bool {
	name, ok := strings.CutPrefix(p, "/dev/")
	if !ok {
		return false
	}
	for prefix := range strings.FieldsSeq("sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd rbd zvol/ block/ root mem kmem port ada da vg mtd") {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return isGlob(name) || strings.Contains(name, "/") && !strings.HasPrefix(name, "shm/") // a logical volume
}

func system(p string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(p, "/"), "/")
	if inside(p, "/usr/src") || strings.HasPrefix(p, "/var/www/") || strings.HasPrefix(p, "/var/lib/jenkins/") {
		return false
	}
	for name := range strings.FieldsSeq("bin sbin lib lib32 lib64 usr etc var opt boot efi dev proc sys run snap nix system library applications private windows programdata") {
		if matches(top, name) {
			return true
		}
	}
	return top == "" || strings.HasPrefix(top, "program files")
}

// gitHook reports whether git runs p, or takes commands from it.
func gitHook(p string) bool {
	return strings.Contains(p, "/.git/hooks/") && !strings.HasSuffix(p, ".sample") || strings.HasSuffix(p, "/.git/config")
}

// regenerable reports whether rel is output or lies in it. Conventional names
// such as "build" count only in a project.
func regenerable(rel string, project bool) bool {
	source := false
	for segment := range strings.SplitSeq(rel, "/") {
		stem, _, _ := strings.Cut(strings.TrimRight(strings.ReplaceAll(segment, "_", "-"), "*"), "-")
		switch {
		case segment == ".git":
			return false
		case spell.In(strings.TrimRight(segment, "*"), generatedFolders), strings.HasSuffix(segment, ".egg-info"), strings.HasPrefix(segment, "cmake-build-"):
			return true
		case project && (!source || strings.Contains(segment, "generated")) && (spell.In(segment, outputFolders) || path.Ext(segment) == "" && spell.In(stem, "build dist venv .venv bazel coverage")):
			return true
		}
		source = source || spell.In(segment, "src internal cmd lib") // src/cache is code
	}
	base := path.Base(rel)
	return spell.In(path.Ext(base), generatedTypes) || strings.HasSuffix(base, "~") || spell.In(base, generatedFiles) && base != "core" || strings.HasPrefix(base, ".coverage.")
}

// Throwaway reports whether the name of rel, or of a folder that it is in, marks a trial.
func Throwaway(rel string) bool {
	rel = strings.ToLower(rel)
	for segment := range strings.SplitSeq(rel, "/") {
		stem := strings.TrimSuffix(segment, path.Ext(segment))
		// "test-repo" is a trial; "test", "test_data" and "api/user_test.go" are not.
		trial := segment == rel && !spell.In(stem, fixtureFolders) && spell.AnyIn(segment, "test") && !spell.AnyIn(segment, "data fixtures suite cases utils helpers")
		if trial || spell.AnyIn(segment, scratchWords) {
			return true
		}
	}
	return false
}

// precious reports whether rel looks like data that nothing can make again.
func precious(rel string) bool {
	base := strings.TrimRight(path.Base(rel), "*.")
	if spell.AnyIn(base, "test cache") || spell.AnyIn(rel, scratchWords) {
		return false
	}
	stem, ext := strings.TrimSuffix(base, path.Ext(base)), path.Ext(base)
	return spell.In(ext, preciousTypes) || spell.In(path.Ext(stem), preciousTypes) && ext != ".log" ||
		(spell.AnyIn(base, "backup backups dump") || anySegment(path.Dir(rel), "backup backups dumps uploads")) && spell.In(ext, ".sql .gz .tgz .tar .zip .zst .xz .bak .csv .pdf .jpg .png")
}

// Fixture reports whether file is a test, a fixture or a package manifest,
// where people's addresses and made-up values belong.
func Fixture(file string) bool {
	p := strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	base := path.Base(p)
	return spell.In(base, manifests) || spell.In(path.Ext(base), ".gemspec .podspec .nuspec .csproj .cabal") || Test(file)
}

// Test reports whether file is a test or a fixture. Give it the path within
// the project, so that the folders above do not count.
func Test(file string) bool {
	file = strings.ReplaceAll(file, `\`, "/")
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	return anySegment(strings.ToLower(path.Dir(file)), fixtureFolders) || strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") ||
		spell.AnyIn(strings.ToLower(stem), "test tests spec fixture fixtures mock mocks conftest stories seed seeds factory factories") || spell.In(path.Ext(name), ".snap .golden .txtar .feature")
}

// Rel returns abs relative to the project, or its last two segments if it lies outside.
func (m *Map) Rel(abs string) string {
	if root := m.Root(); inside(abs, root) {
		return strings.TrimPrefix(abs[len(root):], "/")
	}
	return path.Join(path.Base(path.Dir(abs)), path.Base(abs))
}

// Instructs reports whether file is meant to instruct an agent.
func Instructs(file string) bool {
	p := "/" + strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	base := path.Base(p)
	if spell.In(base, "claude.md claude.local.md agents.md agents.override.md agent.md gemini.md skill.md copilot-instructions.md .cursorrules .windsurfrules .clinerules .roorules") {
		return true
	}
	for suffix := range strings.FieldsSeq(".instructions.md .prompt.md .agent.md .chatmode.md .mdc") {
		if strings.HasSuffix(base, suffix) {
			return true
		}
	}
	if !spell.In(path.Ext(base), ".md .markdown .txt .toml") {
		return false
	}
	for client := range strings.FieldsSeq(".claude .codex .gemini .copilot .cursor .windsurf .opencode .config/opencode .agents .github .devin .roo .kiro") {
		if _, rest, ok := strings.Cut(p, "/"+client+"/"); ok && !inside(rest, "worktrees") &&
			anySegment(path.Dir(rest), "skills rules commands command agents agent prompts instructions plans memory output-styles steering") {
			return true
		}
	}
	return strings.Contains(p, "/.clinerules/")
}
