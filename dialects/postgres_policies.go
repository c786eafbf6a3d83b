package dialects

import (
	"context"
	"fmt"

	"github.com/splitsql/splitsql/internal/dialect"
	"github.com/splitsql/splitsql/internal/sqltext"
)

// postgresPolicies follows a relation through views and policies to all that it reads. It lists the
// policies that bind the reader, who behind a view is its owner, and the views that those read.
const postgresPolicies = `WITH RECURSIVE reached(id, reader, policy, condition) AS (
  SELECT to_regclass($1::text)::oid, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = current_user), NULL::name, NULL::text COLLATE "C"
  UNION
  SELECT d.refobjid, step.reader, step.policy, step.condition
  FROM reached r JOIN pg_catalog.pg_class c ON c.oid = r.id, LATERAL (
    SELECT p.tableoid, p.oid, r.reader, p.polname, pg_get_expr(p.polqual, c.oid)
    FROM pg_catalog.pg_policy p
    WHERE p.polrelid = c.oid AND c.relrowsecurity AND p.polcmd IN ('r', '*')
      AND (SELECT NOT (rolsuper OR rolbypassrls) FROM pg_catalog.pg_roles WHERE oid = r.reader)
      AND (c.relforcerowsecurity OR NOT pg_has_role(r.reader, c.relowner, 'USAGE'))
      AND (SELECT bool_or(CASE WHEN role = 0 THEN true ELSE pg_has_role(r.reader, role, 'USAGE') END) FROM unnest(p.polroles) role)
    UNION ALL
    SELECT w.tableoid, w.oid,
      CASE WHEN (SELECT option_value::bool FROM pg_options_to_table(c.reloptions) WHERE option_name = 'security_invoker')
        THEN (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = current_user) ELSE c.relowner END,
      r.policy, CASE WHEN r.policy IS NOT NULL THEN '(' || rtrim(pg_get_viewdef(c.oid), ';') || ')' END
    FROM pg_catalog.pg_rewrite w WHERE w.ev_class = c.oid AND w.ev_type = '1' AND c.relkind = 'v'
  ) step(catalog, object, reader, policy, condition), LATERAL (
    SELECT refobjid FROM pg_catalog.pg_depend WHERE classid = step.catalog AND objid = step.object AND refclassid = c.tableoid
    OFFSET 0) d)
SELECT DISTINCT policy::text, condition FROM reached WHERE condition IS NOT NULL ORDER BY 1, 2`

// policyObstacle says why row security could show each chunk other rows of a table or view, or is empty.
// It records the table's policies.
func (p postgresCatalog) policyObstacle(ctx context.Context, c dialect.Conn, name sqltext.Name, table *dialect.Table) (string, error) {
	policies, err := dialect.Records(ctx, c, postgresPolicies, postgresGrammar.QuoteName(name))
	if err != nil {
		return "", err
	}
	for _, policy := range policies {
		table.Policies = append(table.Policies, policy["condition"])
		place := "in the row security policy " + policy["policy"]
		condition := sqltext.InspectPolicy(policy["condition"])
		if condition.Refusal != "" {
			return place + ", " + condition.Refusal, nil
		}
		if rival, err := dialect.Rival(ctx, p, c, condition.Assumed); err != nil || rival != "" {
			return place + ", " + rival, err
		}
		for _, function := range condition.Functions {
			if pure, err := p.Pure(ctx, c, function); err != nil || !pure {
				return fmt.Sprintf("%s, the function %s is not known to give the same value in every chunk; write it out in the policy", place, function), err
			}
		}
	}
	return "", nil
}
