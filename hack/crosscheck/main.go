// Command crosscheck type-checks evamcp for macOS and Windows, in a fraction of the time that building it takes.
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, system := range []string{"darwin", "windows"} {
		// With NeedDeps, dependencies are read from source and not compiled.
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedTypes | packages.NeedImports | packages.NeedDeps,
			Env:  append(os.Environ(), "GOOS="+system),
		}, "./cmd/evamcp")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("evamcp does not build for %s", system)
		}
	}
}
