// Command packaging wraps one built binary as an npm package and as a Python
// wheel. Both install the binary itself as the command, so that no hook waits
// for Node or Python to start. Run it from the repository's root.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const summary = "A firewall for AI agents' tool calls"

// wheelPlatforms name the oldest systems that Go supports. A static binary runs with any C library.
var wheelPlatforms = map[string]string{
	"linux/amd64":   "manylinux2014_x86_64.musllinux_1_1_x86_64",
	"linux/arm64":   "manylinux2014_aarch64.musllinux_1_1_aarch64",
	"darwin/amd64":  "macosx_12_0_x86_64",
	"darwin/arm64":  "macosx_12_0_arm64",
	"windows/amd64": "win_amd64",
	"windows/arm64": "win_arm64",
}

// stamp makes the same input give the same package.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

type release struct {
	os, arch, version string
	binary            file
	legal             []file
}

func main() {
	var r release
	binary := flag.String("binary", "", "the built picket")
	flag.StringVar(&r.os, "os", "linux", "its GOOS")
	flag.StringVar(&r.arch, "arch", "amd64", "its GOARCH")
	flag.StringVar(&r.version, "version", "", "such as 1.2.3, 1.2.3-rc.1 or 1.2.3-dev")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	log.SetFlags(0)
	if err := r.write(*binary, *out); err != nil {
		log.Fatal("error: ", err)
	}
}

func (r *release) write(binary, out string) (err error) {
	r.binary = file{name: "picket" + map[string]string{"windows": ".exe"}[r.os], mode: 0o755}
	if r.binary.data, err = os.ReadFile(binary); err != nil {
		return err
	}
	notices, _ := filepath.Glob("NOTICE*") // the pattern is well formed
	for _, name := range append([]string{"LICENSE"}, notices...) {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		r.legal = append(r.legal, file{name, 0o644, text})
	}
	for _, pack := range []func() (file, error){r.wheel, r.npm} {
		f, err := pack()
		if err == nil {
			err = errors.Join(os.MkdirAll(out, 0o755), os.WriteFile(filepath.Join(out, f.name), f.data, f.mode))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *release) npm() (file, error) {
	system, cpu := strings.Replace(r.os, "windows", "win32", 1), strings.Replace(r.arch, "amd64", "x64", 1)
	manifest, err := json.MarshalIndent(map[string]any{
		"name": "picket", "version": r.version, "description": summary, "license": "Apache-2.0",
		"private": true, // the name is not ours in the registry
		"bin":     map[string]string{"picket": r.binary.name}, "os": []string{system}, "cpu": []string{cpu},
	}, "", "  ")
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, f := range append([]file{{"package.json", 0o644, manifest}, r.binary}, r.legal...) {
		headerErr := archive.WriteHeader(&tar.Header{Name: "package/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: stamp})
		_, writeErr := archive.Write(f.data)
		err = errors.Join(err, headerErr, writeErr)
	}
	err = errors.Join(err, archive.Close(), zipped.Close())
	return file{fmt.Sprintf("picket-%s-%s-%s.tgz", r.version, system, cpu), 0o644, packed.Bytes()}, err
}

// pythonVersion spells a semantic version as PEP 440 wants it.
func pythonVersion(version string) (string, error) {
	parts := regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:-(alpha|beta|rc|dev)\.?(\d*))?$`).FindStringSubmatch(version)
	if parts == nil {
		return "", fmt.Errorf("version %q is not like 1.2.3, 1.2.3-rc.1 or 1.2.3-dev", version)
	}
	if parts[2] == "" {
		return parts[1], nil
	}
	return parts[1] + map[string]string{"alpha": "a", "beta": "b", "rc": "rc", "dev": ".dev"}[parts[2]] + cmp.Or(parts[3], "0"), nil
}

func (r *release) wheel() (file, error) {
	version, err := pythonVersion(r.version)
	platforms, ok := wheelPlatforms[r.os+"/"+r.arch]
	if err != nil || !ok {
		return file{}, cmp.Or(err, fmt.Errorf("there is no wheel for %s/%s", r.os, r.arch))
	}
	base, tags := "picket-"+version, ""
	for platform := range strings.SplitSeq(platforms, ".") {
		tags += "Tag: py3-none-" + platform + "\n"
	}
	info := base + ".dist-info/"
	files := []file{
		{base + ".data/scripts/" + r.binary.name, r.binary.mode, r.binary.data},
		{info + "METADATA", 0o644, []byte("Metadata-Version: 2.1\nName: picket\nVersion: " + version + "\nSummary: " + summary + "\nLicense: Apache-2.0\n")},
		{info + "WHEEL", 0o644, []byte("Wheel-Version: 1.0\nGenerator: picket\nRoot-Is-Purelib: false\n" + tags)},
	}
	for _, f := range r.legal {
		files = append(files, file{info + f.name, f.mode, f.data})
	}
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range append(files, file{info + "RECORD", 0o644, append(record, info+"RECORD,,\n"...)}) {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f.data)
		}
		if err != nil {
			return file{}, err
		}
	}
	err = archive.Close()
	return file{base + "-py3-none-" + platforms + ".whl", 0o644, packed.Bytes()}, err
}
