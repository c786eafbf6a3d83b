package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// doneFile holds the recipe of a complete installation, so that an interrupted
// or outdated one is done again.
const doneFile = "installed"

func (t Tool) recipe() string {
	return cmp.Or(strings.Join(slices.Concat(t.debian, t.conda), " "), t.module)
}

// Install is [Tool.Find] that first installs a missing tool, from Debian's
// packages, conda-forge's or its Go source.
func (t Tool) Install(ctx context.Context) (string, error) {
	if path, err := t.Find(ctx); err == nil {
		return path, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s into %s\n", t.Name, t.home())
	var failures []error
	for _, source := range t.sources() {
		if err := errors.Join(os.RemoveAll(t.home()), os.MkdirAll(Cache(), 0o755)); err != nil {
			return "", err
		}
		path := filepath.Join(t.home(), "bin", t.program)
		err := source(ctx)
		if err == nil && !t.suits(ctx, path) {
			err = fmt.Errorf("%s is incomplete or does not run", path)
		}
		if err == nil {
			return path, os.WriteFile(filepath.Join(t.home(), doneFile), []byte(t.recipe()), 0o644)
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("cannot install %s; install it yourself and put %s on PATH:\n%w", t.Name, t.program, errors.Join(failures...))
}

func (t Tool) sources() (sources []func(context.Context) error) {
	if t.debian != nil {
		sources = append(sources, t.fromDebian)
	}
	if t.conda != nil {
		sources = append(sources, t.fromConda)
	}
	if t.module != "" {
		sources = append(sources, t.fromModule)
	}
	return sources
}

func (t Tool) fromModule(ctx context.Context) error {
	return run(ctx, "env", "GOBIN="+filepath.Join(t.home(), "bin"), "go", "install", t.module)
}

func (t Tool) fromConda(ctx context.Context) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("conda-forge has %s, but micromamba is not on PATH", strings.Join(t.conda, " "))
	}
	return run(ctx, "micromamba", append([]string{
		"create", "--yes", "--root-prefix", filepath.Join(Cache(), "mamba"), "--prefix", t.home(),
		"--override-channels", "--channel", "conda-forge",
	}, t.conda...)...)
}

// fromDebian unpacks the packages, and those of their dependencies that the
// machine lacks. Unlike installing them, that needs no root and starts no service.
func (t Tool) fromDebian(ctx context.Context) error {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return fmt.Errorf("apt has %s, but apt-get is not on PATH", strings.Join(t.debian, " "))
	}
	state := filepath.Join(t.home(), "apt")
	defer os.RemoveAll(state)
	archives, err := download(ctx, state, t.debian)
	if err != nil {
		return err
	}
	for _, archive := range archives {
		if err := run(ctx, "dpkg-deb", "--extract", archive, t.home()); err != nil {
			return err
		}
	}
	for _, name := range append([]string{t.program}, t.siblings...) {
		if err := t.writeLauncher(name); err != nil {
			return err
		}
	}
	return nil
}

// download runs apt with package lists of its own, kept in state.
func download(ctx context.Context, state string, packages []string) ([]string, error) {
	for _, dir := range []string{"lists/partial", "archives/partial"} {
		if err := os.MkdirAll(filepath.Join(state, dir), 0o755); err != nil {
			return nil, err
		}
	}
	options := []string{"-qq", "-o", "Dir::State::Lists=" + state + "/lists", "-o", "Dir::Cache=" + state, "-o", "Debug::NoLocking=1"}
	if err := run(ctx, "apt-get", append(options, "update")...); err != nil {
		return nil, err
	}
	install := []string{"install", "--download-only", "--reinstall", "--no-install-recommends"}
	if err := run(ctx, "apt-get", slices.Concat(options, install, packages)...); err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(state, "archives", "*.deb"))
}

// writeLauncher puts in bin a script that runs a program with the libraries
// unpacked beside it. The program itself may be the machine's own.
func (t Tool) writeLauncher(name string) error {
	var programs, libraries []string
	for _, root := range []string{t.home(), "/"} {
		for _, dir := range []string{"usr/lib/postgresql/*/bin", "usr/sbin", "usr/bin"} {
			found, _ := filepath.Glob(filepath.Join(root, dir, name))
			programs = append(programs, found...)
		}
	}
	if len(programs) == 0 {
		return fmt.Errorf("the packages %v hold no %s", t.debian, name)
	}
	for _, dir := range []string{"usr/lib/*-linux-*", "lib/*-linux-*"} {
		found, _ := filepath.Glob(filepath.Join(t.home(), dir))
		libraries = append(libraries, found...)
	}
	script := fmt.Sprintf("#!/bin/sh\nLD_LIBRARY_PATH=%s exec %s \"$@\"\n", shellQuote(strings.Join(libraries, ":")), shellQuote(programs[0]))
	if err := os.MkdirAll(filepath.Join(t.home(), "bin"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(t.home(), "bin", name), []byte(script), 0o755)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func run(ctx context.Context, program string, args ...string) error {
	if out, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
