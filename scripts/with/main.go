// Command with installs missing tools and runs a command, which may be one of
// them. If asked, it names throwaway database servers in its environment.
//
//	go run ./scripts/with [-servers] [-tools a,b] COMMAND [ARGUMENT...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/internal/testdb/tools"
)

func main() {
	servers := flag.Bool("servers", false, "start PostgreSQL, MariaDB and MySQL, unless the environment names them")
	names := flag.String("tools", "", "tools to install, separated by commas")
	flag.Parse()
	if err := run(*servers, *names, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "with:", err)
		os.Exit(1)
	}
}

func run(servers bool, names string, argv []string) (err error) {
	if len(argv) == 0 {
		return errors.New("name a command to run")
	}
	if err := tools.CheckChoice(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	for _, name := range strings.FieldsFunc(names, func(r rune) bool { return r == ',' }) {
		path, err := install(ctx, name)
		if err != nil {
			return err
		}
		if filepath.Base(path) == argv[0] {
			argv[0] = path
		}
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Environ(), os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	for _, kind := range testdb.Servers {
		if !servers || os.Getenv(kind.Variable()) != "" {
			continue
		}
		server, launchErr := launch(ctx, kind)
		if launchErr != nil {
			return launchErr
		}
		defer func() { err = errors.Join(err, server.Close()) }()
		cmd.Env = append(cmd.Env, kind.Variable()+"="+server.DSN())
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}

func install(ctx context.Context, name string) (string, error) {
	tool, err := tools.Named(name)
	if err != nil {
		return "", err
	}
	return tool.Install(ctx)
}

func launch(ctx context.Context, kind testdb.Kind) (*testdb.Server, error) {
	if _, err := kind.Tool().Install(ctx); err != nil {
		return nil, err
	}
	memory := "innodb-buffer-pool-size=1G"
	if kind == testdb.Postgres {
		memory = "shared_buffers=512MB"
	}
	server, err := testdb.Launch(ctx, kind, testdb.ScratchDir(), memory)
	if err != nil {
		return nil, err
	}
	if err := server.LoadTimeZones(ctx); err != nil {
		return nil, errors.Join(err, server.Close())
	}
	fmt.Fprintf(os.Stderr, "started %s on %s\n", kind.Tool().Name, server.Addr)
	return server, nil
}
