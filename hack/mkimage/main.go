// Command mkimage packs each static program that it is given as OUT/NAME.tar, tagged REGISTRY/NAME:VERSION.
package main

import (
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"evamcp.dev/operator/hack/image"
	"evamcp.dev/operator/runtime/layout"
)

func main() {
	registry := flag.String("registry", "", "the registry and path that the tags start with")
	arch := flag.String("arch", "amd64", "the programs' GOARCH")
	out := flag.String("out", ".", "the directory to write to")
	flag.Parse()
	log.SetFlags(0)

	for _, program := range flag.Args() {
		name := filepath.Base(program)
		built, err := image.OfProgram(*registry+"/"+name+":"+layout.Version, *arch, program)
		if err != nil {
			log.Fatal(err)
		}
		archive := filepath.Join(*out, name+".tar")
		if err := built.Write(archive); err != nil {
			log.Fatal(err)
		}
		fmt.Println(archive, built.Tag)
	}
}
