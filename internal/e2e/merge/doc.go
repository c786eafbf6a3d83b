// Package merge compares merged totals and top rows with the plain query's on real databases, and
// tests what merging promises beside the answer. Package hunt draws random ones.
package merge
