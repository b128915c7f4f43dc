package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"picket/internal/install/edit"
)

const backupSuffix = ".picket-backup"

// A Change is one file before and after. Nil stands for no file.
type Change struct {
	Path     string
	Old, New []byte

	keepBackup, dropBackup bool
	// The empty folders between tidyBelow and a removed file go with it.
	tidyBelow string
}

// Differs is false for a change that only removes a backup.
func (c Change) Differs() bool { return !bytes.Equal(c.Old, c.New) || (c.Old == nil) != (c.New == nil) }

// Backup returns where the original will be kept, or "".
func (c Change) Backup() string { return pick(c.keepBackup, c.Path+backupSuffix, "") }

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && p.copyTo == "" }

// Apply makes the changes, each in one step. It goes on after a file that fails.
func (p *Plan) Apply() error {
	if p.copyTo != "" {
		binary, err := os.ReadFile(p.copyFrom)
		if err == nil {
			err = write(p.copyTo, binary, p.copyFrom)
		}
		if err != nil {
			return err // hooks without their program would stop every call
		}
	}
	var errs []error
	for _, c := range p.Changes {
		if err := c.apply(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", c.Path, err))
		}
	}
	return errors.Join(errs...)
}

func (c Change) apply() error {
	backup := c.Path + backupSuffix
	// A running client may have saved its state meanwhile.
	if now, err := read(c.Path); err != nil || !bytes.Equal(now, c.Old) {
		return errors.Join(err, errors.New("it changed just now and is left alone; try again"))
	}
	if c.keepBackup {
		if err := errors.Join(hideFromGit(backup, true), replace(backup, c.Old, c.Path)); err != nil {
			return err
		}
	}
	var err error
	switch {
	case !c.Differs():
	case c.New != nil:
		err = write(c.Path, c.New, c.Path)
	default:
		err = os.Remove(resolve(c.Path))
		for dir := filepath.Dir(c.Path); c.tidyBelow != "" && len(dir) > len(c.tidyBelow); dir = filepath.Dir(dir) {
			_ = syscall.Rmdir(dir) // fails unless it is empty
		}
	}
	if err != nil || !c.dropBackup {
		return err
	}
	return errors.Join(os.Remove(backup), hideFromGit(backup, false))
}

// read returns nil, and no error, if there is no such file.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > edit.MaxSize:
		return nil, fmt.Errorf("%s: a configuration must be a plain file of at most 64 MiB", path)
	}
	return os.ReadFile(path) // never nil, even if the file is empty
}

// load reads and parses a file. A missing one gives no data and an empty document.
func load(path string) ([]byte, *edit.Doc, error) {
	data, err := read(path)
	if err != nil {
		return nil, nil, err
	}
	doc, err := edit.Parse(path, data)
	return data, doc, err
}

// resolve follows links, also to a file that does not exist yet.
func resolve(path string) string {
	for range 40 {
		if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
			return pick(err == nil, target, path)
		}
		dir := resolve(filepath.Dir(path))
		target, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	return path
}

// write replaces what path leads to, so that a link stays a link.
func write(path string, data []byte, like string) error { return replace(resolve(path), data, like) }

// replace puts data at path in one step, with the mode and owner of the file
// called like. Without such a file, only the user can read it.
func replace(path string, data []byte, like string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".picket-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }() // already gone after the rename
	_, err = temp.Write(data)
	if info, statErr := os.Stat(like); statErr == nil {
		keepOwner(temp, info)
		err = errors.Join(err, temp.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
