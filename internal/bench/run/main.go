// Command run measures splitsql beside its alternatives, and prints the ratios
// as Markdown. It installs the alternatives, and starts any
// server that the environment does not name (see package testdb). On a named
// server its tables stay in databases called splitsql_bench*, for the next run.
//
// An experiment compares readers on one query, each in a process of its own. A
// survey reads many queries beside db.Query. Contenders take turns. The exit
// status is 1 if one fails or gives the wrong rows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"github.com/splitsql/splitsql/internal/bench"
)

const defaultRows = 2_000_000

type config struct {
	rows, rounds   int
	only           string
	chart, profile string
	keep           string
	list, load     bool
}

func main() {
	log.SetFlags(0)
	var c config
	flag.IntVar(&c.rows, "rows", defaultRows, "rows in each table")
	flag.IntVar(&c.rounds, "rounds", 3, "runs of each contender; the slowest run once")
	flag.StringVar(&c.only, "only", "", "run the experiments and surveyed queries whose names match this `regexp`")
	flag.StringVar(&c.chart, "chart", "bench.svg", "write a bar chart to this `file`, unless empty")
	flag.StringVar(&c.profile, "profile", "", "write the Go readers' CPU profiles to this `folder`")
	flag.StringVar(&c.keep, "keep", "", "keep SQLite's tables in this `folder`, for the next run")
	flag.BoolVar(&c.list, "list", false, "list the experiments and surveyed queries")
	flag.BoolVar(&c.load, "load", false, "only load the tables")
	child := flag.Bool("child", false, "read the job on standard input (the command runs itself so)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *child {
		err = runChild(ctx, os.Stdin, os.Stdout)
	} else {
		err = run(ctx, c)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (c config) chosen() ([]experiment, []survey, error) {
	if c.rows < 100 || c.rounds < 1 {
		return nil, nil, errors.New("-rows must be at least 100, and -rounds at least 1")
	}
	only, err := regexp.Compile(c.only)
	if err != nil {
		return nil, nil, fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(experiments(c.rows), func(e experiment) bool { return !only.MatchString(e.name) })
	var toSurvey []survey
	for _, s := range surveys() {
		s.queries = slices.DeleteFunc(s.queries, func(q bench.Query) bool { return !only.MatchString(s.name + "/" + q.Name) })
		if len(s.queries) > 0 {
			toSurvey = append(toSurvey, s)
		}
	}
	if len(chosen)+len(toSurvey) == 0 {
		return nil, nil, fmt.Errorf("nothing matches %q; -list gives the names", c.only)
	}
	return chosen, toSurvey, nil
}

func list(experiments []experiment, surveys []survey) {
	for _, e := range experiments {
		fmt.Printf("%-48s %s\n", e.name, e.title)
	}
	for _, s := range surveys {
		for _, q := range s.queries {
			fmt.Printf("%-48s %s\n", s.name+"/"+q.Name, s.title)
		}
	}
}

// run reports what it has measured even if it is interrupted.
func run(ctx context.Context, c config) (err error) {
	experiments, surveys, err := c.chosen()
	if err != nil {
		return err
	} else if c.list {
		list(experiments, surveys)
		return nil
	}
	l, err := newLab(c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

	var (
		outcomes []outcome
		findings []surveyed
		failures []error
	)
	attempt := func(name string, measure func() error) {
		if ctx.Err() != nil {
			return
		}
		if err := measure(); ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	for _, e := range experiments {
		attempt(e.name, func() error {
			trials, err := l.prepare(ctx, e)
			if err != nil || c.load {
				return err
			}
			o, err := l.compare(ctx, e, trials, c.rounds)
			if err == nil {
				outcomes = append(outcomes, o)
			}
			return err
		})
	}
	for _, s := range surveys {
		attempt(s.name, func() error {
			source, err := l.stockSurvey(ctx, s, c.rows)
			if err != nil || c.load {
				return err
			}
			found, err := s.run(ctx, source, c.rounds)
			findings = append(findings, found)
			return err
		})
	}
	if len(outcomes)+len(findings) > 0 {
		fmt.Print(report(c, l.versions, outcomes, findings))
	}
	if len(outcomes) > 0 && c.chart != "" {
		failures = append(failures, os.WriteFile(c.chart, []byte(chart(outcomes)), 0o644))
	}
	return errors.Join(failures...)
}
