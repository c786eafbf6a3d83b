// Package merge compares merged totals and top rows with the plain query's on real databases, and
// tests what merging promises beside the answer.
//
// The random test is seeded and brief. To hunt for faults, give it more room, from internal/e2e:
//
//	go test ./merge -run Random -rapid.seed=0 -rapid.checks=500
package merge
