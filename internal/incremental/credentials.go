package incremental

import (
	"fmt"
	"net/url"
	"strings"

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
	case !same || job.File != "":
		return stored, nil
	}
	return merge(stored, strings.TrimSpace(raw), given.String(), flag != ""), nil
}

// merge adds to stored what secret has and public, its form without secrets, lacks.
func merge(stored, secret, public string, anyUser bool) string {
	var urls [3]*url.URL
	for i, raw := range []string{stored, secret, public} {
		var err error
		if urls[i], err = url.Parse(raw); err != nil {
			return stored
		}
	}
	job, given, shown := urls[0], urls[1], urls[2].Query()
	if !anyUser && given.User.Username() != job.User.Username() {
		return stored
	}
	if given.User != nil {
		job.User = given.User
	}
	query := job.Query()
	for key, values := range given.Query() {
		if !shown.Has(key) {
			query[key] = values
		}
	}
	job.RawQuery = query.Encode()
	return job.String()
}
