// Command vet runs the checks of go vet from source alone. For another GOOS, go vet would first
// compile every dependency, which takes minutes. It is a module of its own, to keep its
// dependencies out of users' go.mod.
//
//	GOOS=windows vet ./...
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
