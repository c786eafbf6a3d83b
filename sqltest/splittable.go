package sqltest

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/splitsql/splitsql/internal/cursor"
	"github.com/splitsql/splitsql/internal/detect"
	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/planner"
	"github.com/splitsql/splitsql/internal/scan"
)

// Splittable returns a pool that takes the place of one from sqlmock.New, and passes for a database
// on which every query can be split. The mock still gets exactly the caller's statements, but
// Options.MustSplit is no error, and Follow works: each window is one expected query, whose rows are
// the new ones, with no wait for Lag. The watermark is that of the last row, if the column is selected.
//
// Closing the result closes mock.
func Splittable(mock *sql.DB) *sql.DB { return sql.OpenDB(mockConnector{mock}) }

var errNoMock = errors.New("sqltest: Splittable needs a pool from sqlmock.New")

type mockConnector struct{ pool *sql.DB }

func (c mockConnector) Driver() driver.Driver { return splittableDriver{c.pool.Driver()} }
func (c mockConnector) Close() error          { return c.pool.Close() }

// Connect shares the mock's connection, which is one object however many use it.
func (c mockConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if found, err := detect.Pool(ctx, c.pool, nil); err != nil || !found.Mock {
		return nil, errors.Join(errNoMock, err)
	}
	conn, err := c.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	var shared sharedConn
	err = conn.Raw(func(raw any) error {
		if shared.mockConn, _ = raw.(mockConn); shared.mockConn == nil {
			return errNoMock
		}
		return nil
	})
	return shared, err
}

// mockConn is what sqlmock's connection implements.
type mockConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.NamedValueChecker
}

// sharedConn leaves closing to the mock's own pool, where the mock may expect it.
type sharedConn struct{ mockConn }

func (sharedConn) Close() error { return nil }

// splittableDriver is the mock's driver as a scan.Tap.
type splittableDriver struct{ driver.Driver }

var _ scan.Tap = splittableDriver{}

func (splittableDriver) TapCall(call *scan.Call) { call.Request.MustSplit = false }

func (splittableDriver) TapPlan(context.Context, *scan.Call, *planner.Plan, dialect.Conn) error {
	return nil
}

func (splittableDriver) TapSource(source cursor.Source) cursor.Source { return source }
