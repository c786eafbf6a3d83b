// Package jobs keeps what recurring work must remember: its inputs, and the
// history of its runs. The store is a SQLite, PostgreSQL, MySQL or MariaDB
// database that the caller opens.
//
// # Declaring and editing
//
// [Open] prepares the tables, and [Store.Create] declares a job with its
// inputs. Each [Input] has a [Type] and an [Editor]. People change theirs with
// [Store.Edit], and a run changes the job's with [Claim.Save].
//
// An input may override others. An incremental job declares a user's "value"
// that overrides the job's "last_value": a run starts from [Job.Value] of
// "last_value" and saves how far it got, and the user sends the next run
// elsewhere by editing "value". Neither overwrites what the other wrote.
//
// # Running
//
// [Store.Run] claims a job, calls a function and records how it ended. Two runs
// of one job exclude each other, across processes and machines. The claim of a
// run that died expires, and a run that has lost its claim can save nothing.
//
// # Looking back
//
// [Store.History] lists the runs, each with the inputs that it used.
// [Store.Outputs] and [Store.SetOutputs] read and update what a run produced.
//
// The store keeps values as they are given, so pass secrets to a run some other
// way. It blanks the passwords that it recognises in a recorded error.
package jobs
