package dialects

func init() {
	mysql.Marks.Key, mysql.Marks.Shown, mysql.Snapshots.StopsWrites = mysqlMark, mysqlShown, true
	postgres.Marks.Key, postgres.Snapshots.StopsWrites = postgresMark, true
	sqlite.Marks.Key, sqlite.Marks.Sampled = sqliteMark, true
}
