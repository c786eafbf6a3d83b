package incremental

import (
	"fmt"

	"github.com/splitsql/splitsql/internal/source"
)

// Credentials returns the stored URL of a job with the secrets of another URL of the same
// database. The job's own options stay, since they can change what its query means.
//
// A flag must name that database, and may name another user. The environment's URL may be meant
// for something else, and counts only if it names the same database and user.
func Credentials(stored, flag, environment string) (string, error) {
	job, err := source.Parse(stored)
	if err != nil {
		return "", err
	}
	raw := flag
	if raw == "" {
		raw = environment
	}
	given, err := source.Parse(raw)
	same := err == nil && given.SameDatabase(job)
	switch {
	case flag != "" && err != nil:
		return "", err
	case flag != "" && !same:
		return "", fmt.Errorf("--db names %s, and the job reads %s; to move the job, edit its input db", given, job)
	case !same || job.File != "" || flag == "" && given.User() != job.User():
		return stored, nil
	}
	return job.WithLoginOf(given), nil
}
